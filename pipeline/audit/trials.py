"""Everything that the audit shows about the trials, from the aligned tables."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image

from pipeline.common import tables
from pipeline.common.errors import TrialError
from pipeline.corpora.exclusions import STAGES
from pipeline.gaze.saliency import from_cells
from pipeline.speech.audio import read_audio

POOR_SHARE = 0.3
WAVEFORM_BINS = 600


def plain(frame: pd.DataFrame) -> list[list[Any]]:
    """Rows for JSON: rounded, with null for what is missing."""
    return frame.round(3).astype(object).where(frame.notna(), None).to_numpy().tolist()


@dataclass(frozen=True)
class Aligned:
    trials: pd.DataFrame
    words: pd.DataFrame
    gaze: pd.DataFrame
    alignment_quality: pd.DataFrame
    gaze_quality: pd.DataFrame
    exclusions: pd.DataFrame

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        return cls(*map(tables.read_table, paths))

    @cached_property
    def quality(self) -> pd.DataFrame:
        """A row for each trial, the most suspect first: by its number of flags, its score and its longest word."""
        rows = self.trials.merge(self.alignment_quality, on="trial").merge(
            self.gaze_quality, how="left", on="trial"
        )
        samples = rows.samples.where(rows.samples > 0)
        rows = rows.assign(track_loss=(rows.lost + rows.blink) / samples, off_image=rows.off_image / samples)
        poor = (rows[["track_loss", "off_image"]] > POOR_SHARE).to_dict("records")
        rows["flags"] = [[*own, *filter(bad.get, bad)] for own, bad in zip(rows["flags"], poor, strict=True)]
        rows = rows.assign(count=rows["flags"].map(len), text=rows.words.map(" ".join))
        return rows.sort_values(
            ["count", "score", "longest_word_s"], ascending=[False, True, False], kind="stable"
        )

    def stages(self) -> list[list[Any]]:
        left, rows = len(self.trials) + len(self.exclusions), []
        for stage in STAGES:
            reasons = self.exclusions.reason[self.exclusions.stage == stage].value_counts()
            dropped = int(reasons.sum())
            rows.append(
                [stage, left, left - dropped, ", ".join(f"{n} × {reason}" for reason, n in reasons.items())]
            )
            left -= dropped
        return rows

    def participants(self) -> list[list[Any]]:
        groups = self.quality.assign(flagged=self.quality["count"] > 0).groupby("participant")
        counts = {
            "trials": groups.size(),
            "excluded": self.exclusions.participant.value_counts(),
            "flagged": groups.flagged.sum(),
        }
        table = (
            pd.DataFrame(counts)
            .fillna(0)
            .astype(int)
            .join(groups[["track_loss", "off_image", "score"]].mean())
        )
        return plain(table.reset_index())


def map_picture(cells: bytes) -> str:
    stream = io.BytesIO()
    Image.fromarray(from_cells(cells)).reduce(2).save(stream, "PNG", compress_level=3)
    return base64.b64encode(stream.getvalue()).decode()


def waveform(audio: str) -> tuple[np.ndarray, float] | None:
    """The peaks of equal stretches, from 0 to 1, and the length in seconds."""
    try:
        samples, rate = read_audio(audio)
    except TrialError:
        return None
    peaks = np.maximum.reduceat(
        np.abs(samples), np.linspace(0, len(samples), WAVEFORM_BINS, False, dtype=int)
    )
    return peaks / peaks.max(), len(samples) / rate
