"""The table of all measures: gazecap's own, and then the user's."""

from collections.abc import Mapping

from pipeline.analysis.design import IDS
from pipeline.analysis.measures import built_in  # noqa: F401 (importing it declares its measures)
from pipeline.analysis.measures.declaring import BUILT_IN, Measure, Scope
from pipeline.analysis.measures.users import users_measure
from pipeline.common.errors import GazecapError
from pipeline.settings.analysis import OwnMeasure

# The other columns of the tables that have measures.
TAKEN = {*IDS, "label", "role", "area", "words", "word", "onset_s", "left_out", "no_curve", "scored_as"}
TAKEN.update(["participants", "corpus", "gaze", "flags"])


def all_measures(own_measures: Mapping[str, OwnMeasure]) -> list[Measure]:
    measures = list(BUILT_IN)
    for name, setting in own_measures.items():
        added = users_measure(name, setting)
        taken = set(TAKEN)
        for other in measures:
            taken.update([other.name, other.column, other.role_column])
        if name in taken or added.role_column in taken:
            raise GazecapError(f"analysis.own_measures: the name {name} is taken; choose another")
        measures.append(added)
    return measures


def measures_of(scope: Scope, own_measures: Mapping[str, OwnMeasure]) -> list[Measure]:
    return [measure for measure in all_measures(own_measures) if measure.of is scope]


def area_columns(table: str, own_measures: Mapping[str, OwnMeasure]) -> list[str]:
    """The columns of the areas' measures in the report of this name."""
    measures = measures_of(Scope.AREA, own_measures)
    return [measure.column for measure in measures if table in measure.tables]
