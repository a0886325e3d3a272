"""Section 8 of the paper: how the models' captions differ."""

from itertools import chain
from pathlib import Path

import pandas as pd

from pipeline import tables
from pipeline.captioning.scores import one_run
from pipeline.corpus.tokens import FILLERS
from pipeline.paper import published
from pipeline.paper.table1 import ALPHA, correlated_images, read_images
from pipeline.settings.label import Label
from pipeline.writing.summaries import write_report

NUMERALS = frozenset(["twee", "drie", "vier", "vijf", "zes", "two", "three", "four", "five", "six"])
FUNCTION_WORDS = frozenset(
    [
        "een",
        "het",
        "die",
        "dat",
        "met",
        "van",
        "aan",
        "voor",
        "bij",
        "naar",
        "door",
        "zijn",
        "haar",
        "wat",
        "waar",
        "and",
        "the",
        "with",
        "that",
        "are",
        "its",
    ]
)
RULES = [
    "The table shows how varied, how long and how fluent each model's captions are.",
    "One run a model: the first seed, selected by SSD. human is the speakers' own descriptions.",
    f"Group A is the test images with a significant sequential correlation in Table 1 (p < {ALPHA}); B is the rest.",
    f"Disfluent: has one of {', '.join(sorted(FILLERS))}.",
    "Repetitive: a word of three letters or more that is no function word or filler occurs twice.",
    "Compressed: has a numeral from two to six before another word, where no-gaze's caption is repetitive.",
    "The word lists are for Dutch and English. The paper's reference vocabulary of 813 counts unknown words as one.",
]


def is_repetitive(words: list[str]) -> bool:
    content = [word for word in words if len(word) > 2 and word not in FUNCTION_WORDS | FILLERS]
    return len(set(content)) < len(content)


def is_disfluent(words: list[str]) -> bool:
    return not FILLERS.isdisjoint(words)


def counts_objects(words: list[str]) -> bool:
    return not NUMERALS.isdisjoint(words[:-1])


def measures(
    captions: pd.DataFrame, baseline_repeats: set[str] | None, group_a: set[str] | None
) -> dict[str, float]:
    words = captions.caption.map(str.split)
    by_image = captions.groupby("image").caption
    distinct, share = by_image.nunique(), by_image.nunique() / by_image.size()
    values = {"distinct_per_image": distinct.mean(), "distinct_share": share.mean()}
    if group_a is not None:
        for name, inside in (("a", share.index.isin(group_a)), ("b", ~share.index.isin(group_a))):
            values |= {
                f"images_group_{name}": inside.sum(),
                f"distinct_share_group_{name}": share[inside].mean(),
            }
    values |= {
        "mean_length": words.map(len).mean(),
        "vocabulary": len(set(chain(*words))),
        "captions": len(captions),
        "disfluent_captions": words.map(is_disfluent).sum(),
        "repetitive_captions": words.map(is_repetitive).sum(),
    }
    if baseline_repeats is not None:
        counted = words.map(counts_objects)
        values["compressed_captions"] = (counted & captions.trial.isin(baseline_repeats)).sum()
    return values


def write_analysis(
    scores: list[Path], label: Label, report: list[Path], table1_images: Path | None = None
) -> None:
    """The paper's section 8. `table1_images` says on which images gaze and speech correlate."""
    captions = one_run(tables.read_tables(scores, tables.SCORES))
    group_a = correlated_images(read_images(table1_images)) if table1_images else None
    baseline = captions[captions.model == "no-gaze"]
    repeats = (
        set(baseline.trial[baseline.caption.map(lambda c: is_repetitive(c.split()))])
        if len(baseline)
        else None
    )
    wide = pd.DataFrame(
        {model: measures(rows, repeats, group_a) for model, rows in captions.groupby("model", sort=False)}
    )
    table = wide.round(3).rename_axis("measure").reset_index().melt("measure", var_name="model")
    text = table.value.map("{:g}".format).where(table.value.notna(), "")
    if label.is_didec:
        table["paper"] = [published.SECTION8.get(key) for key in zip(table.measure, table.model, strict=True)]
        text += table.paper.map(" (paper: {:g})".format).where(table.paper.notna(), "")
    shown = table.assign(text=text).pivot(index="measure", columns="model", values="text").reindex_like(wide)
    title = "The captions, analysed"
    write_report(report, table, title, RULES, shown.rename_axis("measure").reset_index(), label=label)
