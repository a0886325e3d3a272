"""The job that measures a study's gaze, and the tables that the reports read from it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.analysis import curves, design, measures, zeros
from pipeline.analysis.looks import Gaze
from pipeline.analysis.mistakes import mistakes
from pipeline.analysis.namings import first_namings
from pipeline.analysis.selection import COUNTS, select
from pipeline.analysis.values import TIMES, Measured, find_limited
from pipeline.common.errors import GazecapError
from pipeline.corpus.corrections import listed_trials
from pipeline.corpus.names import Target, rows_by_trial, targets_by_trial
from pipeline.gaze.tracks import sampling_rate, track_loss
from pipeline.settings.analysis import Analysis
from pipeline.tables import INT, REAL, TEXT, schema

MAX_ROWS = 10_000_000
LIGHT = [name for name in tables.TRACKS.names if not name.startswith(("fixation_", "sample_"))]
_IDS = dict.fromkeys(design.IDS, TEXT)
_AREA = dict.fromkeys(("label", "role", "area"), TEXT)
_AMOUNTS = {name: INT if name.startswith(("is_", "has_")) else REAL for name in curves.AMOUNTS}
# `left_out` is the rule that removed the trial, or ''. The three tables after it have only the other trials.
# `no_curve` says why one of those is missing from a curve, or is ''.
TRIAL_MEASURES = schema("trial_measures", **_IDS, **dict.fromkeys(TIMES, REAL), left_out=TEXT, no_curve=TEXT)
AREA_MEASURES = schema(
    "area_measures",
    **_IDS,
    **_AREA,
    **{name: INT if name in ("fixations", "looks") else REAL for name in measures.COLUMNS},
    area_dwell_s=REAL,  # on any label of its role
    words=TEXT,
    word=TEXT,
    name_onset_s=REAL,
    name_latency_s=REAL,
)
BINS = schema("bins", **_IDS, **_AREA, aligned_to=TEXT, time_s=REAL, **_AMOUNTS)
WINDOWS = schema("window_amounts", **_IDS, **_AREA, aligned_to=TEXT, window=TEXT, **_AMOUNTS)
SELECTION = schema("selection", rule=TEXT, **dict.fromkeys(COUNTS, INT))


def _source(trials: pd.DataFrame, setting: str) -> str:
    if setting == "samples" and not trials.has_samples.all():
        raise GazecapError(
            f"analysis.source is samples, but the gaze file of {trials.has_samples.idxmin()} has only fixations"
        )
    if setting == "auto":
        return "samples" if trials.noisy.mean() > 0.5 and trials.has_samples.all() else "fixations"
    return setting


def _check_zeros(at: pd.DataFrame, trials: pd.DataFrame, settings: Analysis) -> None:
    """A column in other units, or on another clock, misses the gaze."""
    for zero, times in at.items():
        edges = zeros.bin_edges(settings, zero)
        misses = (times + edges[0] > trials.end_s) | (times + edges[-1] < trials.start_s)
        if zero.startswith("column:") and misses.sum() > times.count() / 2:
            trial = misses.idxmax()
            raise GazecapError(
                f"analysis.aligned_to: {zero} is {times[trial]:g} s in {trial}, whose gaze runs from "
                f"{trials.start_s[trial]:.1f} to {trials.end_s[trial]:.1f} s. It must be seconds on that clock, or "
                "milliseconds if its name ends in ms"
            )
        zeros.require_some(zero, times)


def _tracks(paths: list[Path]) -> Iterator[dict[str, Any]]:
    for path in paths:
        for batch in tables.open_table(path).iter_batches(batch_size=32):
            yield from batch.to_pandas().to_dict("records")


class _Gathered:
    """Gathers the trials' rows of the three tables."""

    def __init__(self, settings: Analysis, source: str) -> None:
        self._settings, self._kind = settings, source.removesuffix("s")
        self.areas: list[tuple] = []
        self.bins, self.windows = curves.Rows("time_s"), curves.Rows("window")

    def add(
        self,
        track: dict[str, Any],
        boxes: list[Any],
        targets: list[Target],
        named_s: list[float],
        at: dict[str, float],
    ) -> None:
        settings, trial = self._settings, track["trial"]
        fixations = Gaze.of(track, "fixation", boxes, targets)
        gaze = fixations if self._kind == "fixation" else Gaze.of(track, self._kind, boxes, targets)
        found = measures.area_measures(gaze, fixations, at["picture"], named_s, settings)
        joined, lengths = curves.joined(targets), gaze.end - gaze.start
        for target, row in zip(targets, found, strict=True):
            dwell_s = lengths @ gaze.on[:, joined[target.area]].any(axis=1)
            self.areas.append((trial, target.label, target.role, dwell_s, *row))
        members = list(joined.values())
        names = [
            ("|".join(targets[n].label for n in own), targets[own[0]].role, targets[own[0]].area)
            for own in members
        ]
        for zero in settings.time_zeros:
            each = [
                np.fmin.reduce([named_s[n] for n in own]) if zero == "name" else at[zero] for own in members
            ]
            edges = zeros.bin_edges(settings, zero)
            parts = [(self.bins, edges, ((edges[1:] + edges[:-1]) / 2).round(6) + 0.0)]
            parts += [
                (self.windows, np.array(s), np.array([name]))
                for name, s in zeros.all_windows(settings, zero).items()
            ]
            for moment, areas in curves.by_zero(each):
                for rows, bounds, steps in parts:
                    own = [members[n] for n in areas]
                    values = curves.amounts(gaze, own, moment + bounds, track["end_s"], settings.denominator)
                    rows.add(trial, zero, [names[n] for n in areas], steps, values)


