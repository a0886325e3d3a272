"""The workflow as DVC sees it: a few stages, each of which is one call of Snakemake.

tests/versioning/test_dvc.py compares each stage's folders and settings with what its jobs read and write.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pipeline.layout import ARTIFACTS, REPORTS

FIRST = "sources"  # runs `gazecap watch`
LAST = "results"  # runs `gazecap track`


@dataclass(frozen=True)
class Stage:
    """A stage of the chain has `folders`, which go to DVC.

    A table has `reports`, which are small and go into Git unless they are `personal`.
    """

    about: str
    targets: Sequence[str]  # Snakemake's
    after: Sequence[str]  # the stages of the chain whose folders it reads
    settings: Sequence[str] = ()  # names at the top level of params.yaml
    folders: Sequence[str] = ()  # under artifacts/
    reports: Sequence[str] = ()  # under reports/
    personal: bool = False  # the reports hold speakers' own words or gaze

    @property
    def results(self) -> list[str]:
        folders = [f"{ARTIFACTS}/{name}" for name in self.folders]
        reports = [f"{REPORTS}/{name}" for name in self.reports]
        return folders + reports

    @property
    def in_git(self) -> bool:
        return not (self.folders or self.personal)

    def holds(self, file: str) -> bool:
        """Whether this is one of its results, or lies inside one."""
        return any(file == path or file.startswith(f"{path}/") for path in self.results)


def _table(
    name: str, about: str, after: Sequence[str], settings: Sequence[str] = (), also: Sequence[str] = ()
) -> Stage:
    """A small table, which goes into Git as CSV and as Markdown. The reports in `also` are built with it."""
    targets = [f"{REPORTS}/{file}" for file in (f"{name}.csv", *also)]
    return Stage(about, targets, after, settings, reports=[f"{name}.csv", f"{name}.md"])


def _personal_table(name: str, about: str, after: Sequence[str], settings: Sequence[str] = ()) -> Stage:
    """A CSV file that goes to DVC, and never into Git."""
    return Stage(about, [f"{REPORTS}/{name}.csv"], after, settings, reports=[f"{name}.csv"], personal=True)


# The settings that a training job reads.
LEARNING = [
    "model",
    "pretraining",
    "training",
    "decoding",
    "scoring",
    "prior",
    "backbone",
    "regions",
    "own_models",
    "device",
]
# The chain up to and including one of its stages.
UP_TO_ALIGN = ["align"]
UP_TO_TEXT = [*UP_TO_ALIGN, "text"]
UP_TO_FEATURES = [*UP_TO_TEXT, "features"]
UP_TO_TRAIN = [*UP_TO_FEATURES, "train"]

# The stages that make the artifacts, in the order in which they run.
CHAIN = {
    "align": Stage(
        "The corpus, its words' times, and each word's gaze",
        targets=["stage_align"],
        after=[],
        settings=[
            "preset",
            "corpus",
            "language",
            "encoding",
            "gaze",
            "alignments",
            "mirrors",
            "max_excluded_share",
            "trackers",
            "didec",
            "study",
            "corrections",
            "speech",
            "responses",
            "suspects",
            "screen",
            "detection",
        ],
        folders=["corpus", "aligned"],
    ),
    "text": Stage(
        "Translated captions, splits, vocabularies and word vectors",
        targets=["stage_text"],
        after=UP_TO_ALIGN,
        settings=[
            "preset",
            "language",
            "mirrors",
            "coco",
            "vectors",
            "folds",
            "min_word_count",
            "min_spoken_count",
            "device",
        ],
        folders=["text"],
    ),
    "features": Stage(
        "Gaze maps, and the features of pictures and words",
        targets=["stage_features"],
        after=UP_TO_TEXT,
        settings=["preset", "saliency", "screen", "backbone", "regions", "prior", "coco", "device"],
        folders=["vision"],
    ),
    "train": Stage(
        "Pre-training, a run for each model and seed, and their scores",
        targets=["stage_train"],
        after=UP_TO_FEATURES,
        settings=["preset", "models", "seeds", "folds", "neighbours", "own_captions", *LEARNING],
        folders=["models"],
    ),
}
# The tables that `gazecap stages` offers. Any other report can be a stage too, through `other_report`.
TABLES = {
    "study": Stage(
        "All that needs no training",
        targets=["study", "reports/study.json"],
        after=UP_TO_ALIGN,
        settings=[
            "analysis",
            "figures",
            "detection",
            "statistics",
            "corrections",
            "responses",
            "saliency",
            "suspects",
        ],
        reports=["study.json"],
    ),
    "table1": _table(
        "table1", "Whether speakers who look alike speak alike", UP_TO_TEXT, settings=["statistics"]
    ),
    "table2": Stage(
        "The models' scores",
        targets=["reports/table2.csv"],
        after=["train"],
        reports=["table2.csv", "table2.md", "table2.json"],
    ),
    "table3": Stage(
        "Examples of SSD",
        targets=["reports/table3.csv", "reports/ssd_pair.png"],
        after=UP_TO_TRAIN,
        settings=["ssd_pair"],
        reports=["table3.csv"],
        personal=True,
    ),
    "table4": _table("table4", "The splits' descriptions", UP_TO_ALIGN),
    "table5": _table("table5", "The splits' speakers", UP_TO_ALIGN),
    "analysis": _table(
        "analysis", "What the captions are like", UP_TO_TRAIN, settings=["statistics"], also=["gallery.html"]
    ),
    "significance": _table(
        "significance",
        "Table 2's differences",
        after=["train"],
        settings=["statistics"],
        also=["table2.png", "curves.png"],
    ),
    "controls": _table(
        "controls",
        "A model with altered gaze",
        UP_TO_TRAIN,
        settings=["control_model", "seeds", "statistics", *LEARNING],
    ),
    "gaze_effect": _table("gaze_effect", "The test of gaze", UP_TO_TRAIN, settings=["effect", *LEARNING]),
    "claims": _table(
        "claims", "The paper's claims", UP_TO_TRAIN, settings=["effect", "statistics", *LEARNING]
    ),
    "claims_again": _table(
        "claims_again",
        "The claims from other seeds",
        UP_TO_TRAIN,
        settings=["effect", "statistics", *LEARNING],
    ),
    "table2_spread": _table(
        "table2_spread", "Table 2 from other pre-trainings", UP_TO_TRAIN, settings=["effect", *LEARNING]
    ),
    "sweep": _table("sweep", "A grid of settings", UP_TO_TRAIN, settings=["sweep", *LEARNING]),
    "ablation": _table("ablation", "Each default undone", UP_TO_TRAIN, settings=["sweep", *LEARNING]),
    "green": _table(
        "green",
        "GREEN against people's judgments",
        after=[],
        settings=["green", "scoring", "statistics", "mirrors"],
    ),
    "naming": _table(
        "naming", "Looks before a naming", UP_TO_ALIGN, settings=["analysis", "figures", "statistics"]
    ),
    "eye_voice": _table("eye_voice", "The eye-voice span", UP_TO_ALIGN, settings=["analysis", "figures"]),
    "time_course": _personal_table(
        "time_course", "The mean curves", UP_TO_ALIGN, settings=["analysis", "figures"]
    ),
    "word_gaze": _personal_table("word_gaze", "Every fixation, with its word", UP_TO_ALIGN),
    "responses": _personal_table("responses", "Each trial's response", UP_TO_ALIGN, settings=["responses"]),
    "words": _personal_table("words", "Every word, with its times", UP_TO_ALIGN),
}
PAPER = ["table1", "table2", "table3", "table4", "table5"]


def usual_tables(corpus: str) -> list[str]:
    return ["study"] if corpus == "study" else PAPER


def other_report(name: str, after: Collection[str]) -> Stage:
    """It follows these stages of the chain. It goes to DVC, since nothing says that it is not personal."""
    return _personal_table(name, f"The report {name}", list(after))


def with_chain(tables: dict[str, Stage]) -> dict[str, Stage]:
    """These tables, after as much of the chain as they need."""
    needed = set()
    for table in tables.values():
        for name in table.after:
            needed.add(name)
            needed.update(CHAIN[name].after)  # which lists all the stages before it
    chain = {name: stage for name, stage in CHAIN.items() if name in needed}
    return chain | tables


def table_targets(stages: dict[str, Stage]) -> list[str]:
    targets: list[str] = []
    for name, stage in stages.items():
        if name not in CHAIN:
            targets += stage.targets
    return targets
