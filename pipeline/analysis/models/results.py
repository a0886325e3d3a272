"""Fits models, and turns R's answers into rows of effects, omnibus tests, variances and residuals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from pipeline.analysis.models.choosing import RESIDUAL
from pipeline.analysis.models.comparisons import NOT_IN_FORMULA, Comparison, Kind
from pipeline.analysis.models.fitting import Answer, fit_all
from pipeline.analysis.models.model import Model
from pipeline.analysis.models.trials import Scale

FITTED = "fitted"
NO_R = "not fitted: R or one of its packages is missing"
NOT_ESTIMABLE = "not estimable: a covariate is constant, or follows from the other columns"
NO_VARIATION = "not tested: too little varies beyond the model itself"
TOO_FEW_DIFFER = (
    "not estimable: all trials of one condition have the same value, "
    "and too few participants or items differ in another"
)
SINGULAR = "singular: a variance is estimated as zero"
HALDANE = "a condition in which all trials have the same value counts as if half a trial had not"
RUNAWAY = "unreliable: there are too few trials for the model's variances, which have grown without bound"
MOST_LOGIT_VARIANCE = 100  # a standard deviation of 10 logits leaves only chances of 0 and 1
MOST_DF = 1e6  # stands for the normal distribution


@dataclass(frozen=True)
class Effect:
    """A comparison's result on the model's scale. The two means are in the measure's own unit."""

    kind: Kind
    comparison: str
    term: str
    difference: str
    key: str
    status: str
    note: str = ""
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    se: float = math.nan
    t: float = math.nan
    df: float = math.nan
    first_mean: float = math.nan
    second_mean: float = math.nan


@dataclass(frozen=True)
class TermTest:
    """The omnibus test of one term."""

    term: str
    status: str
    note: str
    f: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    p: float = math.nan


class About(NamedTuple):
    """What a model was."""

    trials: int = 0
    participants: int = 0
    items: int = 0
    formula: str = ""
    model: str = ""
    df_method: str = ""


class Results(NamedTuple):
    """One model's. `effects` has the columns of `Effect`, and `terms` those of `TermTest`.

    Both also have those of `About`. `variances` and `residuals` are empty if it was not fitted.
    """

    effects: pd.DataFrame
    terms: pd.DataFrame
    variances: pd.DataFrame
    residuals: pd.DataFrame


def _untested(model: Model, comparison: Comparison, status: str) -> Effect:
    effect = Effect(
        kind=comparison.kind,
        comparison=comparison.name,
        term=comparison.term,
        difference=comparison.difference,
        key=comparison.key,
        status=status,
        note=_joined([comparison.note, *model.notes]),
    )
    if not comparison.weights or comparison.covariates:
        return effect
    second_mean = model.observed_mean(comparison.second) if comparison.second else math.nan
    if model.questions.chance is not None:
        second_mean = model.questions.chance
    return replace(effect, first_mean=model.observed_mean(comparison.first), second_mean=second_mean)


def _joined(notes: Sequence[str]) -> str:
    text = "; ".join(note for note in notes if note)
    return " ".join(text.split())


def _contradicts_the_means(model: Model, answer: Answer, term: str) -> bool:
    """If one person makes all of a condition's errors, the typical person there may seem better than flawless."""
    for comparison, estimate in zip(model.possible, answer.tests.estimate, strict=True):
        if comparison.term != term or comparison.covariates or not comparison.second:
            continue
        if model.touches_flat_cell(comparison) and estimate * model.pooled_logits(comparison) < 0:
            return True
    return False


def _tested(model: Model, comparison: Comparison, answer: Answer, test: pd.Series) -> Effect:
    if not test.is_in_formula:
        return _untested(model, comparison, NOT_IN_FORMULA)
    if math.isnan(test.estimate):
        return _untested(model, comparison, NOT_ESTIMABLE)
    if model.touches_flat_cell(comparison) and _contradicts_the_means(model, answer, comparison.term):
        return _untested(model, comparison, TOO_FEW_DIFFER)
    estimate = test.estimate
    if model.questions.chance is not None:
        estimate -= model.on_scale(model.questions.chance)
    df = _freedom_of(model, test.df)
    spread = 1.0 if model.scale is Scale.LOGIT else pd.Series(model.on_scale(model.values)).std()
    least_error = 0 if comparison.covariates else 1e-7 * spread  # a slope for one unit may be very small
    if not (test.se > least_error and df >= 0.5):
        return replace(_untested(model, comparison, NO_VARIATION), estimate=round(estimate, 9))

    effect = _untested(model, comparison, FITTED)
    notes = [effect.note]
    if model.touches_flat_cell(comparison):
        notes.append(HALDANE)
    if answer.is_singular:
        notes.append(SINGULAR)
    if model.scale is Scale.LOGIT and (answer.variances.variance > MOST_LOGIT_VARIANCE).any():
        notes.append(RUNAWAY)
    if answer.tried:
        notes.append(f"tried {answer.tried}")
    if answer.warned:
        notes.append(f"R warned: {answer.warned}")
    t = estimate / test.se
    margin = test.se * stdtrit(df, 0.975)
    return replace(
        effect,
        note=_joined(notes),
        estimate=estimate,
        low=estimate - margin,
        high=estimate + margin,
        p=2 * stdtr(df, -abs(t)),
        se=test.se,
        t=t,
        df=df,
    )


