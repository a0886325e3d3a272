"""Has R's lme4 fit many models in one process. R gets numbers and our own names, and never a user's text."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pipeline.common import r
from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest, write_text
from pipeline.common.usage import relies_on

# A larger heap and no compiling save a fifth of the time. The messages go into reports, which are in English.
ENVIRONMENT = {"R_NSIZE": "6M", "R_VSIZE": "200M", "R_ENABLE_JIT": "0", "LANGUAGE": "en"}


class Fit(NamedTuple):
    """A model of the `rows`. Each row of `weights` is one test: a weighted sum of its predictions at the `points`."""

    formula: str
    rows: pd.DataFrame
    points: pd.DataFrame
    weights: pd.DataFrame

    def files(self) -> dict[str, str]:
        tables = {f"{name}.csv": getattr(self, name).to_csv(index=False) for name in self._fields[1:]}
        return tables | {"formula.txt": f"{self.formula}\n"}


def fit_all(fits: Sequence[Fit], cache: Path | None = None) -> list[pd.DataFrame] | None:
    """Each fit's tests, with the columns that lme4.R writes; or None without R.

    The folder `cache` keeps them for the next run, so that a changed window refits only its own measures.
    """
    if not fits:
        return []
    relies_on(r.TOOL)
    if not (found := r.find_r()):
        return None
    (program, versions), names = found, []
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        kept = cache or work
        for files in map(Fit.files, fits):
            names.append(name := value_digest([versions, files]))
            if not (kept / f"{name}.csv").exists():
                for file, text in files.items():
                    write_text(work / name / file, text)
        if new := list(work.iterdir()):
            script = Path(__file__).with_name("lme4.R").resolve()
            command = [program, "--no-init-file", "--default-packages=stats,methods", str(script)]
            done = subprocess.run(command, cwd=work, env=os.environ | ENVIRONMENT, capture_output=True)
            if done.returncode:
                said = " ".join(done.stderr.decode(errors="replace").split())[-400:]
                raise GazecapError(f"R {versions} stopped while it fitted the mixed models: {said}")
        for folder in new:
            write_text(kept / f"{folder.name}.csv", (folder / "results.csv").read_text("utf-8", "replace"))
        for path in set(kept.glob("*.csv")) - {kept / f"{name}.csv" for name in names}:
            path.unlink()
        return [pd.read_csv(kept / f"{name}.csv", keep_default_na=False, na_values="NA") for name in names]
