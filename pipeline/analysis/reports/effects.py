"""The mixed models of each measure: omnibus tests, effects, planned comparisons, variances and residuals."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline.analysis.design import IDS
from pipeline.analysis.measures.outcomes import Measured
from pipeline.analysis.modelled import Modelled, find_modelled, modelled_outcomes, unit_on_scale
from pipeline.analysis.models.comparisons import Kind
from pipeline.analysis.models.families import families_of
from pipeline.analysis.models.model import Model, Questions
from pipeline.analysis.models.results import fit_models
from pipeline.analysis.models.trials import Design, Response, Scale
from pipeline.analysis.reports import model_tables
from pipeline.analysis.reports.model_tables import Labelled, correction_note
from pipeline.analysis.reports.output import read_columns, read_measured, write_trial_rows
from pipeline.analysis.reports.responses import response_counts, waiting_sentence
from pipeline.analysis.reports.track_loss import uneven_loss
from pipeline.analysis.selection import WAITS
from pipeline.analysis.stored import MeasuredFiles
from pipeline.common.wording import count_of
from pipeline.settings.analysis import Analysis
from pipeline.settings.label import Label

KEYS = ["measure"]
VALUE_COLUMNS = [*IDS, "measure", "value", "offset", "fitted", "residual", "scale"]


class EffectFiles(NamedTuple):
    """`values` gets each trial's value of each measure, with what its model makes of it."""

    effects: list[Path]
    omnibus: list[Path]
    comparisons: list[Path]
    variances: list[Path]
    values: Path


def _against_chance(response: Response, chance: float) -> Response:
    """Chance is a mean share, whereas a logistic model's level is that of the typical participant and item.

    The two agree for guesses, which are alike for all. They do not for gaze, since some pictures draw more of it.
    """
    if response.scale is Scale.LOGIT and response.values.isin([0, 1]).all() and 0 < chance < 1:
        return replace(response, offsets=None)
    return Response(response.values)


def _models(
    outcomes: list[Modelled], measured: Measured, columns: pd.DataFrame, analysis: Analysis
) -> list[tuple[Modelled, Model]]:
    design = Design.of(columns, analysis)
    loss_note = uneven_loss(measured.trials)
    waiting = (measured.usable.left_out == WAITS).sum()
    models = []
    for outcome in outcomes:
        model = Model(outcome.response, design, Questions(planned=analysis.comparisons))
        if outcome.changes_with_loss and loss_note:
            model.notes.append(f"lost gaze changes this measure, and {loss_note}")
        if waiting:
            model.notes.append(f"not final: a check by ear is still due for {count_of(waiting, 'response')}")
        models.append((outcome, model))
    for name, chance in analysis.chance.items():
        outcome = find_modelled(name, "chance", measured, columns, analysis)
        response = _against_chance(outcome.response, chance)
        models.append((outcome, Model(response, design, Questions(chance=chance))))
    return models


def _trial_values(outcomes: list[Modelled], fitted: list[Labelled], trials: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for outcome, model in zip(outcomes, fitted, strict=True):
        response = outcome.response
        rows = response.values.to_frame("value").join(model.results.residuals.astype(float))
        rows["offset"] = 0.0 if response.offsets is None else response.offsets
        parts.append(rows.assign(measure=outcome.name, scale=response.scale.value))
    if not parts:
        return pd.DataFrame(columns=VALUE_COLUMNS)
    rows = pd.concat(parts).rename_axis("trial").join(trials[IDS[1:]])
    return rows.reset_index()[VALUE_COLUMNS].round({"value": 9, "offset": 6, "fitted": 6, "residual": 6})


def _write_tests(files: EffectFiles, fitted: list[Labelled], warning: str, label: Label) -> None:
    """The `warning`, if any, stands above each table."""
    tables = model_tables.model_tables(fitted, KEYS)
    correction = correction_note(tables.terms, "measure", "measure")
    notes = [
        "The table has one test for each factor, interaction and covariate in each measure's mixed model."
        + warning,
        correction,
    ]
    model_tables.write_term_rows(files.omnibus, tables.terms, KEYS, "Omnibus tests", notes, label)

    first_note = (
        "The table shows how each measure of a trial differs between the conditions, by a mixed model."
    )
    if tables.terms.empty:
        first_note += (
            " There is no measure, or the study has no conditions; name their columns in analysis.by."
        )
    pairs = "A pair of levels is also corrected for its term's other pairs, and is significant only if its term is."
    notes = [first_note + warning, f"{correction} {pairs} The intervals are not corrected."]
    model_tables.write_effect_rows(files.effects, tables.of_kind(Kind.EFFECT), KEYS, "Effects", notes, label)

    planned = tables.of_kind(Kind.PLANNED, Kind.CHANCE)
    planned = planned.assign(comparison=planned.comparison.mask(planned.kind == Kind.CHANCE, "chance"))
    notes = [
        "The table shows the comparisons that analysis.comparisons plans, and the tests of analysis.chance."
        + warning,
        f"{correction_note(planned, 'measure', 'measure')} The two kinds are corrected apart, and apart from the omnibus "
        "tests. One that is a whole term of the model has that term's corrected p.",
    ]
    if planned.empty:
        notes = ["The table is empty, since neither analysis.comparisons nor analysis.chance names a test."]
    keys = [*KEYS, "comparison"]
    model_tables.write_effect_rows(files.comparisons, planned, keys, "Planned comparisons", notes, label)


def write_effects(
    measured_files: MeasuredFiles,
    trial_info: Path,
    analysis: Analysis,
    label: Label,
    files: EffectFiles,
    cache: Path,
) -> None:
    """Fits a model to each measure in the `measured_files`, and writes the `files`."""
    measured = read_measured(measured_files)
    columns = read_columns(measured_files.by_trial, trial_info)
    outcomes = modelled_outcomes(measured, columns, analysis)
    families = families_of([outcome.name for outcome in outcomes], analysis)
    models = _models(outcomes, measured, columns, analysis)
    all_results = fit_models([model for _, model in models], cache)
    fitted = []
    for (outcome, model), results in zip(models, all_results, strict=True):
        labelled = Labelled(
            results,
            keys={"measure": outcome.name},
            words=outcome.words,
            unit=unit_on_scale(outcome.unit, model.scale),
            means_unit=outcome.unit.name,
            family=families[outcome.name],
        )
        fitted.append(labelled)
    warning = ""
    if (measured.usable.left_out == WAITS).any():
        warning = f" {waiting_sentence(response_counts(measured.usable))}"
    _write_tests(files, fitted, warning, label)

    main_models = fitted[: len(outcomes)]  # those against chance come after them
    model_tables.write_variances(files.variances, main_models, KEYS, "Variances of the random effects", label)
    write_trial_rows(files.values, _trial_values(outcomes, main_models, measured.usable), trial_info, label)
