"""gazecap in a notebook: `import gazecap`. The code is the package `pipeline`, which has the same names."""

from typing import Any

import pipeline

__all__ = pipeline.__all__


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gazecap' has no attribute {name!r}")
    return getattr(pipeline, name)


def __dir__() -> list[str]:
    return list(__all__)
