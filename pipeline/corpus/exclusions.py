"""Trials that are left out, each with its reason."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.common.errors import GazecapError, TrialError
from pipeline.corpus.corrections import read_reasons

log = logging.getLogger(__name__)
AUDIT = "audit"
STAGES = ("ingest", "alignment", "gaze", AUDIT)


def exclusion(trial: Any, stage: str, error: TrialError) -> dict[str, str]:
    """A row of the exclusions table, for a row of the trials or recordings table."""
    log.info("Excluded %s: %s", trial.trial, error)
    ids = {"trial": trial.trial, "participant": trial.participant, "image": trial.image}
    return ids | {"stage": stage, "reason": error.reason, "detail": str(error)}


def excluded_by_user(path: Path, known: pd.DataFrame) -> list[dict[str, str]]:
    trials = {row.trial: row for row in known.itertuples()}
    return [
        exclusion(trials[trial], AUDIT, TrialError("excluded_by_user", reason))
        for trial, reason in read_reasons(path, trials).items()
    ]


def one_reason_each(excluded: pd.DataFrame) -> pd.DataFrame:
    """The user's own, or else that of the first stage to drop the trial."""
    order = {stage: number for number, stage in enumerate((AUDIT, *STAGES[:-1]))}
    return excluded.sort_values("stage", key=lambda s: s.map(order), kind="stable").drop_duplicates("trial")


def check_share(excluded: pd.DataFrame, total: int, limit: float) -> None:
    """The user's own exclusions are meant, so they do not count."""
    faults = excluded[excluded.stage != AUDIT]
    if len(faults) > limit * total or len(excluded) == total:
        for row in excluded.itertuples():
            log.info("%s, %s: %s", row.trial, row.reason, row.detail)
        summary = [
            f"  {len(rows)} × {reason}, such as {rows.trial.iloc[0]}: {rows.detail.iloc[0]}"
            for reason, rows in excluded.groupby("reason")
        ]
        raise GazecapError(
            f"{len(excluded)} of {total} trials are excluded, and max_excluded_share is {limit:g}. "
            "Mend them or raise it; this job's log lists them all.\n" + "\n".join(summary)
        )