def _freedom_of(model: Model, from_r: float) -> float:
    """R gives a logistic model infinitely many degrees of freedom."""
    if math.isnan(from_r):
        return math.nan
    if model.scale is Scale.LOGIT and model.freedom.method == RESIDUAL:
        return len(model.values) - model.design.cells().nunique()
    return min(from_r, model.freedom.most, MOST_DF)


def _effects(model: Model, answer: Answer | None) -> list[Effect]:
    effects = []
    for comparison in model.comparisons:
        if not comparison.weights:
            effects.append(_untested(model, comparison, comparison.why_not))
        elif model.why_not_fitted:
            effect = _untested(model, comparison, model.why_not_fitted)
            if model.scale is Scale.LINEAR:
                second_mean = 0 if math.isnan(effect.second_mean) else effect.second_mean
                effect = replace(effect, estimate=round(effect.first_mean - second_mean, 9))
            effects.append(effect)
        elif answer is None:
            effects.append(_untested(model, comparison, NO_R))
        elif not answer.is_fitted:
            effects.append(_untested(model, comparison, f"failed: tried {answer.tried}"))
        else:
            test = answer.tests.iloc[model.possible.index(comparison)]
            effects.append(_tested(model, comparison, answer, test))
    # A term that the user's formula lacks has no row, but a comparison that they planned says so.
    return [effect for effect in effects if effect.status != NOT_IN_FORMULA or effect.kind is not Kind.EFFECT]


def _term_test(model: Model, pairs: list[Effect], joint: pd.Series | None) -> TermTest:
    """With one degree of freedom, F is t squared."""
    if any(pair.status == TOO_FEW_DIFFER for pair in pairs):
        return TermTest(pairs[0].term, TOO_FEW_DIFFER, "")
    fitted = [pair for pair in pairs if pair.status == FITTED]
    if not fitted:
        return TermTest(pairs[0].term, pairs[0].status, pairs[0].note)
    first = fitted[0]
    if len(fitted) == 1:
        return TermTest(first.term, FITTED, first.note, f=first.t**2, df1=1, df2=first.df, p=first.p)
    if joint is None or math.isnan(joint.f):
        return TermTest(first.term, "not estimable: its differences cannot be tested together", first.note)
    df2 = _freedom_of(model, joint.df2)
    return TermTest(first.term, FITTED, first.note, joint.f, joint.df1, df2, fdtrc(joint.df1, df2, joint.f))


def _term_tests(model: Model, effects: list[Effect], answer: Answer | None) -> list[TermTest]:
    joint_by_term = {}
    if answer and answer.is_fitted:
        for _, joint in answer.omnibus.iterrows():
            joint_by_term[model.possible[int(joint.test)].term] = joint
    pairs_by_term: dict[str, list[Effect]] = {}
    for effect in effects:
        if effect.kind is Kind.EFFECT:
            pairs_by_term.setdefault(effect.term, []).append(effect)
    return [_term_test(model, pairs, joint_by_term.get(term)) for term, pairs in pairs_by_term.items()]


def _variances(model: Model, answer: Answer) -> pd.DataFrame:
    table = answer.variances.astype({"variance": float})
    return pd.DataFrame(
        {
            "group": table.group.map(model.coding.in_words),
            "term": table.term.map(model.coding.in_words),
            "variance": table.variance,
            "sd": table.variance**0.5,
        }
    )


def _table(rows: Sequence[Effect | TermTest], record: type) -> pd.DataFrame:
    table = pd.DataFrame([vars(row) for row in rows], columns=[column.name for column in fields(record)])
    return table.astype({column.name: float for column in fields(record) if column.type is float})


def _about(model: Model, is_fitted: bool) -> About:
    return About(
        trials=len(model.values),
        participants=model.design.rows.participant.nunique(),
        items=model.design.rows["item"].nunique(),
        formula=str(model.formula) if is_fitted else "",
        model=model.in_words if is_fitted else "",
        df_method=model.freedom.method if is_fitted else "",
    )


def no_results() -> Results:
    """Empty tables, with their columns."""
    return Results(
        effects=_table([], Effect).assign(**About()._asdict()),
        terms=_table([], TermTest).assign(**About()._asdict()),
        variances=pd.DataFrame(columns=["group", "term", "variance", "sd"]),
        residuals=pd.DataFrame(columns=["fitted", "residual"], dtype=float),
    )


def _results(model: Model, answer: Answer | None, is_asked: bool) -> Results:
    effects = _effects(model, answer)
    about = _about(model, is_asked)._asdict()
    effect_table = _table(effects, Effect).assign(**about)
    term_table = _table(_term_tests(model, effects, answer), TermTest).assign(**about)
    if not (answer and answer.is_fitted):
        return no_results()._replace(effects=effect_table, terms=term_table)
    return Results(
        effect_table, term_table, _variances(model, answer), answer.residuals.set_axis(model.values.index)
    )


def fit_models(models: Sequence[Model], cache: Path | None = None) -> list[Results]:
    requests = {}
    for number, model in enumerate(models):
        if request := model.request():
            requests[number] = request
    answers = fit_all(list(requests.values()), cache)
    answer_of = dict(zip(requests, answers, strict=True)) if answers else {}
    return [_results(model, answer_of.get(number), number in requests) for number, model in enumerate(models)]
