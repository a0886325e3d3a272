"""Everything that the audit shows about the trials, from the aligned tables."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import soundfile
import soxr
from PIL import Image

from pipeline import tables
from pipeline.audit.suspicion import suspicion
from pipeline.corpus.exclusions import STAGES
from pipeline.corpus.names import Target
from pipeline.gaze.saliency import from_cells
from pipeline.speech.audio import read_clip

SOUND_RATE = 16_000


def plain(frame: pd.DataFrame) -> list[list[Any]]:
    """Rows for JSON: rounded, with null for what is missing."""
    return frame.round(3).astype(object).where(frame.notna(), None).to_numpy().tolist()


def titled(frame: pd.DataFrame) -> dict[str, Any]:
    return {"columns": list(frame.columns), "rows": plain(frame)}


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
        rows = self.trials.merge(self.alignment_quality.drop(columns="flags"), "left", "trial").merge(
            self.trial_info, on="trial"
        )
        rows = rows.merge(self.gaze_quality, "left", "trial")
        off_image = rows.off_image / rows.samples.where(rows.samples > 0)
        return rows.assign(off_image=off_image, text=rows.words.map(" ".join))

    def ranked(self, targets: Mapping[str, list[Target]]) -> pd.DataFrame:
        rows = self.quality.join(suspicion(self.quality, self.gaze, self.words, targets))
        return rows.sort_values("suspicion", ascending=False, kind="stable")

    def stages(self) -> pd.DataFrame:
        left, rows = len(self.trials) + len(self.exclusions), []
        for stage in STAGES:
            reasons = self.exclusions.reason[self.exclusions.stage == stage].value_counts()
            dropped = ", ".join(f"{n} × {reason}" for reason, n in reasons.items())
            rows.append(
                {
                    "stage": stage,
                    "entered": left,
                    "kept": (left := left - int(reasons.sum())),
                    "dropped": dropped,
                }
            )
        return pd.DataFrame(rows)

    def participants(self) -> pd.DataFrame:
        groups = self.quality.assign(flagged=self.quality["flags"].map(len) > 0).groupby("participant")
        excluded = self.exclusions.participant.value_counts()
        counts = pd.DataFrame(
            {"trials": groups.size(), "excluded": excluded, "flagged": groups.flagged.sum()}
        )
        return (
            counts.fillna(0)
            .astype(int)
            .join(groups[["track_loss", "off_image", "score"]].mean())
            .reset_index()
        )


def map_picture(cells: bytes) -> str:
    stream = io.BytesIO()
    Image.fromarray(from_cells(cells)).reduce(2).save(stream, "PNG", compress_level=3)
    return base64.b64encode(stream.getvalue()).decode()


def sound_clip(audio: str, start_s: float, end_s: float) -> dict[str, Any]:
    """A trial's sound at full level, in one byte a sample (µ-law), which the page can play from any sample."""
    clip, stream = read_clip(audio, start_s, end_s), io.BytesIO()
    samples = soxr.resample(clip.samples - clip.samples.mean(), clip.rate, SOUND_RATE)
    soundfile.write(
        stream, samples * (0.95 / np.abs(samples).max(initial=1e-9)), SOUND_RATE, "ULAW", format="RAW"
    )
    return {
        "start": clip.start_s,
        "rate": SOUND_RATE,
        "samples": base64.b64encode(stream.getvalue()).decode(),
    }
