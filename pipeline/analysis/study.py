"""A study as the analysis sees it: its usable trials, with their columns, areas, namings and time zeros."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import pandas as pd

from pipeline import tables
from pipeline.analysis import curves, design, zeros
from pipeline.analysis.looks import TrialAreas
from pipeline.analysis.measures.trial import Answer, Trial, Word
from pipeline.analysis.mistakes import mistakes
from pipeline.analysis.namings import first_namings
from pipeline.common.errors import GazecapError
from pipeline.corpus.names import Name, Target, rows_by_trial, targets_by_trial
from pipeline.gaze.tracks import TrackRow
from pipeline.responses.expected import as_names
from pipeline.settings.analysis import Analysis

# A track without its fixations and samples is small enough to hold for all trials at once.
TRACK_OUTLINE = [name for name in tables.TRACKS.names if not name.startswith(("fixation_", "sample_"))]
TRACKS_AT_ONCE = 32


class StudyFiles(NamedTuple):
    """`sheet_info`, if the corpus has it, has the columns of the excluded trials too, whose values the settings may name."""

    trials: Path
    trial_info: Path
    words: Path
    boxes: Path
    tracks: list[Path]
    exclusions: Path
    responses: Path
    sheet_info: list[Path]


def _with_names(targets: list[Target], role: str, names: list[Name]) -> list[Target]:
    """If several labels have the role, nothing says which of them the names are for."""
    with_role = [target for target in targets if target.area == role.lower()]
    if len(with_role) != 1:
        return targets
    return [
        target._replace(names=target.names.union(names)) if target in with_role else target
        for target in targets
    ]


class Study:
    """Reading it checks that it has all that the settings name. Its tables have the trial as their index."""

    def __init__(self, files: StudyFiles, language: str, settings: Analysis, role: str) -> None:
        """The expected names of a scored trial are names of its area with this `role`."""
        self._files = files
        self._settings = settings
        usable = tables.read_table(files.trials, ["trial", "participant", "image"])
        info = tables.read_table(files.trial_info)
        self.columns = design.trial_columns(usable, info)

        boxes = tables.read_table(files.boxes)
        self._boxes = list(boxes.itertuples())
        self._box_rows = rows_by_trial(boxes, usable)
        self.answers = tables.read_table(files.responses).set_index("trial").reindex(usable.trial)
        self._targets = targets_by_trial(boxes, usable, language)
        for trial, expected in self.answers.expected.dropna().items():
            self._targets[trial] = _with_names(self._targets[trial], role, as_names(expected))
        self._words = tables.read_table(files.words)
        self.namings = first_namings(self._targets, self._words)

        outlines = pd.concat([tables.read_table(path, TRACK_OUTLINE) for path in files.tracks])
        outlines = outlines.set_index("trial")
        sheet = tables.read_tables(files.sheet_info, tables.SHEET_INFO)
        excluded = design.trial_columns(tables.read_table(files.exclusions), sheet)
        all_columns = pd.concat([self.columns, excluded]).fillna("")
        self.all_trials = set(all_columns.index)
        if problems := mistakes(all_columns, self.namings, outlines, settings):
            raise GazecapError("\n".join(problems))

        ids = self.columns[["participant", "item", "image"]]
        conditions = design.conditions(self.columns, settings.by)
        self.trials = ids.join([conditions, info.set_index("trial"), outlines])
        self.trials["picture_onset_s"] = self.trials.image_onset_s.fillna(self.trials.offset_s)
        self.zeros_s = self._time_zeros()
        self.source = self._source()
        self._curve_spans = self._spans_of_first_curve()

    def _time_zeros(self) -> pd.DataFrame:
        by_zero = {}
        for zero in self._settings.moments:
            by_zero[zero] = zeros.time_zeros(zero, self.trials, self.columns, self.namings)
        return pd.DataFrame(by_zero)

    def _source(self) -> str:
        """Whether the fixations or the samples are measured."""
        has_samples = self.trials.has_samples
        if self._settings.source == "auto":
            is_mostly_noisy = self.trials.noisy.mean() > 0.5
            return "samples" if is_mostly_noisy and has_samples.all() else "fixations"
        if self._settings.source == "samples" and not has_samples.all():
            raise GazecapError(
                f"analysis.source is samples, but the gaze file of {has_samples.idxmin()} has only fixations"
            )
        return self._settings.source

    def _spans_of_first_curve(self) -> dict[str, list[tuple[float, float]]]:
        """By trial. Under `name`, each area has a span of its own."""
        zero = self._settings.aligned_to[0]
        edges = zeros.bin_edges(self._settings, zero)
        moments = self.zeros_s[zero]
        if zero == "name":
            moments = self.namings.groupby(["trial", "area"]).name_onset_s.min().droplevel("area")
        spans: dict[str, list[tuple[float, float]]] = {trial: [] for trial in self.trials.index}
        for trial, moment in moments.dropna().items():
            spans[trial].append((moment + edges[0], moment + edges[-1]))
        return spans

    def track_loss_in_curve(self) -> pd.Series:
        outlines = self.trials[["start_s", "end_s", "lost_start_s", "lost_end_s"]].to_dict("index")
        losses = [
            curves.track_loss_in(outline, self._curve_spans[trial]) for trial, outline in outlines.items()
        ]
        return pd.Series(losses, self.trials.index, float)

    def _tracks(self) -> Iterator[tuple[str, TrackRow]]:
        for path in self._files.tracks:
            for batch in tables.open_table(path).iter_batches(batch_size=TRACKS_AT_ONCE):
                for row in batch.to_pandas().to_dict("records"):
                    yield row["trial"], cast(TrackRow, row)

    def _columns_for_users_measures(self) -> dict[str, dict[str, str]]:
        """By trial, under the names that the settings have for them."""
        wanted = pd.DataFrame(index=self.columns.index)
        for setting in self._settings.own_measures.values():
            for name in setting.columns:
                wanted[name] = design.find_column(self.columns, name)
        return wanted.fillna("").to_dict("index")

    @property
    def responses(self) -> pd.Series:
        """By trial, and '' for one that is not scored or that waits for its check."""
        return self.answers.response.mask(self.is_waiting).fillna("")

    @property
    def is_waiting(self) -> pd.Series:
        return self.answers.to_check.fillna(False).astype(bool)

    def _answers(self) -> dict[str, Answer]:
        known = self.answers[["answered", "hesitated"]].astype(float).mask(self.is_waiting, axis=0)
        return {
            row.Index: Answer(row.response, row.answered, row.hesitated)
            for row in known.assign(response=self.responses).itertuples()
        }

    def each_trial(self) -> Iterator[Trial]:
        """Each usable trial with all its gaze, of which only a few are held at once."""
        times = self.trials[["picture_onset_s", "speech_onset_s", "speech_offset_s"]].to_dict("index")
        name_onsets = self.namings.groupby("trial").name_onset_s.agg(list).to_dict()
        columns = self._columns_for_users_measures()
        answers = self._answers()
        words: dict[str, list[Word]] = {}
        for row in self._words.itertuples():
            words.setdefault(row.trial, []).append(Word(row.word, row.start_s, row.end_s))
        for name, track in self._tracks():
            if name not in times:  # a later stage has excluded it
                continue
            boxes = [self._boxes[row] for row in self._box_rows[name]]
            yield Trial(
                name=name,
                picture_onset_s=times[name]["picture_onset_s"],
                speech_onset_s=times[name]["speech_onset_s"],
                speech_offset_s=times[name]["speech_offset_s"],
                spoken=words.get(name, []),
                cells=columns.get(name, {}),
                curve_spans=self._curve_spans[name],
                track=track,
                shown=TrialAreas(boxes, self._targets[name], name_onsets.get(name, [])),
                settings=self._settings,
                counts_samples=self.source == "samples",
                answer=answers[name],
            )
