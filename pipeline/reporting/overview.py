"""How many trials were kept, flagged and excluded."""

from collections import Counter
from pathlib import Path

import pandas as pd

from pipeline.common import tables
from pipeline.reporting.render import write_report
from pipeline.settings.label import Label


def counts(trial_info: Path, exclusions: Path) -> pd.DataFrame:
    flags, reasons = tables.read_table(trial_info)["flags"], tables.read_table(exclusions).reason
    rows = [
        ("kept", "", len(flags)),
        ("flagged", "", int((flags.map(len) > 0).sum())),
        ("excluded", "", len(reasons)),
    ]
    rows += [("flagged", flag, n) for flag, n in Counter(flag for own in flags for flag in own).most_common()]
    rows += [("excluded", reason, n) for reason, n in Counter(reasons).most_common()]
    return pd.DataFrame(rows, columns=["outcome", "cause", "trials"])


def write_overview(trial_info: Path, exclusions: Path, label: Label, report: list[Path]) -> None:
    """Counts the trials by outcome and cause."""
    table = counts(trial_info, exclusions)
    notes = [
        "The table shows how many trials are in the analyses, and why the others are not.",
        "A flagged trial is kept, but deserves a look in the audit pages. exclusions.csv lists each excluded trial.",
    ]
    write_report(report, table.assign(**label.columns), f"Trials ({label.caption})", notes, table)