def _trial_measures(
    trials: pd.DataFrame, at: pd.DataFrame, named: pd.DataFrame, settings: Analysis
) -> pd.DataFrame:
    """The window is the time of the first curve, or under `name` of any area's. Without one, it is the whole trial."""
    zero, tracks = settings.aligned_to[0], trials[LIGHT[1:]].to_dict("index")
    first, last = zeros.bin_edges(settings, zero)[[0, -1]]
    moments = named.groupby(["trial", "area"]).name_onset_s.min() if zero == "name" else at[zero]
    own = moments.dropna().groupby(level=0).agg(list).to_dict()
    whole = pd.Series(map(track_loss, tracks.values()), trials.index, float)
    in_curve = [
        track_loss(track, [(moment + first, moment + last) for moment in own.get(trial, ())])
        for trial, track in tracks.items()
    ]
    return trials.assign(
        duration_s=trials.end_s - trials.start_s,
        speech_latency_s=trials.speech_onset_s - trials.shown_s,
        speech_duration_s=trials.speech_offset_s - trials.speech_onset_s,
        track_loss=whole,
        window_track_loss=pd.Series(in_curve, trials.index).fillna(whole),
    )


def _without_curves(at: pd.DataFrame, with_areas: set[str], bins: pd.DataFrame) -> pd.Series:
    """Why each trial of `at` adds nothing to the curves from some time zero, or ''."""
    seen = bins[bins.fixation_s > 0].groupby("aligned_to").trial.unique()
    found = {trial: [] if trial in with_areas else ["it has no areas"] for trial in at.index}
    for zero, times in at.items():
        for trial in with_areas.difference(seen.get(zero, ())):
            lacks = "it lacks" if np.isnan(times[trial]) else "it has no gaze in the time around"
            found[trial].append(f"{lacks} {zeros.in_words(zero)}")
    return pd.Series({trial: "; ".join(causes) for trial, causes in found.items()}, dtype=object)


def _require_some(left_out: pd.Series, removed: pd.DataFrame) -> pd.Series:
    """Which trials are used."""
    if not (used := left_out == "").any():
        cause = removed.rule[removed.trials_removed > 0].iloc[-1]
        remedy = ". Check them with `gazecap audit --edit`, or list the flag in analysis.allow_flags"
        raise GazecapError(
            f"analysis: its rules leave no trial; the last went because {cause}{remedy * cause.startswith('the flag')}"
        )
    return used


def _limited(measured: Measured, own: pd.DataFrame, settings: Analysis) -> Iterator[tuple[str, pd.Series]]:
    """The values that each limit applies to. A measure comes before a column of the same name."""
    for name in settings.limits:
        meant = find_limited(name, set(measured.areas.area), own.columns, settings) or name
        values = measured.named(meant, settings)
        if values.empty and design.column(own, name) is not None:
            values = design.numbers(own, name, "limits")
        if not values.count():
            raise GazecapError(f"analysis.limits: no trial has a value of {name}")
        yield name, values.reindex(own.index)


def _order(own: pd.DataFrame, areas: pd.Series, settings: Analysis) -> dict[str, str]:
    """Notes from which every figure gets the same order and colours."""
    found = design.factors(own, settings.by, settings.levels)
    conditions = (
        found.drop_duplicates().sort_values(list(found)).to_numpy().tolist() if len(found.columns) else []
    )
    return {
        "levels": json.dumps({name: list(values.cat.categories) for name, values in found.items()}),
        "conditions": json.dumps(conditions),
        "areas": json.dumps(list(areas.sort_values().value_counts().index)),
    }


