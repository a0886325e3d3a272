"""A real experiment with four factors, against its published tests and against glmer called by hand."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.measures.outcomes import Measured
from pipeline.analysis.modelled import modelled_outcomes
from pipeline.analysis.models.model import Model
from pipeline.analysis.models.results import fit_models
from pipeline.analysis.models.trials import Design
from pipeline.common import r
from pipeline.settings.analysis import Analysis
from tests.helpers import needs_r

pytestmark = [pytest.mark.slow, needs_r]
FACTORS = ["task", "stimulus", "density", "frequency"]
BY_HAND = """
d <- subset(read.csv(commandArgs(TRUE)), task == "lexdec")
d <- transform(d, S = (stimulus == "word") - 0.5, F = (frequency == "low") - 0.5)
control <- lme4::glmerControl(optimizer = "bobyqa")
model <- lme4::glmer(correct ~ S * F + (S * F || participant) + (1 | item), d, binomial, control = control)
write.csv(coef(summary(model))[-1, 1:2], row.names = FALSE)
"""


@pytest.fixture(scope="module")
def trials(samples):
    return pd.read_csv(samples / "reading-times/trials.csv.gz", dtype=str, keep_default_na=False)


def fitted(trials, **settings):
    analysis = Analysis(**settings)
    [outcome] = modelled_outcomes(
        Measured(trials, pd.DataFrame({"area": []}), pd.DataFrame(), trials), trials, analysis
    )
    [results] = fit_models([Model(outcome.response, Design.of(trials, analysis))])
    print(results.effects[["term", "estimate", "se", "df", "p", "first_mean", "second_mean"]].to_string())
    return results


def test_the_published_tests_of_the_times(trials):
    formula = "task * stimulus * density * frequency + (stimulus + frequency || participant) + (task | item)"
    results = fitted(
        trials[trials.correct == "1"], by=FACTORS, measures="rt", scales={"rt": "log"}, formula=formula
    )
    terms = results.terms.set_index("term").loc[["task:stimulus:frequency", ":".join(FACTORS)]]
    print(terms[["f", "df1", "df2"]])
    np.testing.assert_allclose(
        terms[["f", "df1", "df2"]], [[124.16, 1, 578.91], [11.72, 1, 578.77]], rtol=0.002
    )


def test_the_logistic_model_equals_glmer_s(trials, samples):
    command = [
        r.find_r().program,
        "-e",
        BY_HAND.replace("\n", ";").strip(";"),
        samples / "reading-times/trials.csv.gz",
    ]
    theirs = pd.read_csv(
        io.StringIO(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    )
    print(theirs)
    ours = fitted(trials[trials.task == "lexdec"], by=["stimulus", "frequency"], measures="correct").effects
    np.testing.assert_allclose(ours.estimate, theirs.Estimate, atol=0.01)
    np.testing.assert_allclose(ours.se, theirs["Std. Error"], rtol=0.03)


def test_the_task_without_errors_gets_sensible_rows(trials):
    effects = fitted(trials, by=["task", "frequency"], measures="correct").effects.set_index("term")
    task = effects.loc["task"]
    assert task.first_mean == 1 and 0 < task.low < task.high < 8 and "half a trial" in task.note
    assert "only where task is lexdec" in effects.note["frequency"] and effects.se["frequency"] < 0.3
    assert effects.status["task:frequency"].startswith("not estimable")
