"""All the settings of a project."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from pipeline.reading.encodings import known_encoding
from pipeline.settings.analysis import Analysis, Figures
from pipeline.settings.corpus import Coco, Corrections, Didec, Study
from pipeline.settings.gaze import Detection, Saliency, Screen
from pipeline.settings.kinds import CONTROLS, KINDS, Control, Kind
from pipeline.settings.label import Label
from pipeline.settings.learning import (
    Backbone,
    Decoding,
    Device,
    Effect,
    Model,
    OwnModel,
    Pretraining,
    Prior,
    Regions,
    Sweep,
    Training,
)
from pipeline.settings.responses import Responses
from pipeline.settings.scoring import Green, Scoring, Statistics, Vectors
from pipeline.settings.section import Section
from pipeline.settings.speech import Speech, Suspects
from pipeline.settings.trackers import Layout

PAPER_PX_PER_DEGREE = 44
# The name of a row of Table 2, which becomes part of a path.
RowName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")]


class Settings(Section):
    version: Literal[4] = Field(4, description="The format of this file")
    preset: Literal["none", "paper", "protocol"] = Field(
        "none", description="paper is the paper's full-size experiment; protocol is its method at laptop size"
    )
    corpus: Literal["didec", "study"] = Field(
        "didec", description="didec is the paper's public corpus; study is your own recordings"
    )
    language: str = Field(
        "nl",
        pattern=r"^[A-Za-z][\w-]*$",
        description="The speakers' language, as eSpeak NG names it: en, nl, de",
    )
    encoding: Annotated[str, AfterValidator(known_encoding)] | None = Field(
        None, description="That of text files that are not Unicode, such as cp1250; null goes by the language"
    )
    gaze: Literal["objects", "samples"] = Field(
        "objects",
        description="samples are the tracker's positions; objects only say which boxes were looked at",
    )
    alignments: Literal["imported", "computed"] = Field(
        "imported", description="Word times: imported are the DIDEC authors'; computed come from the audio"
    )
    mirrors: list[Path] = Field([Path("../shared/data")], description="Folders to look in before downloading")
    max_excluded_share: float = Field(
        0.1, ge=0, le=1, description="Stop if more trials than this are unusable"
    )
    models: list[str] = Field(
        ["no-gaze", "gaze-agg", "gaze-seq", "gaze-2seq", "gaze-regions"],
        min_length=1,
        description="The models to train, which are the rows of the table of scores",
    )
    seeds: list[NonNegativeInt] = Field(
        [1, 2, 3, 4, 5],
        min_length=1,
        description="Each model is trained once with each of these random seeds",
    )
    folds: int | None = Field(
        None, ge=3, description="Test on every image, in so many rounds; null tests on the test split"
    )
    control_model: str = Field(
        "gaze-seq", description="The model that reports/controls.csv trains again with altered gaze"
    )
    min_word_count: int = Field(
        25, ge=1, description="A word of the pre-training captions must occur so often to be learned"
    )
    min_spoken_count: int = Field(2, ge=1, description="The same for a word of the speakers' descriptions")
    neighbours: int = Field(
        5, ge=1, description="The retrieval row copies a caption from so many similar training images"
    )
    ssd_pair: tuple[str, str] | None = Field(
        None, description="Two sentences whose distance reports/ssd_pair.png explains"
    )
    device: Device = Field(
        "auto", description="auto uses an NVIDIA (cuda) or Apple (mps) GPU if there is one, or else the cpu"
    )
    own_models: dict[RowName, OwnModel] = Field(
        {}, description="Your own rows of Table 2: {name: {network: module:Class}}"
    )
    own_captions: dict[RowName, Path] = Field(
        {}, description="Captions made elsewhere, for Table 2: {name: file}"
    )
    trackers: list[Layout] = Field(
        [], description="The columns of eye trackers' files that gazecap does not know"
    )
    user: dict[str, Any] = Field(
        {}, description='Any values for your own rules, which find them in config["user"]'
    )
    didec: Didec = Didec()
    study: Study = Study()
    corrections: Corrections = Corrections()
    speech: Speech = Speech()
    responses: Responses = Responses()
    suspects: Suspects = Suspects()
    screen: Screen = Screen()
    detection: Detection = Detection()
    saliency: Saliency = Saliency()
    analysis: Analysis = Analysis()
    figures: Figures = Figures()
    backbone: Backbone = Backbone()
    regions: Regions = Regions()
    prior: Prior = Prior()
    coco: Coco = Coco()
    vectors: Vectors = Vectors()
    model: Model = Model()
    pretraining: Pretraining = Pretraining()
    training: Training = Training()
    decoding: Decoding = Decoding()
    scoring: Scoring = Scoring()
    statistics: Statistics = Statistics()
    green: Green = Green()
    effect: Effect = Effect()
    sweep: Sweep = Sweep()

    @model_validator(mode="after")
    def check_combinations(self) -> Self:
        conflicts = [*self._corpus_conflicts(), *self._coco_conflicts(), *self._region_conflicts()]
        if _repeats(self.seeds) or _repeats(self.models) or _repeats(self.effect.models):
            conflicts.append("seeds and models may not repeat")
        if conflicts:
            raise ValueError("; ".join(conflicts))
        return self

    def _corpus_conflicts(self) -> list[str]:
        conflicts = []
        if self.corpus == "study" and (self.gaze != "samples" or self.alignments != "computed"):
            conflicts.append("corpus: study needs gaze: samples and alignments: computed")
        if self.corpus == "didec" and not (self.screen.has_size and self.screen.has_degrees):
            conflicts.append("corpus: didec needs all of screen")
        if self.corpus == "didec" and self.alignments == "computed" and not self.didec.audio:
            conflicts.append("alignments: computed needs didec.audio, the folder with the recordings")
        if self.corpus == "didec" and self.responses.score:
            conflicts.append("responses.score needs corpus: study")
        return conflicts

    def _coco_conflicts(self) -> list[str]:
        coco = self.coco
        conflicts = []
        if coco.source == "none" and self.pretraining.regions != "none":
            conflicts.append("coco.source: none needs pretraining.regions: none")
        if coco.source == "sample" and self.language != "nl":
            conflicts.append("coco.source: sample is Dutch; name your own captions, or set it to none")
        if coco.source == "files" and not (coco.train and coco.val):
            conflicts.append("coco.source: files needs coco.train and coco.val")
        if coco.translator and coco.source != "files":
            conflicts.append("coco.translator needs coco.source: files")
        return conflicts

    def _region_conflicts(self) -> list[str]:
        source = self.regions.source
        conflicts = []
        if self.pretraining.regions == "captions" and source != "detector":
            conflicts.append(
                "pretraining.regions: captions needs regions.source: detector; or set it to none"
            )
        if self.pretraining.regions == "images" and source != "bottom-up" and not self.coco.images:
            conflicts.append("pretraining.regions: images needs coco.images, or regions.source: bottom-up")
        if source == "bottom-up" and not self.regions.bottom_up:
            conflicts.append("regions.source: bottom-up needs regions.bottom_up")
        return conflicts

    @model_validator(mode="after")
    def check_model_names(self) -> Self:
        row_names = [*KINDS, "retrieval", "human", *self.own_models, *self.own_captions]
        lower_names = [name.lower() for name in row_names]
        for name in lower_names:
            if lower_names.count(name) > 1:
                raise ValueError(f"own_models and own_captions: the name {name} is taken; choose another")

        every_model = list(self.kinds)
        sequential_models = [name for name, kind in self.kinds.items() if kind.sequential]
        _check_choice("models", self.models, every_model)
        _check_choice("sweep.model", [self.sweep.model], every_model)
        _check_choice("effect.models", self.effect.models, sequential_models)
        _check_choice("control_model", [self.control_model], sequential_models)
        return self

    @property
    def kinds(self) -> dict[str, Kind]:
        """The table of models, with a row for each of the user's own."""
        kinds = dict(KINDS)
        for name, model in self.own_models.items():
            if model.gaze == "none":
                kinds[name] = Kind(name, mean=True, network=model.network)
            else:
                kinds[name] = Kind(name, model.gaze, model.sequential, mean=True, network=model.network)
        return kinds

    @property
    def all_models(self) -> list[str]:
        """The chosen models and then the user's own, each once."""
        return list(dict.fromkeys([*self.models, *self.own_models]))

    def run(self, name: str) -> tuple[Kind, Control]:
        """A run's name is a model's, which may end in a control: gaze-seq.other-speaker."""
        model, _, control = name.partition(".")
        return self.kinds[model], CONTROLS[control]

    @property
    def masks_with_prior(self) -> bool:
        """Whether the word prior's network gives the masked images' features too, so that no backbone is needed."""
        if not self.prior.model:
            return False
        backbone = self.backbone
        return backbone.architecture == "auto" and backbone.weights is None and backbone.masking == "features"

    @property
    def fills_gaps(self) -> bool:
        return self.training.gaze_gaps == "fill"

    @property
    def sigma_px(self) -> float:
        """The paper takes a degree on DIDEC's screen to be 44 pixels, where its sizes give 43.3."""
        is_didec_screen = self.corpus == "didec" and self.screen == Screen()
        if is_didec_screen and not self.saliency.sigma_px:
            return PAPER_PX_PER_DEGREE * self.saliency.sigma_deg
        return self.saliency.in_pixels(self.screen)

    @property
    def label(self) -> Label:
        if self.corpus == "study":
            corpus = self.study.name
        elif self.didec.images_per_split:
            corpus = "didec-slice"
        else:
            corpus = "didec"
        return Label(corpus=corpus, gaze=self.gaze, generated=self.study.generated)


def _repeats(choices: Collection[object]) -> bool:
    return len(set(choices)) < len(choices)


def _check_choice(setting: str, chosen: list[str], allowed: list[str]) -> None:
    for name in chosen:
        if name not in allowed:
            raise ValueError(f"{setting} has {name!r}, but it should be one of {', '.join(allowed)}")
