"""The workflow as DVC sees it: a few stages, each of which is one call of Snakemake.

tests/versioning/test_dvc.py compares each stage's folders and settings with what its jobs read and write.
"""

from collections.abc import Collection
from dataclasses import dataclass

from pipeline.layout import ARTIFACTS, REPORTS

FIRST, LAST = "sources", "results"


@dataclass(frozen=True)
class Stage:
    """`targets` are Snakemake's, and `settings` are names at the top level of params.yaml.

    A stage of the chain has `folders`, which go to DVC. A table has `reports`, which are small and go into Git
    unless they are `personal`, holding speakers' own words or gaze.
    """

    about: str
    targets: str
    after: str = "align"
    settings: str = ""
    folders: str = ""
    reports: str = ""
    personal: bool = False

    @property
    def results(self) -> list[str]:
        folders = [f"{ARTIFACTS}/{name}" for name in self.folders.split()]
        return folders + [f"{REPORTS}/{name}" for name in self.reports.split()]

    @property
    def in_git(self) -> bool:
        return not (self.folders or self.personal)

    def holds(self, file: str) -> bool:
        return any(f"{file}/".startswith(f"{result}/") for result in self.results)


def table(name: str, about: str, after: str, settings: str = "", also: str = "") -> Stage:
    targets = " ".join(f"{REPORTS}/{file}" for file in [f"{name}.csv", *also.split()])
    return Stage(about, targets, after, settings, reports=f"{name}.csv {name}.md")


def rows(name: str, about: str, settings: str = "", after: str = "align") -> Stage:
    return Stage(about, f"{REPORTS}/{name}.csv", after, settings, reports=f"{name}.csv", personal=True)


LEARNING = "model pretraining training decoding scoring prior backbone regions own_models device"
TEXT, TRAINED = "align text", "align text features train"
CHAIN = {
    "align": Stage(
        "The corpus, its words' times, and each word's gaze",
        "stage_align",
        "",
        "preset corpus language encoding gaze alignments mirrors max_excluded_share trackers didec study "
        "corrections speech suspects screen detection",
        "corpus aligned",
    ),
    "text": Stage(
        "Translated captions, splits, vocabularies and word vectors",
        "stage_text",
        "align",
        "preset language mirrors coco vectors folds min_word_count min_spoken_count device",
        "text",
    ),
    "features": Stage(
        "Gaze maps, and the features of pictures and words",
        "stage_features",
        TEXT,
        "preset saliency screen backbone regions prior coco device",
        "vision",
    ),
    "train": Stage(
        "Pre-training, a run for each model and seed, and their scores",
        "stage_train",
        "align text features",
        f"preset models seeds folds neighbours own_captions {LEARNING}",
        "models",
    ),
}
# The tables that `gazecap stages` offers. Any other report can be a stage too, through `other_report`.
TABLES = {
    "study": Stage(
        "All that needs no training",
        "study reports/study.json",
        settings="analysis figures detection statistics corrections saliency",
        reports="study.json",
    ),
    "table1": table("table1", "Whether speakers who look alike speak alike", TEXT, "statistics"),
    "table2": Stage(
        "The models' scores", "reports/table2.csv", "train", reports="table2.csv table2.md table2.json"
    ),
    "table3": Stage(
        "Examples of SSD",
        "reports/table3.csv reports/ssd_pair.png",
        TRAINED,
        "ssd_pair",
        reports="table3.csv",
        personal=True,
    ),
    "table4": table("table4", "The splits' descriptions", "align"),
    "table5": table("table5", "The splits' speakers", "align"),
    "analysis": table("analysis", "What the captions are like", TRAINED, "statistics", "gallery.html"),
    "significance": table(
        "significance", "Table 2's differences", "train", "statistics", "table2.png curves.png"
    ),
    "controls": table(
        "controls", "A model with altered gaze", TRAINED, f"control_model seeds statistics {LEARNING}"
    ),
    "gaze_effect": table("gaze_effect", "The test of gaze", TRAINED, f"effect {LEARNING}"),
    "claims": table("claims", "The paper's claims", TRAINED, f"effect statistics {LEARNING}"),
    "table2_spread": table(
        "table2_spread", "Table 2 from other pre-trainings", TRAINED, f"effect {LEARNING}"
    ),
    "sweep": table("sweep", "A grid of settings", TRAINED, f"sweep {LEARNING}"),
    "ablation": table("ablation", "Each default undone", TRAINED, f"sweep {LEARNING}"),
    "green": table("green", "GREEN against people's judgments", "", "green scoring statistics mirrors"),
    "naming": table("naming", "Looks before a naming", "align", "analysis figures statistics"),
    "eye_voice": table("eye_voice", "The eye-voice span", "align", "analysis figures"),
    "time_course": rows("time_course", "The mean curves", "analysis figures"),
    "word_gaze": rows("word_gaze", "Every fixation, with its word"),
    "words": rows("words", "Every word, with its times"),
}
PAPER = ["table1", "table2", "table3", "table4", "table5"]


def usual_tables(corpus: str) -> list[str]:
    return ["study"] if corpus == "study" else PAPER


def other_report(name: str, after: Collection[str]) -> Stage:
    """It follows these stages of the chain. It goes to DVC, since nothing says that it is not personal."""
    return rows(name, f"The report {name}", after=" ".join(after))


def with_chain(tables: dict[str, Stage]) -> dict[str, Stage]:
    """These tables, after as much of the chain as they need."""
    needed = {earlier for stage in tables.values() for earlier in stage.after.split()}
    needed |= {earlier for name in needed for earlier in CHAIN[name].after.split()}
    return {name: stage for name, stage in CHAIN.items() if name in needed} | tables


def table_targets(stages: dict[str, Stage]) -> list[str]:
    return [target for name, stage in stages.items() if name not in CHAIN for target in stage.targets.split()]
