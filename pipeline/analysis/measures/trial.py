"""What a measure's function gets: a trial, or an area in it. All times are seconds on the trial's clock.

All the measures get the same trial. So each list that it gives out is a new one, which a measure may sort or shorten.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.analysis.looks import EPSILON_S, Gaze, TrialAreas
from pipeline.corpus.names import name_spans
from pipeline.gaze.tracks import TrackRow
from pipeline.settings.analysis import Analysis


class Word(NamedTuple):
    text: str
    start_s: float
    end_s: float


class Fixation(NamedTuple):
    """`areas` has the labels and the roles of the areas that it lies on."""

    start_s: float
    end_s: float
    x_px: float
    y_px: float
    areas: frozenset[str]


class Look(NamedTuple):
    start_s: float
    end_s: float


class Answer(NamedTuple):
    """`response` is '' in a trial that is not scored. The other two are 1 or 0, or NaN where that is unknown."""

    response: str = ""
    answered: float = math.nan
    hesitated: float = math.nan


@dataclass(frozen=True)
class Trial:
    """A time that the trial lacks is NaN."""

    name: str
    picture_onset_s: float
    speech_onset_s: float
    speech_offset_s: float
    spoken: Sequence[Word]
    cells: Mapping[str, str]  # in the columns that the users' measures list
    curve_spans: Sequence[tuple[float, float]]  # the time that the first curve covers
    track: TrackRow
    shown: TrialAreas
    settings: Analysis
    counts_samples: bool  # and not the time in fixations
    answer: Answer

    @property
    def start_s(self) -> float:
        return self.track["start_s"]

    @property
    def end_s(self) -> float:
        return self.track["end_s"]

    @cached_property
    def fixation_gaze(self) -> Gaze:
        return Gaze.of_fixations(self.track, self.shown)

    @cached_property
    def gaze(self) -> Gaze:
        """The fixations or the samples, whichever the analysis measures."""
        if self.counts_samples:
            return Gaze.of_samples(self.track, self.shown)
        return self.fixation_gaze

    @cached_property
    def gaze_s(self) -> float:
        """All the gaze that a share is a share of."""
        is_counted = self.gaze.counted(self.settings.denominator)
        return self.gaze.lengths @ is_counted  # the sum of the lengths that count

    @cached_property
    def seen_share(self) -> float:
        """The part of the trial in which a look would have been measured.

        That is not just 1 minus the track loss. A fixation goes on through a short loss, and a longer one takes with it
        the bits on either side that are too short to be a fixation. So each gap in the gaze counts if it holds any loss.
        """
        gap_starts = np.append(self.start_s, self.gaze.end)
        gap_ends = np.append(self.gaze.start, self.end_s)
        gaps_s = (gap_ends - gap_starts).clip(0)
        # A gap holds a loss if more losses have begun by its end than had ended by its start.
        losses_begun = np.searchsorted(self.track["lost_start_s"], gap_ends - EPSILON_S)
        losses_ended = np.searchsorted(self.track["lost_end_s"], gap_starts + EPSILON_S)
        holds_loss = losses_begun > losses_ended
        unseen_s = gaps_s[holds_loss].sum()
        seen_s = self.end_s - self.start_s - unseen_s
        if seen_s < EPSILON_S:
            return 0.0
        return seen_s / (self.end_s - self.start_s)

    @cached_property
    def all_fixations(self) -> tuple[Fixation, ...]:
        """One for each of the track's."""
        fixations = []
        for number, is_on_target in enumerate(self.fixation_gaze.on):
            names = set()
            for target, is_on in zip(self.shown.targets, is_on_target, strict=True):
                if is_on:
                    names.update([target.label, target.area])
            fixation = Fixation(
                start_s=float(self.track["fixation_start_s"][number]),
                end_s=float(self.track["fixation_end_s"][number]),
                x_px=float(self.track["fixation_x_px"][number]),
                y_px=float(self.track["fixation_y_px"][number]),
                areas=frozenset(names),
            )
            fixations.append(fixation)
        return tuple(fixations)

    @property
    def fixations(self) -> list[Fixation]:
        """Without one from before the picture that is to be dropped, which the track keeps with no place."""
        return [fixation for fixation in self.all_fixations if not math.isnan(fixation.x_px)]

    @property
    def areas(self) -> list["Area"]:
        """One for each role, and for each label without a role."""
        return [Area(self, members) for members in self.shown.members_by_area().values()]

    @property
    def words(self) -> list[Word]:
        return list(self.spoken)

    @property
    def columns(self) -> dict[str, str]:
        return dict(self.cells)


@dataclass(frozen=True)
class Area:
    """One label in one trial, or all the labels of a role together.

    The trial's `targets` are all its labelled areas, whatever their role. `members` are this area's places among them.
    """

    trial: Trial
    members: Sequence[int]

    @property
    def name(self) -> str:
        """Its role, or its label if it has no role."""
        return self.trial.shown.targets[self.members[0]].area

    @property
    def name_onset_s(self) -> float:
        """When it is first named, or NaN."""
        onsets = [self.trial.shown.name_onsets_s[member] for member in self.members]
        known = [onset for onset in onsets if not math.isnan(onset)]
        return min(known, default=math.nan)

    @property
    def name_offset_s(self) -> float:
        """When that first name ends, or NaN."""
        names = {name for member in self.members for name in self.trial.shown.targets[member].names}
        words = self.trial.spoken
        for _, end in name_spans([word.text for word in words], names):
            return words[end - 1].end_s
        return math.nan

    @cached_property
    def dwell_s(self) -> float:
        gaze = self.trial.gaze
        return gaze.lengths @ gaze.is_on_any(self.members)

    @cached_property
    def _looks(self) -> tuple[Look, ...]:
        spans = self.trial.gaze.looks(self.members, self.trial.settings.max_gap_s)
        return tuple(Look(start_s, end_s) for start_s, end_s in spans.tolist())

    @property
    def looks(self) -> list[Look]:
        return list(self._looks)

    @property
    def fixation_numbers(self) -> np.ndarray:
        return np.flatnonzero(self.trial.fixation_gaze.is_on_any(self.members))

    @property
    def fixations(self) -> list[Fixation]:
        return [self.trial.all_fixations[number] for number in self.fixation_numbers]
