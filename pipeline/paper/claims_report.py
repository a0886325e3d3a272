"""The table of the paper's claims, each with its verdict."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline import tables
from pipeline.metrics.vectors import WordVectors
from pipeline.paper import coordination, evidence
from pipeline.paper.claims import Claim, caption_claims, coordination_claims, data_claims, score_claims
from pipeline.paper.evidence import Runs
from pipeline.settings.label import Label
from pipeline.writing.summaries import write_report

NOTES = [
    "The table shows which claims of Takmaz et al. (2020) hold when they are tested by the paper's own method.",
    "Each claim says where a quantity lies. It held if the quantity's 95% interval lies wholly there, and did not hold "
    "if it lies wholly elsewhere. If the interval reaches both, the claim is not shown. A claim is not tested if the "
    "corpus or the settings lack what it needs, or if the models that it compares wrote the same captions. "
    "Each is judged by itself, with no correction for their number.",
    "A verdict is near its bound if an end of the interval is within a quarter of the interval's width of that bound. "
    "Other seeds, or a processor that rounds differently, can easily turn such a verdict.",
    "Most claims are about a direction, so one can hold although the paper's value is outside the interval.",
    "The models have the authors' timing and scoring, a plain beam, and gaze in place of the regions' mean. Every image "
    "is held out once. Each fold has its own pre-training and its own seed, so the intervals include the chance in both.",
    "SSD and CIDEr are those of the checkpoints selected by them. The captions are those of the one selected by SSD.",
]
AGAIN_NOTES = [
    "The table shows the claims about the models once more, after all pre-trainings and runs were done with other seeds.",
    "The images and their folds are the same. The claims that need no model do not depend on these seeds.",
]
READING_ORDER = ["claim", "verdict", "near_bound", "measure", "rule", "estimate", "low", "high", "paper"]
HEADINGS = {"measure": "Quantity", "rule": "Must be", "estimate": "Here", "paper": "Paper"}
AGAIN_HEADINGS = {
    "estimate": "Here",
    "first_estimate": "At first",
    "first_near_bound": "First was near bound",
}


class ResultFiles(NamedTuple):
    """The runs' scores and learning curves. The baseline is no-gaze without pre-training."""

    scores: list[Path]
    baseline_scores: list[Path]
    curves: list[Path]
    baseline_curves: list[Path]


class StudyFiles(NamedTuple):
    trials: Path
    images: Path
    boxes: Path
    vectors: Path


class ClaimRow(NamedTuple):
    claim: str
    verdict: str
    estimate: float
    low: float
    high: float
    paper: float
    measure: str
    rule: str
    near_bound: str  # yes or no, and empty if the claim is not tested


def _row(claim: Claim) -> ClaimRow:
    near_bound = "yes" if claim.is_near_bound else "no"
    return ClaimRow(
        claim=claim.text,
        verdict=claim.verdict,
        estimate=claim.estimate.mean,
        low=claim.estimate.low,
        high=claim.estimate.high,
        paper=claim.paper,
        measure=claim.measure,
        rule=claim.rule,
        near_bound="" if claim.verdict == "not tested" else near_bound,
    )


def _table(claims: list[Claim]) -> pd.DataFrame:
    return pd.DataFrame([_row(claim) for claim in claims]).round(3)


def _model_claims(
    runs: ResultFiles, corpus: StudyFiles, correlations: pd.DataFrame, language: str, pretrained: bool
) -> list[Claim]:
    models = Runs(tables.read_tables(runs.scores, tables.SCORES))
    baseline = Runs(tables.read_tables(runs.baseline_scores, tables.SCORES))
    images = tables.read_table(corpus.images, ["image", "shown_width_px", "shown_height_px"])
    sizes = evidence.named_sizes(models.words, tables.read_table(corpus.boxes), images, language)
    return [
        *score_claims(models, baseline if pretrained else None),
        *caption_claims(models, coordination.correlated_images(correlations), sizes),
    ]


