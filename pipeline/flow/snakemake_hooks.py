"""The two parts of Snakemake's `workflow` object that we need and its manual does not promise.

pyproject.toml pins the minor version, and tests/workflow/test_snakemake.py and test_limits.py fail if they change.
"""

from collections.abc import Callable, Mapping
from typing import Any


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
