"""Settings of the features, the models and their training."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from pipeline.common.plugins import REFERENCE
from pipeline.settings.section import Section

Timing = Literal["ahead", "same-word", "next-word"]
Device = Literal["auto", "cpu", "cuda", "mps"]
PRIOR_MIN_COUNT = 3  # the word prior leaves out a word that is said less often


class Backbone(Section):
    architecture: str = Field(
        "auto",
        description="The image network: a name in the timm library; auto is prior.model's, or else a resnet50",
    )
    weights: str | None = Field(
        None, description="A Hugging Face name or a safetensors file; null takes timm's own for that model"
    )
    masking: Literal["features", "pixels"] = Field(
        "features",
        description="What gaze weighs: the network's features, or the pixels as in the paper (far slower)",
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto",
        description="auto uses faster 16-bit numbers where the processor has them, but not on masked pixels",
    )

    @property
    def network(self) -> str:
        return "resnet50" if self.architecture == "auto" else self.architecture


class Regions(Section):
    source: Literal["detector", "grid", "bottom-up"] = Field(
        "detector",
        description="A picture's 36 parts: detected objects, a 6×6 grid, or the paper's bottom-up features",
    )
    detector: str = Field("facebook/detr-resnet-50", description="A DETR model: Hugging Face name or folder")
    bottom_up: Path | None = Field(
        None, description="The bottom-up features: a TSV, or the zip that holds it"
    )


class Prior(Section):
    model: str | None = Field(
        "google/siglip2-base-patch16-224",
        description="A SigLIP model (1.5 GB) that says which words fit a picture; null turns this addition off",
    )
    with_gaze: bool = Field(
        True, description="A gaze model also learns which words fit the place that is looked at"
    )
    precision: Literal["auto", "float32"] = Field(
        "auto", description="auto runs SigLIP with faster 16-bit numbers where the processor has them"
    )


class Model(Section):
    hidden: int = Field(128, ge=4, le=4096, description="Units of each LSTM")
    embedding: int = Field(100, ge=4, le=4096, description="Size of the word embeddings")
    attention: int = Field(48, ge=4, le=4096, description="Size of the attention layer")
    projection: int = Field(
        96, ge=0, le=4096, description="Image features are reduced to this many numbers; 0 keeps them all"
    )
    keep_mean: bool = Field(
        True, description="A gaze model sees the whole picture's summary too; false is the paper's"
    )
    context_to_output: bool = Field(
        True, description="The gaze also feeds the choice of the next word directly"
    )
    tie_weights: bool = Field(True, description="Reading and predicting a word use the same word vectors")
    init_from_vectors: bool = Field(
        True, description="Those vectors start from the ones under `vectors`, and not at random"
    )
    appearance: bool = Field(
        True, description="A detected object is described by its looks too, not only its class and box"
    )
    precision: Literal["auto", "float32"] = Field(
        "auto", description="auto trains with faster 16-bit numbers on a GPU that has them"
    )


class OwnModel(Section):
    network: str = Field(pattern=f"^{REFERENCE}$", description="Your class, as module:name")
    gaze: Literal["regions", "masked", "none"] = Field(
        "regions", description="The form in which it gets the gaze"
    )
    sequential: bool = Field(
        True, description="It gets a gaze map for each word, and not one for the whole caption"
    )


class Fitting(Section):
    """What pre-training and fine-tuning share."""

    epochs: int = Field(2, ge=1, description="The most passes over the training captions")
    patience: int = Field(3, ge=1, description="Stop after so many epochs without a better validation score")
    batch_size: int = Field(64, ge=1, description="Captions in a step")
    shuffle: Literal["by-length", "uniform"] = Field(
        "by-length", description="by-length batches captions of similar length, which is faster"
    )
    learning_rate: float = Field(0.005, gt=0, description="How far each training step moves the weights")
    decay: bool = Field(True, description="Lower the learning rate steadily to zero")
    clip_norm: float = Field(5.0, gt=0, description="A larger gradient is scaled down to this length")
    dropout: float = Field(
        0.1, ge=0, lt=1, description="Share of values that are zeroed at random, against overfitting"
    )
    attention_dropout: float = Field(0.0, ge=0, lt=1, description="The same inside the attention layer")
    context_dropout: float = Field(
        0.0,
        ge=0,
        lt=1,
        description="Share of captions that are trained without the gaze or the picture's summary",
    )
    threads: int = Field(
        1, ge=1, description="CPU threads of one run; results depend on it in the last digits"
    )


class Pretraining(Fitting):
    regions: Literal["captions", "images", "none"] = Field(
        "captions",
        description="captions guesses the objects from the text; images needs coco.images; none skips pre-training",
    )
    seed: int = Field(
        0, ge=0, description="The random seed of the pre-training that Table 2's runs start from"
    )
    images_per_class: int | None = Field(
        200, ge=1, description="Use at most about so many images of one kind of object; null keeps all"
    )
    epochs: int = Field(3, ge=1, description="The most passes over the training captions")
    batch_size: int = Field(96, ge=1, description="Captions in a step")
    learning_rate: float = Field(0.008, gt=0, description="How far each training step moves the weights")
    dropout: float = Field(
        0.05, ge=0, lt=1, description="Share of values that are zeroed at random, against overfitting"
    )
    context_dropout: float = Field(
        0.33,
        ge=0,
        lt=1,
        description="Share of captions that are trained without the gaze or the picture's summary",
    )


class Training(Fitting):
    gaze_timing: Timing = Field(
        "ahead",
        description="ahead gives a word's gaze before the word; same-word after it, as the authors did",
    )
    gaze_gaps: Literal["fill", "black"] = Field(
        "fill",
        description="A step without gaze gets another speaker's; black, the paper's way, gives the length away",
    )


class Decoding(Section):
    beam: int = Field(
        3, ge=1, le=100, description="So many unfinished captions are kept while searching for the best"
    )
    max_steps: int = Field(
        42, ge=1, le=500, description="The most words in a caption, counting its end as one"
    )
    block_repeats: bool = Field(True, description="No pair of words may occur twice in a caption")
    word_bonus: float = Field(1.25, ge=0, description="A reward for each word; higher gives longer captions")


class Effect(Section):
    models: list[str] = Field(
        ["gaze-2seq", "gaze-regions"],
        min_length=1,
        description="The models that reports/gaze_effect.csv tests",
    )
    folds: int = Field(
        5, ge=3, le=100, description="The images are split in so many parts, and each is held out once"
    )
    seed: int = Field(0, ge=0, description="Fold k trains with this seed plus k")
    test_images: bool = Field(
        True, description="false leaves the test split out of the folds, for choosing settings"
    )


class Sweep(Section):
    model: str = Field(
        "no-gaze", description="The model that reports/sweep.csv and reports/ablation.csv train"
    )
    seeds: list[int] = Field([1, 2], min_length=1, description="Runs to average for each setting")
    grid: dict[str, list[bool | int | float | str]] = Field(
        {
            "training.learning_rate": [0.005, 0.002],
            "model.hidden": [128, 192],
            "training.batch_size": [32, 64],
        },
        description="Every combination of these values is trained",
    )
