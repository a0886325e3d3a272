"""R, which fits the mixed models. It is optional: without it, everything else is still built."""

import shutil
import subprocess
import sys
from functools import cache

TOOL = "R"  # its name in the records
HOW_TO_GET = (
    "Install R with the package lmerTest, and run again: `conda install -c conda-forge r-lmertest`, or "
    "`sudo apt-get install r-cran-lmertest`, or install.packages('lmerTest') in R. ./run does it by itself"
)
ASK = (
    "for (name in c('base', 'lme4', 'lmerTest')) "
    "cat(readRDS(system.file('Meta', 'package.rds', package = name))$DESCRIPTION[['Version']], '')"
)


@cache
def find_r() -> tuple[str, str] | None:
    """The first Rscript that has lmerTest, and the versions. The one that ./run installs comes before the PATH's."""
    for program in filter(None, map(shutil.which, (f"{sys.prefix}/r/bin/Rscript", "Rscript"))):
        said = subprocess.run(
            [program, "--no-init-file", "--default-packages=base", "-e", ASK], capture_output=True, text=True
        )
        if not said.returncode:
            return program, "{}, lme4 {}, lmerTest {}".format(*said.stdout.split()[-3:])
    return None


def r_versions() -> str | None:
    return found[1] if (found := find_r()) else None
