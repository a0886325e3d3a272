"""Where things lie: in the package, and in a project's folder."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; a checkout has it beside the package.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parent / "workflow"
SNAKEFILE = WORKFLOW / "main.smk"

PARAMS = Path("params.yaml")
ARTIFACTS = Path("artifacts")
DOWNLOADS = Path("data")
REPORTS = Path("reports")
AUDIT = REPORTS / "audit"
WATCHED = ARTIFACTS / "watched"
DONE = ARTIFACTS / "done"
STATED_SCREEN = ARTIFACTS / "corpus/screen.json"
BUNDLED = Path("tables")  # a bundle's data
# Which split each of a study's pictures was dealt to. It belongs in Git, like the sample sheet.
DEALT = Path("splits.json")
# Caches, locks and resume points. Deleting it costs time and never changes a result.
SCRATCH = Path(".gazecap")
