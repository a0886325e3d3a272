"""How a rule refers to its function: `steps.gaze.maps.write_maps`, checked without importing it.

Arguments that mean the same in every step are explained here, and a step's docstring explains its others.

- Tables of that name in tables.py: `trials`, `images`, `boxes`, `recordings`, `words`, `word_gaze`,
  `trial_info`, `exclusions`, `maps`, `word_maps`, `splits`, `vocabulary`, `vectors`, `scores` and `curves`.
- Settings of that name: `language`, `device`, `study`, `screen`, `detection`, `trackers`, `speech`, `suspects`,
  `corrections`, `analysis`, `figures`, `backbone`, `model`, `decoding`, `scoring`, `seed` and `resamples`.
- `stated` has the screen, if the settings leave some of it to the gaze files.
- `fold` names the division of the images, and `label` is what a report says about its data.
- `report` is the .csv, .md and .tex to write, and `picture` the .png, .pdf and .svg.
- `resume` is a file and `cache` a folder that outlive a killed job. The runner gives them, and clears them.
"""

import difflib
from collections.abc import Collection
from functools import cache
from typing import Any

from pipeline.common.errors import GazecapError
from pipeline.records.code import source_file
from pipeline.records.source import summary

# The runner gives these to a function that asks for them.
PROVIDED = {"resume", "cache"}


@cache
def _functions(module: str) -> dict[str, dict[str, bool]]:
    return summary(path, module).functions if (path := source_file(module)) else {}


class Steps:
    """A package or module of `pipeline`. A function in it is the text `module:function`."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if source_file(f"{self._module}.{name}"):
            return Steps(f"{self._module}.{name}")
        if name not in (functions := _functions(self._module)):
            close = "".join(
                f"; did you mean {other}?" for other in difflib.get_close_matches(name, functions, 1)
            )
            raise AttributeError(f"{self._module} has no module or function {name}{close}")
        return f"{self._module}:{name}"


def check_arguments(rule: str, call: str, given: Collection[str]) -> None:
    module, _, name = call.partition(":")
    parameters = _functions(module)[name]
    problems = [f"has no argument {argument}" for argument in given if argument not in parameters]
    problems += [
        f"needs {p}" for p, required in parameters.items() if required and p not in {*given, *PROVIDED}
    ]
    if problems:
        raise GazecapError(f"The rule {rule} calls {call}, which {' and '.join(problems)}")


steps = Steps("pipeline")
