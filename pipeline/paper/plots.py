"""Table 2 with its intervals, and the learning curves."""

from pathlib import Path

from pipeline import tables
from pipeline.captioning.reports.comparisons import METRICS, estimate
from pipeline.captioning.scores import UNSELECTED
from pipeline.paper import published
from pipeline.settings.label import Label
from pipeline.writing.figures import figure

NAMES = {"ssd": "SSD (lower is better)", "cider": "CIDEr (higher is better)"}


def draw_table2(scores: list[Path], resamples: int, seed: int, label: Label, picture: list[Path]) -> None:
    """Each model's test scores with their intervals."""
    trials = tables.read_tables(scores, tables.SCORES)
    models, untrained = list(trials.model.unique()), set(trials.model[trials.selected_by == UNSELECTED])
    caption = f"{label.caption}. Bars: 95% intervals over images and seeds, which overlap more than paired ones would."
    with figure(picture, caption, (9.5, 4), "Table 2 with its intervals") as canvas:
        for axes, metric in zip(canvas.subplots(1, 2, sharey=True), METRICS, strict=True):
            for row, model in enumerate(models):
                if trials[metric][trials.model == model].isna().all():
                    continue
                found = estimate(trials, metric, model, None, resamples, seed)
                colour = "0.5" if model in untrained else f"C{row}"
                axes.errorbar(found.mean, row, xerr=found.high - found.mean, fmt="o", color=colour, capsize=3)
                runs = (
                    trials[(trials.model == model) & (trials.selected_by == metric)]
                    .groupby("seed")[metric]
                    .mean()
                )
                axes.plot(
                    runs, [row + 0.22] * len(runs), "|", color=colour, label=None if row else "one seed"
                )
                if label.is_didec and metric == "cider" and (paper := published.TABLE2.get((model, metric))):
                    axes.plot(paper[metric][0], row - 0.22, "kx", label=None if row else "paper")
            axes.set(
                xlabel=NAMES[metric],
                yticks=range(len(models)),
                yticklabels=models,
                ylim=(len(models) - 0.4, -0.6),
            )
        axes.legend(frameon=False, fontsize=8, loc="best")


def draw_curves(curves: list[Path], label: Label, picture: list[Path]) -> None:
    """Each run's loss and validation scores by epoch."""
    epochs = tables.read_tables(curves, tables.CURVES)
    panels = {"loss": "Training loss per word", "val_ssd": "Validation SSD", "val_cider": "Validation CIDEr"}
    with figure(
        picture,
        f"{label.caption}. Thin lines are single runs, thick ones their mean.",
        (11, 3.8),
        "Learning curves",
    ) as canvas:
        for axes, (column, title) in zip(canvas.subplots(1, 3), panels.items(), strict=True):
            for number, (model, rows) in enumerate(epochs.groupby("model", sort=False)):
                for _, run in rows.groupby(["fold", "seed"]):
                    axes.plot(run.epoch, run[column], color=f"C{number}", alpha=0.25, linewidth=0.7)
                axes.plot(rows.groupby("epoch")[column].mean(), ".-", color=f"C{number}", label=model)
            axes.set(title=title, xlabel="Epoch")
            axes.locator_params(axis="x", integer=True)
        canvas.axes[0].legend(frameon=False)
