"""gazecap: gaze-guided image captioning, from recordings to tables. `__all__` is the whole public API."""

from typing import Any

from pipeline.common.errors import GazecapError

__version__ = "1.3.0"
__all__ = ["GazecapError", "__version__", "align", "draw_trial", "read_fixations", "score", "table"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    from pipeline.commands import api  # imported on use, so that `gazecap --help` stays quick

    return getattr(api, name)
