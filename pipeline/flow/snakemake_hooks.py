"""The parts of Snakemake's `workflow` object that we need and its manual does not promise.

pyproject.toml pins the minor version, and tests/flow/test_snakemake.py and test_limits.py fail if they change.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.load import flat, read_values


def as_typed(workflow: Any, config: Mapping[str, Any]) -> dict[str, Any]:
    """Snakemake's `config`, read again. It takes 010 in a --configfile for 8, and null after --config for a word."""
    values = flat(config)
    for file in workflow.configfiles:
        values |= read_values(Path(file))
    for name, _, text in (entry.partition("=") for entry in workflow.config_settings.config_args or ()):
        values |= flat({name: parse_yaml(text.strip("'\""), f"--config {name}")})
    return values


def limit_resources(workflow: Any, limits: Mapping[str, int]) -> None:
    for resource, limit in limits.items():
        workflow.register_resource(resource, limit)


def add_handler(workflow: Any, event: str, ours: Callable[[], None]) -> None:
    """Snakemake keeps only the last `onstart` or `onsuccess`. This runs ours before whichever the user has."""
    register = getattr(workflow, event)

    def after_ours(theirs: Callable[[Any], None]) -> None:
        def both(log: Any) -> None:
            ours()
            theirs(log)

        register(both)

    after_ours(getattr(workflow, f"_{event}"))
    setattr(workflow, event, after_ours)
