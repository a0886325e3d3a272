"""gazecap in a notebook: `import gazecap`."""

from pipeline import __version__
from pipeline.commands.api import align, draw_trial, read_fixations, table
from pipeline.common.errors import GazecapError
from pipeline.metrics.corpus import score

__all__ = ["GazecapError", "__version__", "align", "draw_trial", "read_fixations", "score", "table"]
