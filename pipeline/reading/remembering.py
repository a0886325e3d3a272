"""Many trials may share one file, which is then read once."""

from collections.abc import Callable
from typing import Any, TypeVar

from pipeline.common.errors import GazecapError

Result = TypeVar("Result")


def remembered(read: Callable[..., Result], count: int = 1) -> Callable[..., Result]:
    """Keeps the last results. A fault is kept too, or each trial would read the whole file again to find it."""
    kept: dict[tuple, Result | GazecapError] = {}

    def recall(*arguments: Any) -> Result:
        if arguments not in kept:
            if len(kept) == count:  # beforehand, or one more session would be in memory
                del kept[next(iter(kept))]
            try:
                kept[arguments] = read(*arguments)
            except GazecapError as error:
                kept[arguments] = error
        if isinstance(found := kept[arguments], GazecapError):
            raise found
        return found

    return recall