def measure(
    trials: Path,
    trial_info: Path,
    words: Path,
    boxes: Path,
    tracks: list[Path],
    exclusions: Path,
    language: str,
    settings: Analysis,
    checked: Path,
    by_trial: Path,
    by_area: Path,
    bins: Path,
    windows: Path,
    selection: Path,
    sheet_info: Path | None = None,
) -> None:
    """From the shards of `tracks` to the measures `by_trial` and `by_area`, and the gaze in `bins` and named
    `windows`, under these `settings`. `selection` counts what each rule removed. The sheet `checked` lists
    the trials whose flags no longer count.

    The settings may name values that only excluded trials have, and `sheet_info` has those.
    """
    if not tracks:
        raise GazecapError("This report needs fixation times, which only `gaze: samples` has")
    kept, info = tables.read_table(trials, ["trial", "participant", "image"]), tables.read_table(trial_info)
    areas, own = tables.read_table(boxes), design.cells(kept, info)
    targets = targets_by_trial(areas, kept, language)
    named = first_namings(targets, tables.read_table(words))
    dropped = tables.read_table(exclusions)
    dropped = design.cells(dropped, tables.read_tables([sheet_info] if sheet_info else [], tables.SHEET_INFO))
    light = pd.concat([tables.read_table(path, LIGHT) for path in tracks]).set_index("trial")
    everyone = pd.concat([own, dropped]).fillna("")
    if found_wrong := mistakes(everyone, named, light, settings):
        raise GazecapError("\n".join(found_wrong))

    table = own[["participant", "item", "image"]].join(
        [design.conditions(own, settings.by), info.set_index("trial"), light]
    )
    table["shown_s"] = table.image_onset_s.fillna(table.offset_s)
    at = pd.DataFrame({zero: zeros.time_zeros(zero, table, own, named) for zero in settings.time_zeros})
    table, source = _trial_measures(table, at, named, settings), _source(table, settings.source)
    seen = {trial for trial, _ in listed_trials(checked, set(everyone.index))}
    flags = table["flags"].map(set)
    flags = flags.mask(flags.index.isin(seen), flags.map(set(settings.drop_flags).intersection))
    used = _require_some(*select(own, table.window_track_loss, flags, settings))
    notes = {"source": source, **_order(own, named.area, settings)}
    named = named[named.trial.isin(table.index[used])]
    count = (
        len(named.drop_duplicates(["trial", "area"])) * len(zeros.bin_edges(settings, "")) * len(at.columns)
    )
    if count > MAX_ROWS:
        raise GazecapError(
            f"The time course would have over the limit of {MAX_ROWS:,} rows; raise analysis.bin_s"
        )
    _check_zeros(at[used], table[used], settings)

    found, shown, box_rows = _Gathered(settings, source), list(areas.itertuples()), rows_by_trial(areas, kept)
    moments = at.assign(picture=table.shown_s).to_dict("index")
    onsets = named.groupby("trial").name_onset_s.agg(list)
    rates = {}
    for track in _tracks(tracks):
        trial = track["trial"]
        rates[trial] = sampling_rate(track)
        if trial in onsets.index:
            own_boxes = [shown[n] for n in box_rows[trial]]
            found.add(track, own_boxes, targets[trial], onsets[trial], moments[trial])
    table["sampling_rate_hz"] = pd.Series(rates, dtype=float)
    columns = ["trial", "label", "role", "area_dwell_s", *measures.COLUMNS]
    by_target = named.merge(pd.DataFrame(found.areas, columns=columns))
    by_target["name_latency_s"] = by_target.name_onset_s - by_target.trial.map(table.shown_s)
    curved, windowed = found.bins.table(), found.windows.table()

    values = dict(_limited(Measured(table, by_target, windowed), own, settings))
    table["left_out"], removed = select(own, table.window_track_loss, flags, settings, values)
    used = _require_some(table.left_out, removed)
    causes = _without_curves(at[used], set(onsets.index) & set(at.index[used]), curved)
    table["no_curve"] = causes.reindex(table.index, fill_value="")
    notes["without_zero"] = json.dumps(at[used].isna().sum().to_dict())
    tables.write_table(by_trial, table.reset_index(), TRIAL_MEASURES, **notes)
    ids, order = table.loc[used, design.IDS[1:]], ["aligned_to", "trial"]
    for path, rows, layout in (
        (by_area, by_target, AREA_MEASURES),
        (bins, curved.sort_values(order, kind="stable"), BINS),
        (windows, windowed.sort_values(order, kind="stable"), WINDOWS),
    ):
        tables.write_table(path, rows[rows.trial.isin(ids.index)].join(ids, on="trial"), layout, **notes)
    tables.write_table(selection, removed, SELECTION)
