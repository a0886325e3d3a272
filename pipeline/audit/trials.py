"""What the audit's list says about the trials, from the aligned tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pipeline import tables
from pipeline.audit.suspicion import suspicion
from pipeline.corpus.exclusions import STAGES
from pipeline.corpus.names import Target

# The reason under which a trial stays excluded while its words are put in their places.
PLACING = "its words are still being placed"
CUT = ["audio_start_s", "audio_end_s"]
FILES = ["trial", "audio", "gaze", "shared"]
# The sample sheet's columns that the recordings table holds, and that are not among a trial's variables.
SHEET_COLUMNS = [
    *("audio", "gaze", "gaze_trial", "words_file", "offset_s"),
    *("image_onset", "image_offset", "audio_onset", *CUT),
]


def plain(frame: pd.DataFrame) -> list[list[Any]]:
    """Rows for JSON: rounded, with null for what is missing."""
    return frame.round(3).astype(object).where(frame.notna(), None).to_numpy().tolist()


def titled(frame: pd.DataFrame) -> dict[str, Any]:
    return {"columns": list(frame.columns), "rows": plain(frame)}


def _counted(reasons: pd.Series) -> str:
    return ", ".join(f"{n} × {reason}" for reason, n in reasons.value_counts().items())


@dataclass(frozen=True)
class Aligned:
    trials: pd.DataFrame
    words: pd.DataFrame
    gaze: pd.DataFrame
    alignment_quality: pd.DataFrame
    gaze_quality: pd.DataFrame
    exclusions: pd.DataFrame
    trial_info: pd.DataFrame

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        return cls(*map(tables.read_table, paths))

    @cached_property
    def quality(self) -> pd.DataFrame:
        """A row for each trial."""
        rows = self.trials.merge(self.alignment_quality.drop(columns="flags"), "left", "trial")
        rows = rows.merge(self.trial_info, on="trial").merge(self.gaze_quality, "left", "trial")
        off_image = rows.off_image / rows.samples.where(rows.samples > 0)
        return rows.assign(off_image=off_image, text=rows.words.map(" ".join))

    def ranked(self, recordings: pd.DataFrame, targets: Mapping[str, list[Target]]) -> pd.DataFrame:
        rows = self.quality.merge(recordings[FILES], "left", "trial")
        rows = rows.join(suspicion(rows, self.gaze, self.words, targets))
        return rows.sort_values("suspicion", ascending=False, kind="stable")

    def unaligned(self, recordings: pd.DataFrame, timing: pd.DataFrame) -> pd.DataFrame:
        """The excluded trials that lack only their words, each with its part of the audio.

        One that the user has excluded is not among them, so its voice is not copied into the pages.
        """
        dropped = self.exclusions
        lacks_words = dropped.stage.isin(["ingest", "alignment"]) | (dropped.detail == PLACING)
        rows = recordings[recordings.trial.isin(dropped.trial[lacks_words])].set_index("trial")
        is_cut_by_gaze = (rows.audio_onset != "") & ~rows.shared.astype(bool)
        found = rows[is_cut_by_gaze].drop(columns=CUT).join(timing.set_index("trial")[CUT], how="inner")
        return pd.concat([rows[~is_cut_by_gaze], found]).reset_index()

    def stages(self, left_out: pd.Series | None) -> pd.DataFrame:
        """`left_out` is the analysis's reason for each trial that it does not use."""
        dropped = {stage: self.exclusions.reason[self.exclusions.stage == stage] for stage in STAGES}
        if left_out is not None:
            dropped["analysis"] = left_out
        left, rows = len(self.trials) + len(self.exclusions), []
        for stage, reasons in dropped.items():
            rows.append((stage, left, left - len(reasons), _counted(reasons)))
            left -= len(reasons)
        return pd.DataFrame(rows, columns=["stage", "entered", "kept", "dropped"])

    def participants(self) -> pd.DataFrame:
        groups = self.quality.assign(flagged=self.quality["flags"].map(len) > 0).groupby("participant")
        excluded = self.exclusions.participant.value_counts()
        counts = pd.DataFrame(
            {"trials": groups.size(), "excluded": excluded, "flagged": groups.flagged.sum()}
        )
        means = groups[["track_loss", "off_image", "score"]].mean()
        return counts.fillna(0).astype(int).join(means).reset_index()


def searchable(recordings: pd.DataFrame, variables: Mapping[str, str]) -> dict[str, Any]:
    """Each trial's cells of the sample sheet, and its tracker's `variables`, as a list of values for each column."""
    own = pd.DataFrame(map(json.loads, variables.values()), list(variables), dtype=object)
    files = recordings.set_index("trial")[SHEET_COLUMNS].drop(columns=own.columns, errors="ignore")
    cells = own.join(files).astype(object).fillna("")
    filled = {name: list(map(str, values)) for name, values in cells.items() if (values != "").any()}
    return {"trials": list(cells.index), "columns": list(filled.items())}
