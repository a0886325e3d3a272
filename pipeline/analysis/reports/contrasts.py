"""The tests of the contrasts that the user names, their figure, and the R script that fits a model to them."""

from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import tables
from pipeline.analysis import design
from pipeline.analysis.clusters import ALPHA
from pipeline.analysis.contrasts import Tested, compare_curves, sides, trial_values
from pipeline.analysis.reports.output import write_summary
from pipeline.analysis.reports.time_course import draw_curve
from pipeline.analysis.zeros import in_words, named_windows, own_window
from pipeline.common.errors import GazecapError
from pipeline.common.files import write_text
from pipeline.settings.analysis import Analysis, Contrast
from pipeline.settings.label import Label
from pipeline.writing.exports import write_csv
from pipeline.writing.figures import figure

RESULTS = ["contrast", "first", "second", "verdict", "higher", "p_participants", "p_items"]
DIVERGENCE = ["divergence_s", "low_s", "high_s"]
DESIGN = ["participants", "participants_design", "items", "items_design", "aligned_to"]
NOTES = [
    "The table shows whether the two curves of each contrast differ anywhere, and from when.",
    "Each p is that of a cluster permutation test. Below 0.05, it shows that the curves differ somewhere. It does not "
    "show when, and a larger p does not show that they are the same.",
    "The test by participants asks whether other people would show the difference. The test by items asks whether "
    "other items would. The verdict is differ only if both say so. If each item or each participant has only one "
    "condition, both tests allow for how much those differ by themselves. Each contrast is tested by itself, with no "
    "correction for their number.",
    "The point of divergence is the first moment from which the curves differ for {:g} s in a row. It shows by when "
    "the difference is there. It comes later than the true onset, the more so the weaker the effect, and its interval "
    "does not allow for that. It is given only if the test by participants found a difference.",
]
CLUSTER_NOTES = [
    "A cluster is a run of bins in which the two curves differ. The table lists each, with the chance of one as large "
    "if they did not.",
    "A positive sum means that the first curve is higher. A cluster's start and end are no estimates of when the "
    "effect starts and ends.",
]
READING = (
    "Each panel has a contrast's two curves. A bar under them marks a significant cluster: it shows that the curves "
    "differ, but not from when. The diamond marks the point of divergence, and its line the 95% interval."
)


def _names(contrast: Contrast) -> list[str]:
    return contrast.conditions or contrast.areas or []


def _windows(title: str, contrast: Contrast, settings: Analysis) -> list[str]:
    """Those that the mixed model is fitted in. With a window of its own, a contrast says nothing outside that."""
    named = named_windows(settings, settings.zero_of(contrast))
    if not (own := contrast.window):
        return list(named)
    inside = [name for name, span in settings.windows.items() if own[0] <= span[0] and span[1] <= own[1]]
    return inside + [own_window(title)] * (own not in settings.windows.values())


def _draw(axes: Any, title: str, contrast: Contrast, tested: Tested, settings: Analysis) -> None:
    summary, top = tested.summary, min(1.02, 1.15 * tested.curves.share.max() + 0.05)
    axes.axvline(0, color="0.4", linewidth=0.8)
    for side, rows in tested.curves.groupby("side"):
        draw_curve(axes, rows, _names(contrast)[side], side)
    significant = tested.clusters[tested.clusters.p < ALPHA]
    for lane, (by, colour) in enumerate((("participants", "0.15"), ("items", "0.6")), 1):
        if len(own := significant[significant.by == by]):
            axes.hlines(
                [-0.04 * top * lane] * len(own), own.from_s, own.to_s, colour, lw=4, label=f"cluster by {by}"
            )
    if pd.notna(summary["divergence_s"]):
        high = summary["high_s"] if pd.notna(summary["high_s"]) else tested.curves.time_s.max()
        axes.hlines(-0.13 * top, summary["low_s"], high, "C3", lw=1.2)
        axes.plot(summary["divergence_s"], -0.13 * top, "D", color="C3", label="point of divergence")
    on = contrast.area or "the area" + " (mean of its labels)" * contrast.per_label
    axes.set(xlabel=f"Seconds from {in_words(summary['aligned_to'])}", ylabel=f"Share of gaze on {on}")
    axes.set(title=f"{title}: {summary['verdict']}", yticks=[y for y in axes.get_yticks() if 0 <= y <= 1])
    axes.set_ylim(-0.18 * top, top)
    legend = (contrast.column or " / ".join(settings.by)) if contrast.conditions else contrast.condition
    axes.legend(frameon=False, fontsize=9, title=legend, loc="upper left", bbox_to_anchor=(1, 1))


