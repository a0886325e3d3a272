"""All the settings of a project."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from pipeline.reading.encodings import known_encoding
from pipeline.settings.analysis import Analysis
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
from pipeline.settings.scoring import Green, Scoring, Statistics, Vectors
from pipeline.settings.section import Section
from pipeline.settings.speech import Speech, Suspects
from pipeline.settings.trackers import Layout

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
    suspects: Suspects = Suspects()
    screen: Screen = Screen()
    detection: Detection = Detection()
    saliency: Saliency = Saliency()
    analysis: Analysis = Analysis()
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
        pretrains = self.pretraining.regions
        conflicts = {
            "corpus: study needs gaze: samples and alignments: computed": (
                self.corpus == "study" and (self.gaze, self.alignments) != ("samples", "computed")
            ),
            "corpus: didec needs all of screen": (
                self.corpus == "didec" and not (self.screen.has_size and self.screen.has_degrees)
            ),
            "alignments: computed needs didec.audio, the folder with the recordings": (
                self.corpus == "didec" and self.alignments == "computed" and not self.didec.audio
            ),
            "coco.source: none needs pretraining.regions: none": (
                self.coco.source == "none" and pretrains != "none"
            ),
            "coco.source: sample is Dutch; name your own captions, or set it to none": (
                self.coco.source == "sample" and self.language != "nl"
            ),
            "coco.source: files needs coco.train and coco.val": (
                self.coco.source == "files" and not (self.coco.train and self.coco.val)
            ),
            "coco.translator needs coco.source: files": self.coco.translator and self.coco.source != "files",
            "pretraining.regions: captions needs regions.source: detector; or set it to none": (
                pretrains == "captions" and self.regions.source != "detector"
            ),
            "pretraining.regions: images needs coco.images, or regions.source: bottom-up": (
                pretrains == "images" and self.regions.source != "bottom-up" and not self.coco.images
            ),
            "regions.source: bottom-up needs regions.bottom_up": (
                self.regions.source == "bottom-up" and not self.regions.bottom_up
            ),
            "seeds and models may not repeat": any(
                len(set(v)) < len(v) for v in (self.seeds, self.models, self.effect.models)
            ),
        }
        if problems := [problem for problem, holds in conflicts.items() if holds]:
            raise ValueError("; ".join(problems))
        return self

    @model_validator(mode="after")
    def check_model_names(self) -> Self:
        names = [
            name.lower() for name in (*KINDS, "retrieval", "human", *self.own_models, *self.own_captions)
        ]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"own_models and own_captions: the name {taken[0]} is taken; choose another")
        by_word = [name for name, kind in self.kinds.items() if kind.sequential]
        for setting, chosen, known in (
            ("models", self.models, list(self.kinds)),
            ("sweep.model", [self.sweep.model], list(self.kinds)),
            ("effect.models", self.effect.models, by_word),
            ("control_model", [self.control_model], by_word),
        ):
            if unknown := [name for name in chosen if name not in known]:
                raise ValueError(f"{setting} has {unknown[0]!r}, but it should be one of {', '.join(known)}")
        return self

    @property
    def kinds(self) -> dict[str, Kind]:
        """The table of models, with a row for each of the user's own."""
        return KINDS | {
            name: Kind(name, mean=True, network=own.network)
            if own.gaze == "none"
            else Kind(name, own.gaze, own.sequential, mean=True, network=own.network)
            for name, own in self.own_models.items()
        }

    @property
    def all_models(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *self.own_models]))

    def run(self, name: str) -> tuple[Kind, Control]:
        """A run's name is a model's, which may end in a control: gaze-seq.other-speaker."""
        model, _, control = name.partition(".")
        return self.kinds[model], CONTROLS[control]

    @property
    def masks_with_prior(self) -> bool:
        """Whether the word prior's network gives the masked images' features too, so that no backbone is needed."""
        backbone = self.backbone
        return bool(self.prior.model) and (backbone.architecture, backbone.weights, backbone.masking) == (
            "auto",
            None,
            "features",
        )

    @property
    def fills_gaps(self) -> bool:
        return self.training.gaze_gaps == "fill"

    @property
    def sigma_px(self) -> float:
        """The paper takes a degree on DIDEC's screen to be 44 pixels, where its sizes give 43.3."""
        if (self.corpus, self.screen) == ("didec", Screen()):
            return self.saliency.sigma_px or 44 * self.saliency.sigma_deg
        return self.saliency.in_pixels(self.screen)

    @property
    def label(self) -> Label:
        public = "didec-slice" if self.didec.images_per_split else "didec"
        name = self.study.name if self.corpus == "study" else public
        return Label(corpus=name, gaze=self.gaze, generated=self.study.generated)
