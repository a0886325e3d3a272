"""The results and the methods, in sentences that a paper can take."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pipeline import __version__, tables
from pipeline.analysis import zeros
from pipeline.analysis.models import choosing
from pipeline.analysis.models.results import HALDANE
from pipeline.analysis.reports.output import share_in_words
from pipeline.analysis.reports.responses import response_counts, waiting_sentence
from pipeline.analysis.reports.selection import methods_sentence
from pipeline.analysis.selection import WAITS
from pipeline.common.files import write_text
from pipeline.common.wording import count_of
from pipeline.responses.scoring import PERSON, RECOGNISER, TRANSCRIPT
from pipeline.settings.analysis import Analysis
from pipeline.settings.gaze import Detection
from pipeline.settings.label import Label

ORIGINS = {
    "computed": "found by forced alignment",
    "imported": "read from files",
    "corrected": "corrected by hand",
}
FREEDOM = {
    choosing.SATTERTHWAITE: "Satterthwaite's degrees of freedom",
    choosing.KENWARD_ROGER: "Kenward and Roger's degrees of freedom",
    choosing.BETWEEN_WITHIN: "between–within degrees of freedom",
    choosing.BOUNDED: "Satterthwaite's degrees of freedom, limited to the between–within ones",
    choosing.RESIDUAL: "the residual degrees of freedom",
}
# The summaries by name, as text.
Summaries = dict[str, pd.DataFrame]


def _data(by_trial: Path, origins: pd.Series, analysis: Analysis, detection: Detection) -> Iterator[str]:
    counts = [
        f"{ORIGINS[name]} in {count_of(count, 'trial')}" for name, count in origins.value_counts().items()
    ]
    if counts:
        yield f"The words' times were {', and '.join(counts)}."
    if tables.read_notes(by_trial)["source"] == "fixations":
        yield (
            "Fixations were the tracker's own where its file marked them. Otherwise they were runs of gaze slower than "
            f"{detection.max_speed_deg_s:g} degrees a second that lasted at least {1000 * detection.min_duration_s:g} ms."
        )
    all_zeros = ", and from ".join(zeros.in_words(zero) for zero in analysis.time_zeros)
    yield f"Gaze on each area was measured in bins of {1000 * analysis.bin_s:g} ms, from {all_zeros}."
    yield share_in_words(by_trial, analysis.denominator)
    for name, setting in analysis.own_measures.items():
        description = f" ({setting.description.rstrip('.')})" if setting.description else ""
        yield f"The measure {name}{description} was computed by our own function {setting.function}."


def _responses(answers: pd.DataFrame, analysis: Analysis, recogniser: str) -> Iterator[str]:
    if answers.hesitated.any():
        yield "A filler such as uh did not count as the onset of speech."
    scorers = {
        RECOGNISER: f"by the speech recogniser Whisper (Radford et al., 2023; {recogniser}), which passed only clear cases",
        TRANSCRIPT: "from their transcripts",
        PERSON: "by ear",
    }
    counts = answers.scored_by[~answers.to_check.astype(bool)].value_counts()
    parts = [f"{counts[name]} {words}" for name, words in scorers.items() if name in counts]
    if parts:
        yield f"Responses were scored as correct, another name, a hesitation or none: {'; '.join(parts)}."
        yield (
            "Accuracy, hesitations and silence were analysed in all scored trials, and the other measures in those whose "
            f"response was {' or '.join(analysis.responses)}."
        )


def _with_test(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary.p != ""]


def _models(effects: pd.DataFrame, analysis: Analysis) -> Iterator[str]:
    effects = effects.assign(is_log=effects.unit == "log")
    groups = effects.groupby(["model", "is_log", "formula", "df_method"], sort=False).measure.unique()
    for (model, is_log, formula, df_method), measures in groups.items():
        analysed = ", ".join(measures)
        if is_log:
            analysed = f"the logarithm of {analysed}"
        yield f"For {analysed}, we fitted the {model} {formula}, and tested it with {FREEDOM[df_method]}."
    if effects.measure.str.match("dwell_(?!share_|before_name_)").any():
        yield "Dwell was scaled up by the part of each trial in which gaze was lost."
    if effects.model.str.startswith("quasi").any():
        yield "The dispersion of a share was estimated in each condition."
    if (effects.measure.str.startswith("share_") & (effects.unit == "logit")).any():
        yield "For a share in a window, an offset allowed for the part of the window that each trial covered."
    if effects.note.str.contains(HALDANE, regex=False).any():
        yield "A condition in which all trials had the same value was given half a trial of each value more."
    if len(effects):
        yield "Effects were differences between estimated marginal means, in which all conditions weighed the same."
    if len(effects) and analysis.covariates:
        yield "Covariates were held at their means."


def _growth_curves(summary: pd.DataFrame, analysis: Analysis) -> Iterator[str]:
    for title, setting in analysis.growth.items():
        rows = summary[summary.growth == title]
        span = "in all its bins"
        if setting.window:
            first, last = setting.window
            span = f"from {first:g} to {last:g} s"
        curve = "the logit of the share" if (rows.unit == "logit").any() else "the share"
        yield (
            f"For the growth curve {title} (Mirman, 2014), orthogonal polynomials of time up to order {setting.order} "
            f"described {curve} of gaze on {setting.area} {span}. The trials' jackknife pseudo-values of each weight "
            "were analysed with a linear mixed model."
        )
        for formula, df_method in _with_test(rows)[["formula", "df_method"]].drop_duplicates().to_numpy():
            yield f"That model was {formula}, with {FREEDOM[df_method]}."


def _correction(summaries: Summaries) -> Iterator[str]:
    terms = _with_test(summaries["omnibus"])
    yield "All tests were two-sided."
    if terms.empty:
        return
    yield f"The conditions were compared on {count_of(terms.measure.nunique(), 'measure')}."
    together = [
        ", ".join(measures) for measures in terms.groupby("family").measure.unique() if len(measures) > 1
    ]
    sentence = "Holm's correction was applied over the terms of each measure's model"
    if together:
        sentence += f", and jointly for {'; and for '.join(together)}"
    yield sentence + "."
    if (terms.df1 != "1").any():
        yield "Pairs of levels were also corrected within their term, and counted only if its omnibus test was significant."
    if "comparisons" in summaries:
        yield "Planned comparisons and tests against chance were each corrected among themselves in the same way."


def _tests(summaries: Summaries, analysis: Analysis, resamples: int, seed: int) -> Iterator[str]:
    yield from _models(_with_test(summaries["effects"]), analysis)
    if analysis.chance:
        yield "Against chance, an outcome with two values was tested on the logit scale, and any other on the linear one."
    if "growth" in summaries:
        yield from _growth_curves(summaries["growth"], analysis)
    versions = set()
    for summary in summaries.values():
        if "fitted_with" in summary:
            versions.update(_with_test(summary).fitted_with)
    if versions:
        yield (
            f"The models were fitted in R {' and '.join(sorted(versions))}: linear ones by restricted maximum likelihood, "
            "and logistic ones by maximum likelihood."
        )
    if "contrasts" in summaries:
        yield (
            "Curves were compared with cluster permutation tests (Maris and Oostenveld, 2007) by participants and by "
            f"items, with up to {resamples} permutations (seed {seed}), and a threshold of p < .05 in each bin."
        )
        if (summaries["contrasts"].divergence_s != "").any():
            yield (
                "A point of divergence (Stone, Lago and Schad, 2021) was the first bin from which two curves differed for "
                f"{1000 * analysis.divergence_s:g} ms in a row. Its interval came from a bootstrap of the participants."
            )
    yield from _correction(summaries)


def _result_paragraphs(summaries: Summaries) -> list[str]:
    """One for each measure, curve or contrast in each table. A term of one pair has its sentence among the effects."""
    paragraphs = []
    for summary in summaries.values():
        if "df1" in summary:
            summary = summary[~summary.df1.isin(["1", ""])]
        subject = summary.columns[0]
        for _, sentences in summary.groupby(subject, sort=False).sentence:
            paragraphs.append(" ".join(sentences.unique()))
    return paragraphs or ["Nothing was tested."]


def _write(path: Path, title: str, paragraphs: list[str], label: Label) -> None:
    write_text(path, "\n\n".join([f"{title} ({label.caption})", *paragraphs]) + "\n")


def write_prose(
    summaries: list[Path],
    by_trial: Path,
    selection: Path,
    exclusions: Path,
    quality: Path,
    responses: Path,
    analysis: Analysis,
    detection: Detection,
    recogniser: str,
    resamples: int,
    seed: int,
    label: Label,
    results: Path,
    methods: Path,
) -> None:
    """`results` gets the sentences of the `summaries`, and `methods` a paragraph. Each file starts with its title.

    That tells of the trials `by_trial`, their `selection`, and where the words' times are from, which `quality` has.
    It also tells who scored the `responses`, and names the `recogniser`.
    """
    by_name = {path.stem: pd.read_csv(path, dtype=str, keep_default_na=False) for path in summaries}
    trials = tables.read_table(by_trial)
    paragraphs = _result_paragraphs(by_name)
    if (trials.left_out == WAITS).any():
        paragraphs.insert(0, waiting_sentence(response_counts(trials)))
    _write(results, "The results in sentences", paragraphs, label)

    answers = tables.read_table(responses)
    unusable = len(tables.read_table(exclusions))
    origins = tables.read_table(quality).set_index("trial").origin.reindex(trials.trial)
    sentences = [
        f"The data were analysed with gazecap {__version__}.",
        f"Of {len(trials) + unusable} recorded trials, {unusable} were unusable or excluded by hand.",
        methods_sentence(tables.read_table(selection), trials),
        *_responses(answers[answers.trial.isin(trials.trial)], analysis, recogniser),
        *_data(by_trial, origins, analysis, detection),
        *_tests(by_name, analysis, resamples, seed),
    ]
    _write(methods, "A paragraph of methods", [" ".join(sentences)], label)
