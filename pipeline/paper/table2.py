"""Table 2: each model's test scores over its seeds."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.captioning.scores import REFERENCE_ROWS, UNSELECTED, one_run
from pipeline.common.files import write_json
from pipeline.metrics.scorer import corpus_scores
from pipeline.paper import published
from pipeline.settings.kinds import Kind
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.pages import write_script
from pipeline.writing.summaries import write_report

KEYS = ["model", "selected_by"]
HEADINGS = {"ssd": "SSD ↓", "cider": "CIDEr ↑", "bleu4": "BLEU-4 ↑"}


class Details(NamedTuple):
    """Each seed's scores, DVC's metrics, the learning curves, and the captions that the audit pages show."""

    runs: Path
    metrics: Path
    curves: Path
    captions: Path


def run_scores(trials: pd.DataFrame) -> pd.DataFrame:
    """One row for each model, selection metric and seed. Folds are pooled."""
    runs = trials.groupby([*KEYS, "seed"], sort=False).apply(corpus_scores).reset_index()
    order = {"ssd": 0, "cider": 1}
    return runs.sort_values("selected_by", key=lambda by: by.map(order), kind="stable", ignore_index=True)


def summarise(runs: pd.DataFrame, label: Label) -> pd.DataFrame:
    """Means and sample standard deviations over seeds. The reference rows have no seeds."""
    groups = runs.groupby(KEYS, sort=False)

    def spread(*metrics: str) -> pd.DataFrame:
        return groups.agg(
            **{m + end: (m, how) for m in metrics for end, how in (("", "mean"), ("_std", "std"))}
        )

    table = spread(*HEADINGS).assign(seeds=groups.size(), **label.columns).join(spread("rouge_l", "green"))
    table = table.assign(best_ssd=groups.ssd.min(), best_cider=groups.cider.max()).reset_index()
    table.loc[table.selected_by == UNSELECTED, "seeds"] = 0
    return table.round(4)


def plus_minus(mean: float, std: float) -> str:
    return "" if pd.isna(mean) else f"{mean:.2f}" + ("" if pd.isna(std) else f" ± {std:.2f}")


def for_reading(table: pd.DataFrame, ours: list[str]) -> pd.DataFrame:
    shown = table[KEYS].set_axis(["Model", "Selected by"], axis=1)
    shown["Model"] = [name + " (ours)" * (name in ours) for name in table.model]
    for metric, heading in HEADINGS.items():
        shown[heading] = list(map(plus_minus, table[metric], table[f"{metric}_std"]))
    best = np.where(table.selected_by == "ssd", table.best_ssd, table.best_cider)
    shown["Best run"] = [
        f"{value:.2f}" if seeds else "" for value, seeds in zip(best, table.seeds, strict=True)
    ]
    for metric, heading in HEADINGS.items():
        if (column := f"paper_{metric}") in table:
            shown[f"Paper {heading[:-2]}"] = list(map(plus_minus, table[column], table[f"{column}_std"]))
    if "paper_best_ssd" in table:
        shown["Paper best run"] = [plus_minus(value, np.nan) for value in table.paper_best_ssd]
    return shown


def _paper_columns(model: str, selected_by: str) -> dict[str, float]:
    figures = published.TABLE2.get((model, selected_by), {})
    columns = {
        f"paper_{m}{end}": v for m, pair in figures.items() for end, v in zip(("", "_std"), pair, strict=True)
    }
    best = published.BEST_RUN_SSD.get(model, np.nan) if selected_by == "ssd" else np.nan
    return columns | {"paper_best_ssd": best}


def write_table2(
    scores: list[Path],
    curves: list[Path],
    label: Label,
    differences: list[str],
    pretrained: bool,
    kinds: list[Kind],
    report: list[Path],
    details: Details,
) -> None:
    """Also writes the `details`.

    The notes name the models' `kinds`, the `differences` from the paper, and whether the runs were `pretrained`.
    """
    trials = tables.read_tables(scores, tables.SCORES)
    by_run = run_scores(trials)
    vectors, processor = tables.joined_notes(scores, "vectors"), tables.joined_notes(curves, "processor")
    table = summarise(by_run, label).assign(vectors=vectors, processor=processor)
    ours = [kind.name for kind in kinds if kind.ours]
    outside = set(table.model[table.selected_by == UNSELECTED]) - set(REFERENCE_ROWS)
    notes = [
        "The table shows how close each model's captions come to people's descriptions of the test images.",
        "Mean ± standard deviation over seeds. Best run is the best single seed, by the metric that selected it.",
        *["All runs start from the same pre-trained weights, so the spread is that of fine-tuning alone."]
        * pretrained,
        f"Trained on {processor}. Another processor rounds differently, and training amplifies that. "
        "reports/table2_spread.csv measures how far the means can move.",
        *["Every model has a word prior from SigLIP, which is gazecap's addition and not in the paper."]
        * label.prior,
        *(f"{name} is gazecap's own model, not one of the paper's." for name in ours),
        *(f"{kind.name} is this project's own model, {kind.network}." for kind in kinds if kind.network),
        *(
            f"The captions of {name} were made elsewhere, and are only scored here."
            for name in sorted(outside)
        ),
        "retrieval is the consensus caption of the nearest training images. human is each description against "
        "the others of its image. It has no SSD, which is the distance from the speaker's own description.",
        f"SSD vectors: {vectors}. SSD values compare only under the same vectors; the paper's are COW's.",
    ]
    if label.is_didec:
        table = table.join(pd.DataFrame(list(map(_paper_columns, table.model, table.selected_by))))
    notes += ["How this run differs from the paper's:", *differences] if differences else []
    write_report(report, table, f"Table 2: test scores ({label.caption})", notes, for_reading(table, ours))
    write_csv(details.runs, by_run.round(4).assign(**label.columns))
    write_json(details.metrics, _metrics(table))
    write_script(details.captions, "captions", _captions(trials, label))
    epochs = tables.read_tables(curves, tables.CURVES)
    run = epochs.model + " " + epochs.fold + " seed " + epochs.seed.astype(str)
    write_csv(details.curves, epochs.assign(run=run, **label.columns))


def _metrics(table: pd.DataFrame) -> dict[str, dict[str, dict[str, float]]]:
    by_model = table.set_index("selected_by").groupby("model", sort=False)[list(HEADINGS)]
    return {
        model: {f"by_{by}": row.dropna().to_dict() for by, row in rows.iterrows()} for model, rows in by_model
    }


def _captions(trials: pd.DataFrame, label: Label) -> dict[str, list[list[str]]]:
    shown = one_run(trials[trials.model != "human"])
    run = "seed " + shown.seed.astype(str) + ", at the epoch with the best validation SSD"
    run += ", with gazecap's added word prior" * label.prior
    by_trial = shown.assign(run=run.where(shown.selected_by != UNSELECTED, "")).groupby("trial")
    return {trial: rows[["model", "caption", "run"]].to_numpy().tolist() for trial, rows in by_trial}
