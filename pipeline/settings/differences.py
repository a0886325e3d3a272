"""How a run's settings differ from the paper's experiment, in words."""

from pipeline.settings.project import Settings


def differences(settings: Settings) -> list[str]:
    """Each line gives this run's choice, then the paper's. Choices that agree are left out."""
    model, training, decoding = settings.model, settings.training, settings.decoding
    gaze = {"objects": "fixated boxes without durations, on content words only", "samples": "tracker samples"}
    regions = {
        "detector": f"detections by {settings.regions.detector}, trained on COCO, which holds DIDEC's images",
        "grid": "a 6×6 grid of the backbone's last feature map",
        "bottom-up": "bottom-up features of a detector trained on Visual Genome",
    }
    pretraining = {
        "none": "none",
        "captions": "translated captions without pictures",
        "images": "translated captions with their images",
    }
    sizes = (
        f"{model.hidden} units, {model.embedding}-d embeddings"
        + f", features projected to {model.projection}" * bool(model.projection)
    )
    fitting = f"learning rate {training.learning_rate:g}, at most {training.epochs} epochs"
    fitting += ", captions weighted by consensus" * bool(training.consensus)
    search = f"beam {decoding.beam}" + f", a bonus of {decoding.word_bonus:g} a word" * bool(
        decoding.word_bonus
    )
    search += ", no repeated word pairs" * decoding.block_repeats
    compared = {
        "Gaze": (gaze[settings.gaze], gaze["samples"]),
        "Backbone": (settings.backbone.architecture, "resnet101"),
        "Regions": (regions[settings.regions.source], regions["bottom-up"]),
        "Sizes": (sizes, "1024 units, 1024-d embeddings"),
        "Pre-training": (pretraining[settings.pretraining.regions], pretraining["images"]),
        "Training": (fitting, "learning rate 0.0001, at most 100 epochs"),
        "Gaze timing": (training.gaze_timing, "same-word"),
        "Decoding": (search, "beam 5"),
        "Scoring conventions": (settings.scoring.conventions, "authors"),
        "Test images": (
            f"all, in {settings.folds} folds" if settings.folds else "the test split",
            "the test split",
        ),
    }
    if settings.coco.source == "sample" and settings.pretraining.regions != "none":
        compared["Translated captions"] = ("a tenth of train2017", "all of it")
    return [
        f"{topic}: {ours} (paper: {theirs})." for topic, (ours, theirs) in compared.items() if ours != theirs
    ]
