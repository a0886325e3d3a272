"""gazecap: gaze-guided image captioning, from recordings to tables. `__all__` is the whole public API."""

from typing import Any

from pipeline.errors import GazecapError

__version__ = "1.0.0"
__all__ = ["GazecapError", "__version__", "score"]


def __getattr__(name: str) -> Any:
    if name == "score":  # imported on use, so that `gazecap --help` stays quick
        from pipeline.metrics.corpus import score

        return score
    raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
