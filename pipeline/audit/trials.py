"""What the audit's list says about the trials, from the aligned tables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict

import pandas as pd

from pipeline import tables
from pipeline.audit.suspicion import suspicion
from pipeline.corpus.exclusions import STAGES
from pipeline.corpus.names import Target

# The reason under which a trial stays excluded while its words are put in their places.
PLACING = "its words are still being placed"
CUT = ["audio_start_s", "audio_end_s"]
FILE_COLUMNS = ["trial", "audio", "gaze", "shared"]
# The sample sheet's columns that the recordings table holds, and that are not among a trial's variables.
SHEET_COLUMNS = [
    "audio",
    "gaze",
    "gaze_trial",
    "words_file",
    "offset_s",
    "image_onset",
    "image_offset",
    "audio_onset",
    *CUT,
]
DECIMALS = 3

JsonRow = list[Any]  # the cells of any table's row


class JsonTable(TypedDict):
    columns: list[str]
    rows: list[JsonRow]


class Searchable(TypedDict):
    trials: list[str]
    columns: list[tuple[str, list[str]]]  # each column's name, and its cell for each of the trials


class StageCount(NamedTuple):
    stage: str
    entered: int
    kept: int
    dropped: str  # the reasons, each with its count


class AlignedFiles(NamedTuple):
    trials: Path
    words: Path
    word_gaze: Path
    alignment_quality: Path
    gaze_quality: Path
    exclusions: Path
    trial_info: Path
    responses: Path


def json_rows(frame: pd.DataFrame) -> list[JsonRow]:
    """Rounded, with null for what is missing."""
    rounded = frame.round(DECIMALS).astype(object)
    return rounded.where(frame.notna(), None).to_numpy().tolist()


def json_table(frame: pd.DataFrame) -> JsonTable:
    return JsonTable(columns=list(frame.columns), rows=json_rows(frame))


def _counted(reasons: pd.Series) -> str:
    return ", ".join(f"{count} × {reason}" for reason, count in reasons.value_counts().items())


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
    def read(cls, files: AlignedFiles) -> Self:
        return cls(
            trials=tables.read_table(files.trials),
            words=tables.read_table(files.words),
            gaze=tables.read_table(files.word_gaze),
            alignment_quality=tables.read_table(files.alignment_quality),
            gaze_quality=tables.read_table(files.gaze_quality),
            exclusions=tables.read_table(files.exclusions),
            trial_info=tables.read_table(files.trial_info),
        )

    @cached_property
    def quality(self) -> pd.DataFrame:
        """A row for each trial."""
        alignment_quality = self.alignment_quality.drop(columns="flags")  # `trial_info` has all the flags
        rows = self.trials.merge(alignment_quality, how="left", on="trial")
        rows = rows.merge(self.trial_info, on="trial")
        rows = rows.merge(self.gaze_quality, how="left", on="trial")
        off_image = rows.off_image / rows.samples.where(rows.samples > 0)
        return rows.assign(off_image=off_image, text=rows.words.map(" ".join))

    def ranked(self, recordings: pd.DataFrame, targets: Mapping[str, list[Target]]) -> pd.DataFrame:
        """A row for each trial, the most suspect first."""
        rows = self.quality.merge(recordings[FILE_COLUMNS], how="left", on="trial")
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
        cuts = timing.set_index("trial")[CUT]
        cut_by_gaze = rows[is_cut_by_gaze].drop(columns=CUT).join(cuts, how="inner")
        return pd.concat([rows[~is_cut_by_gaze], cut_by_gaze]).reset_index()

    def stages(self, left_out: pd.Series | None) -> pd.DataFrame:
        """`left_out` is the analysis's reason for each trial that it does not use."""
        dropped = {stage: self.exclusions.reason[self.exclusions.stage == stage] for stage in STAGES}
        if left_out is not None:
            dropped["analysis"] = left_out
        counts = []
        entered = len(self.trials) + len(self.exclusions)
        for stage, reasons in dropped.items():
            kept = entered - len(reasons)
            counts.append(StageCount(stage, entered, kept, _counted(reasons)))
            entered = kept
        return pd.DataFrame(counts)

    def participants(self) -> pd.DataFrame:
        is_flagged = self.quality["flags"].map(len) > 0
        groups = self.quality.assign(flagged=is_flagged).groupby("participant")
        excluded = self.exclusions.participant.value_counts()
        counts = pd.DataFrame(
            {"trials": groups.size(), "excluded": excluded, "flagged": groups.flagged.sum()}
        )
        counts = counts.fillna(0).astype(int)
        means = groups[["track_loss", "off_image", "score"]].mean()
        return counts.join(means).reset_index()


def searchable(recordings: pd.DataFrame, variables: Mapping[str, str]) -> Searchable:
    """Each trial's cells of the sample sheet, and its tracker's `variables`. Empty columns are left out."""
    parsed = [json.loads(text) for text in variables.values()]
    variable_cells = pd.DataFrame(parsed, index=list(variables), dtype=object)
    sheet_cells = recordings.set_index("trial")[SHEET_COLUMNS]
    sheet_cells = sheet_cells.drop(columns=variable_cells.columns, errors="ignore")
    cells = variable_cells.join(sheet_cells).astype(object).fillna("")
    columns = []
    for name, column in cells.items():
        if (column != "").any():
            columns.append((name, [str(cell) for cell in column]))
    return Searchable(trials=list(cells.index), columns=columns)
