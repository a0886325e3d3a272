"""The results and the methods, in sentences that a paper can take."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pipeline import __version__, tables
from pipeline.analysis import zeros
from pipeline.analysis.reports.output import share_in_words
from pipeline.analysis.reports.selection import methods_sentence
from pipeline.common.files import write_text
from pipeline.common.wording import count_of
from pipeline.settings.analysis import Analysis
from pipeline.settings.gaze import Detection
from pipeline.settings.label import Label

ORIGINS = {
    "computed": "found by forced alignment",
    "imported": "read from files",
    "corrected": "corrected by hand",
}


def _data(by_trial: Path, origins: pd.Series, analysis: Analysis, detection: Detection) -> Iterator[str]:
    if counts := [
        f"{ORIGINS[name]} in {count_of(count, 'trial')}" for name, count in origins.value_counts().items()
    ]:
        yield f"The words' times were {', and '.join(counts)}."
    if tables.read_notes(by_trial)["source"] == "fixations":
        yield (
            "Fixations were the tracker's own where its file marked them. Otherwise they were runs of gaze slower than "
            f"{detection.max_speed_deg_s:g} degrees a second that lasted at least {1000 * detection.min_duration_s:g} ms."
        )
    yield (
        f"Gaze on each area was measured in bins of {1000 * analysis.bin_s:g} ms, from "
        f"{', and from '.join(map(zeros.in_words, analysis.time_zeros))}."
    )
    yield share_in_words(by_trial, analysis.denominator)


def _tests(found: dict[str, pd.DataFrame], analysis: Analysis, resamples: int, seed: int) -> Iterator[str]:
    fitted = {name: rows[rows.p != ""] for name, rows in found.items() if "formula" in rows}
    if len(effects := fitted["effects"]):
        formulas = effects.groupby("formula", sort=False).measure.unique()
        yield "Each measure of a trial was analysed with a linear mixed model."
        yield from (f"The model of {', '.join(names)} was {formula}." for formula, names in formulas.items())
        yield (
            "Factors were coded as centred contrasts"
            + ", and covariates were centred" * bool(analysis.covariates)
            + "."
        )
    for title, part in analysis.growth.items():
        span = "from {:g} to {:g} s".format(*part.window) if part.window else "in all its bins"
        yield (
            f"For the growth curve {title} (Mirman, 2014), orthogonal polynomials of time up to order {part.order} were "
            f"fitted to each trial's share of gaze on {part.area} {span}, and each weight was analysed with a mixed model."
        )
    if versions := {name for rows in fitted.values() for name in rows.fitted_with}:
        yield (
            f"The mixed models were fitted by restricted maximum likelihood in R {' and '.join(sorted(versions))}, with "
            "Satterthwaite's degrees of freedom."
        )
    if "contrasts" in found:
        yield (
            "Curves were compared with cluster permutation tests (Maris and Oostenveld, 2007) by participants and by "
            f"items, with up to {resamples} permutations (seed {seed}), and a threshold of p < .05 in each bin."
        )
    sizes = {name: len(fitted.get(name, rows)) for name, rows in found.items()}
    if families := [f"{name.replace('_', ' ')} ({count})" for name, count in sizes.items() if count]:
        yield f"All tests were two-sided. Holm's correction was applied within each family of tests: {', '.join(families)}."


def write_prose(
    summaries: list[Path],
    by_trial: Path,
    selection: Path,
    exclusions: Path,
    quality: Path,
    analysis: Analysis,
    detection: Detection,
    resamples: int,
    seed: int,
    label: Label,
    results: Path,
    methods: Path,
) -> None:
    """`results` gets the sentences of the `summaries`, and `methods` a paragraph. Each file starts with its title.

    That tells of the trials `by_trial`, their `selection`, and where the words' times are from, which `quality` has.
    """
    found = {path.stem: pd.read_csv(path, dtype=str, keep_default_na=False) for path in summaries}
    paragraphs = [
        " ".join(own)
        for rows in found.values()
        for _, own in rows.groupby(rows.columns[0], sort=False).sentence
    ]
    trials, unusable = tables.read_table(by_trial), len(tables.read_table(exclusions))
    origins = tables.read_table(quality).set_index("trial").origin.reindex(trials.trial)
    paragraph = [
        f"The data were analysed with gazecap {__version__}.",
        f"Of {len(trials) + unusable} recorded trials, {unusable} were unusable or excluded by hand.",
        methods_sentence(tables.read_table(selection), trials),
        *_data(by_trial, origins, analysis, detection),
        *_tests(found, analysis, resamples, seed),
    ]
    for path, title, text in (
        (results, "The results in sentences", paragraphs or ["Nothing was tested."]),
        (methods, "A paragraph of methods", [" ".join(paragraph)]),
    ):
        write_text(path, "\n\n".join([f"{title} ({label.caption})", *text]) + "\n")