def _training_note(runs: ResultFiles) -> str:
    """Says whether the choice of checkpoint mattered, and whether the baseline trained for long enough."""
    curves = tables.read_tables(runs.curves, tables.CURVES)
    by_run = curves.groupby(["fold", "model"])
    differing = (by_run.val_ssd.idxmin() != by_run.val_cider.idxmax()).sum()

    baseline = tables.read_tables(runs.baseline_curves, tables.CURVES)
    by_fold = baseline.groupby("fold")
    best_epoch = baseline.epoch[by_fold.val_cider.idxmax()]
    last_epoch = by_fold.epoch.max()
    epochs_after_best = last_epoch.to_numpy() - best_epoch.to_numpy()
    return (
        f"SSD and CIDEr selected different epochs in {differing} of the {by_run.ngroups} runs, which had up to "
        f"{curves.epoch.max()}. Without pre-training, no-gaze was best after {best_epoch.min()} to "
        f"{best_epoch.max()} epochs, and trained for at least {epochs_after_best.min()} more."
    )


def write_claims(
    runs: ResultFiles,
    corpus: StudyFiles,
    language: str,
    pretrained: bool,
    own_settings: list[str],
    label: Label,
    report: list[Path],
    table1_images: Path | None = None,
) -> None:
    """Judges each claim by the `runs` on the `corpus`. All but the baseline had pre-training if `pretrained`.

    `table1_images` has Table 1's result for each image. The notes `own_settings` say what became of the project's.
    """
    correlations = coordination.read_images(table1_images) if table1_images else coordination.NO_IMAGES
    trials = tables.read_table(corpus.trials, ["image", "split"])

    claims = [
        *data_claims(trials, WordVectors.load(corpus.vectors), label.is_didec),
        *coordination_claims(correlations),
        *_model_claims(runs, corpus, correlations, language, pretrained),
    ]
    table = _table(claims)

    processor = tables.joined_notes(runs.curves, "processor")
    notes = [*NOTES, *own_settings, _training_note(runs), f"Trained on {processor}."]
    shown = table[READING_ORDER].rename(columns=HEADINGS)
    title = f"The paper's claims ({label.caption})"
    write_report(report, table.assign(**label.columns, processor=processor), title, notes, shown)


def compared(first: list[Claim], again: list[Claim]) -> pd.DataFrame:
    """A row for each claim, as it came out `again`, and beside that as it did at `first`."""
    table = _table(again)[["claim", "verdict", "estimate", "low", "high", "near_bound"]]
    at_first = _table(first)[["verdict", "estimate", "near_bound"]].add_prefix("first_")
    stays = table.verdict == at_first.first_verdict
    in_words = stays.map({True: "yes", False: "no"}).mask(at_first.first_verdict == "not tested", "")
    return table.join(at_first).assign(stays=in_words)


def _staying_note(table: pd.DataFrame) -> str:
    tested = table[table.first_verdict != "not tested"]
    changed = tested[tested.stays == "no"]
    note = f"{len(tested) - len(changed)} of the {len(tested)} tested verdicts stay."
    if len(changed):
        marked = (changed.first_near_bound == "yes").sum()
        note += f" Of those that change, {marked} had been marked as near their bound, and {len(changed) - marked} had not."
    return note


def write_claims_again(
    runs: ResultFiles,
    runs_again: ResultFiles,
    corpus: StudyFiles,
    language: str,
    pretrained: bool,
    own_settings: list[str],
    label: Label,
    report: list[Path],
    table1_images: Path | None = None,
) -> None:
    """Compares the verdicts of the `runs` with those of `runs_again`, which had other seeds.

    `corpus`, `pretrained`, `own_settings` and `table1_images` are as in `write_claims`.
    """
    correlations = coordination.read_images(table1_images) if table1_images else coordination.NO_IMAGES
    first = _model_claims(runs, corpus, correlations, language, pretrained)
    again = _model_claims(runs_again, corpus, correlations, language, pretrained)
    table = compared(first, again)

    processor = tables.joined_notes(runs_again.curves, "processor")
    notes = [*AGAIN_NOTES, _staying_note(table), *own_settings, f"Trained on {processor}."]
    shown = table.rename(columns=AGAIN_HEADINGS)
    title = f"The paper's claims, from other seeds ({label.caption})"
    write_report(report, table.assign(**label.columns, processor=processor), title, notes, shown)