def write_contrasts(
    bins: Path,
    windows: Path,
    trials: Path,
    trial_info: Path,
    settings: Analysis,
    resamples: int,
    seed: int,
    label: Label,
    report: list[Path],
    cluster_report: list[Path],
    picture: list[Path],
    values: Path,
    script: Path,
) -> None:
    """Tests the contrasts of these `settings` in the `bins`, and lists every cluster in `cluster_report`.

    `values` gets each trial's value in the `windows`, and `script` the R script that models them.
    """
    if not settings.contrasts:
        raise GazecapError("This report needs a contrast; name one in analysis.contrasts")
    own = design.cells(tables.read_table(trials), tables.read_table(trial_info))
    binned, windowed = tables.read_table(bins), tables.read_table(windows)
    tested, by_trial = dict[str, Tested](), []
    for title, contrast in settings.contrasts.items():
        names, rows = _names(contrast), sides(binned, own, contrast, settings)
        first, last = contrast.window or (rows.time_s.min(), rows.time_s.max())
        if lacking := {0, 1} - set(rows.side[rows.time_s.between(first, last) & (rows.fixation_s > 0)]):
            cause = "no chosen trial has its time zero, and gaze in its window"
            raise GazecapError(
                f"analysis.contrasts.{title}: there is no curve for {names[min(lacking)]}, since {cause}"
            )
        tested[title] = found = compare_curves(rows, contrast.window, settings, resamples, seed)
        higher = None if found.summary["higher"] is None else names[found.summary["higher"]]
        found.summary.update(contrast=title, first=names[0], second=names[1], higher=higher)
        found.summary["aligned_to"] = rows.aligned_to.iloc[0]
        inside = windowed[windowed.window.isin(_windows(title, contrast, settings))]
        by_trial.append(trial_values(sides(inside, own, contrast, settings), contrast).assign(contrast=title))

    table = pd.DataFrame([found.summary for found in tested.values()]).round(4)
    notes = [note.format(settings.divergence_s) for note in NOTES]
    full = table[[*RESULTS, *DIVERGENCE, "resamples_diverging", *DESIGN]]
    write_summary(report, full, "Tests of the contrasts", notes, label, table[RESULTS + DIVERGENCE])
    clusters = pd.concat({title: found.clusters for title, found in tested.items()}, names=["contrast", None])
    clusters = clusters.reset_index(0).round({"from_s": 6, "to_s": 6, "sum_t": 2, "p": 4})
    write_summary(cluster_report, clusters, "Clusters", CLUSTER_NOTES, label)
    modelled = pd.concat(by_trial).set_index("contrast").reset_index()
    write_csv(values, modelled.round(6).assign(**label.columns))
    write_text(script, Path(__file__).with_name("mixed_model.R").read_text(encoding="utf-8"))
    caption, size = f"{label.caption}. Bands: 95% intervals over participants.", (9, 0.4 + 3.5 * len(tested))
    with figure(picture, caption, size, "The contrasts", READING) as canvas:
        for axes, (title, found) in zip(
            canvas.subplots(len(tested), squeeze=False)[:, 0], tested.items(), strict=True
        ):
            _draw(axes, title, settings.contrasts[title], found, settings)
