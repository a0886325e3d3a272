"""Any column as an outcome, its scale, and mistakes in the settings of the tests."""

import pandas as pd
import pytest
from pydantic import ValidationError

from pipeline.analysis.measures.outcomes import Measured
from pipeline.analysis.mistakes import mistakes
from pipeline.analysis.modelled import modelled_outcomes
from pipeline.analysis.models.trials import Scale
from pipeline.common.errors import GazecapError
from pipeline.settings.analysis import Analysis


def outcome_of(cells, **settings):
    columns = pd.DataFrame({"Answer": cells.split("|")})
    measured = Measured(columns, pd.DataFrame({"area": []}), pd.DataFrame(), columns)
    [outcome] = modelled_outcomes(measured, columns, Analysis(measures="answer", **settings))
    return outcome


@pytest.mark.parametrize(
    ("cells", "values", "level"),
    [
        ("1|0|1.0|1|NA|", [1, 0, 1, 1], "1"),
        ("TRUE|false|TRUE", [1, 0, 1], "TRUE"),
        ("yes|no|Yes|yes", [1, 0, 1, 1], "yes"),
        ("1|TRUE|0.0|1|1.0|1", [1, 1, 0, 1, 1, 1], "1"),
        ("1|TRUE|0|1", [1, 1, 0, 1], "1"),
        ("passive|active|n/a|Passive|passive", [1, 0, 1, 1], "passive"),
        ("none|some", [0, 1], "some"),
        ("10|2|2", [1, 0, 0], "10"),
        ("1|-1", [1, 0], "1"),
    ],
)
def test_two_values_get_a_logistic_model_of_the_later_one(cells, values, level):
    outcome = outcome_of(cells)
    assert list(outcome.response.values) == values and outcome.response.scale is Scale.LOGIT
    assert outcome.words == f"the chance that Answer is {level}"


def test_levels_say_which_value_counts():
    assert list(outcome_of("correct|wrong", levels={"answer": ["wrong", "correct"]}).response.values) == [
        1,
        0,
    ]


def test_numbers_stay_as_they_are_on_the_scale_that_is_chosen():
    assert outcome_of("0,5|1,25|.|2").response.values.to_dict() == {0: 0.5, 1: 1.25, 3: 2}
    assert outcome_of("1|2|3").response.scale is Scale.LINEAR
    assert outcome_of("1|2|3", scales={"ANSWER": "log"}).response.scale is Scale.LOG


@pytest.mark.parametrize(
    ("cells", "scale", "message"),
    [
        ("a|b|c", "logit", "has 3 values in the chosen trials"),
        ("1|2|timeout", "linear", "Answer of 2.*not a number"),
        ("0|1|2", "log", "is 0 in the trial 0, but the log scale needs"),
        ("0|0.5|80", "logit", "is 80 in the trial 2, but the logit scale needs"),
        ("|NA", "linear", "none of the chosen trials has a value"),
    ],
)
def test_what_cannot_be_modelled_is_refused(cells, scale, message):
    with pytest.raises(GazecapError, match=message):
        outcome_of(cells, scales={"answer": scale})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"measures": "prime"}, "cannot be an outcome too"),
        ({"measures": "answer"}, "has 3 values"),
        ({"measures": "answer", "keep_if": {"answer": ["a", "b"]}}, ""),
        ({"scales": {"dwel": "log"}}, "did you mean dwell?"),
        ({"chance": {"share_whole_targte": 0.5}}, "did you mean share_whole_target?"),
        ({"comparisons": {"c": {"factor": "answer"}}}, "no factor of analysis.by is called answer"),
        ({"comparisons": {"c": {"factor": "prime", "levels": ["x", "z"]}}}, "no value of prime is called z"),
        ({"families": {"f": ["speech_latency", "dwel_target"]}}, "did you mean dwell_target?"),
        (
            {"families": {"f": ["speech_latency", "rise"]}, "growth": {"rise": {"area": "target"}}},
            "only measures",
        ),
        ({"chance": {"share_whole_target": 25}}, "a share between 0 and 1"),
        ({"chance": {"answer": 50}, "drop_if": {"answer": "c"}}, "a share between 0 and 1"),
        ({"chance": {"speech_latency": 1.5}}, ""),
        ({"families": {"f": "all"}}, ""),
        ({"families": {"f": "All"}}, ""),
    ],
)
def test_a_mistake_in_the_tests_is_found_before_the_run(settings, message):
    columns = pd.DataFrame({"participant": list("pqr"), "prime": list("xyx"), "answer": list("abc")})
    areas = pd.DataFrame({"label": ["ball"], "role": ["target"]})
    lines = mistakes(
        columns, areas, pd.DataFrame({"start_s": [0], "end_s": [5]}), Analysis(by="prime", **settings)
    )
    assert len(lines) == bool(message) and message in "".join(lines)


@pytest.mark.parametrize(
    "settings",
    [
        {"comparisons": {"c": {"factor": "a", "weights": {"x": 1, "y": 1}}}},
        {"comparisons": {"c": {"factor": "a", "levels": ["x", ["X", "y"]]}}},
        {"comparisons": {"c": {"factor": "a", "at_each": "A"}}},
        {"comparisons": {"c": {"factor": "a", "weights": {"x": 1, "X": -1}}}},
        {"families": {"f": "all", "g": "rt"}},
        {"contrasts": {"c": {"areas": ["a", "b"], "chance": 0.5}}},
    ],
)
def test_a_test_that_means_nothing_is_refused(settings):
    with pytest.raises(ValidationError):
        Analysis(**settings)


def test_a_level_may_be_a_bare_true_or_false():
    settings = Analysis(
        comparisons={"c": {"factor": "a", "weights": {True: 1, False: -1}}},
        contrasts={"c": {"area": "target", "chance": 0.5, "condition": True}},
    )
    assert settings.comparisons["c"].weights == {"true": 1, "false": -1}
    assert settings.contrasts["c"].condition == "true"


@pytest.mark.parametrize("cells", ["0|1|1|-99", "512|-999|640|-99", "1|7|4|99", "0|1|9", "1|1|-99"])
def test_a_code_for_no_value_is_refused_unless_the_column_has_a_scale(cells):
    with pytest.raises(GazecapError, match="looks like a code for no value"):
        outcome_of(cells)
    assert len(outcome_of(cells, scales={"answer": "linear"}).response.values) == len(cells.split("|"))


@pytest.mark.parametrize("cells", ["512|999|640", "-9|-3|4|9", "1|9|5", "95|99|100"])
def test_a_nine_among_other_numbers_is_a_value(cells):
    assert list(outcome_of(cells).response.values) == [float(cell) for cell in cells.split("|")]
