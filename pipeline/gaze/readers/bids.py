"""BIDS eye tracking: `*_physio.tsv.gz`, its JSON sidecars, and its `*_physioevents` and `*_events` if there are any."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.common.usage import matching, used
from pipeline.gaze.account import TIED
from pipeline.gaze.clocks import (
    FIXATIONS,
    SAMPLES,
    SECONDS_PER,
    part_repeats,
    share_ties,
    typical_step,
    unit_by_size,
    without_bursts,
)
from pipeline.gaze.eyes import mean_of_eyes
from pipeline.gaze.readers.eyelink import message
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.recording import (
    BLINK,
    FIXATION,
    SACCADE,
    GazeTrial,
    bad_gaze,
    is_picture,
    label_code,
    labels_from_events,
    require_few_samples,
)
from pipeline.reading.delimited import Header, Table
from pipeline.reading.sheets import read_sheet
from pipeline.reading.userfiles import read_json, read_text
from pipeline.settings.gaze import Screen

NAME = re.compile(r"(.*)_physio\.tsv(\.gz)?", re.IGNORECASE)
UNITS = SECONDS_PER | {"µs": 1e-6, "μs": 1e-6, "second": 1.0, "millisecond": 1e-3, "microsecond": 1e-6}
GAZE = ["timestamp", "x_coordinate", "y_coordinate"]
RUN_START = "RUN_START"
Metadata = dict[str, Any]


def _sidecars(path: Path, suffix: str, ending: str = "json") -> list[Path]:
    """Those that apply by BIDS's inheritance, the most general first: their names' parts are all in the file's name."""
    parts, places = set(path.name.split("_")[:-1]), [path.parent.joinpath(*[".."] * n) for n in range(4)]
    usual = sum(part.startswith(("sub-", "ses-")) for part in path.absolute().parts[-4:-2]) + 1
    top = next((n for n, place in enumerate(places) if matching(place, "dataset_description.json")), usual)
    found = (
        sorted(matching(place, f"*{suffix}.{ending}"), key=lambda f: len(f.name)) for place in places[top::-1]
    )
    names = ((file, file.stem.split("_")) for files in found for file in files)
    return [file for file, (*own, kind) in names if kind == suffix and set(own) <= parts]


def _events_file(path: Path) -> Path | None:
    stem = path.name.rpartition("_")[0]
    files = (used(path.with_name(f"{stem}_physioevents.{ending}")) for ending in ("tsv.gz", "tsv"))
    return next(filter(Path.exists, files), None)


def _metadata(path: Path, suffix: str) -> Metadata:
    contents = map(read_json, _sidecars(path, suffix))
    return {key: value for content in contents if isinstance(content, dict) for key, value in content.items()}


def _header(path: Path, suffix: str, about: Metadata, needed: list[str]) -> Header:
    names = about.get("Columns")
    if not isinstance(names, list) or not all(name in names for name in needed):
        sidecar = f"{path.name.rpartition('_')[0]}_{suffix}.json"
        raise bad_gaze(
            path, f"its sidecar {sidecar} must exist, with Columns that include {', '.join(needed)}"
        )
    return Header(-1, "\t", list(map(str, names)))


def _unit(about: Metadata, column: str) -> str | None:
    entry = about.get(column)
    return str(entry["Units"]).lower() if isinstance(entry, dict) and "Units" in entry else None


def _seconds_per(path: Path, unit: str) -> float:
    if (seconds := UNITS.get(unit, UNITS.get(unit.removesuffix("s")))) is None:
        raise bad_gaze(path, f"its sidecar gives time in {unit!r}; expected s, ms or us")
    return seconds


def _clock_scale(path: Path, about: Metadata, clock: np.ndarray) -> float:
    """The stated unit, or else the one under which the samples come at the SamplingFrequency."""
    rate, unit = about.get("SamplingFrequency"), _unit(about, "timestamp")
    steps = np.diff(clock[:100_000])
    if not (isinstance(rate, int | float) and 0 < rate < 1e6 and steps.any()):
        return _seconds_per(path, unit or unit_by_size(steps, SAMPLES) or "s")
    implied = 1 / rate / (typical_step(steps) or 1.0)
    scale = _seconds_per(path, unit) if unit else min(UNITS.values(), key=lambda s: abs(np.log(s / implied)))
    if not unit and abs(np.median(steps) - 1) < 1e-9 and not 0.45 < scale / implied < 2.2:
        return implied  # the timestamps count the samples
    if not 0.2 < scale / implied < 5:
        raise bad_gaze(
            path, f"its timestamps do not come at the SamplingFrequency of {rate:g} Hz; check their Units"
        )
    return scale


def _placed(path: Path, trial: GazeTrial, about: Metadata, screen: Screen) -> GazeTrial:
    """In pixels from the screen's top left."""
    if (system := about.get("SampleCoordinateSystem", "gaze-on-screen")) != "gaze-on-screen":
        raise bad_gaze(
            path, f"its SampleCoordinateSystem is {system}; only gaze-on-screen says where on a picture"
        )
    shown: Any = _metadata(path, "events").get("StimulusPresentation", about.get("StimulusPresentation", {}))
    try:
        stated = shown.get("ScreenResolution", "n/a")
        origin = [word.lower() for word in shown.get("ScreenOrigin", ["top", "left"])]
        metres = (
            [float(side) for side in shown["ScreenSize"]] if isinstance(shown.get("ScreenSize"), list) else []
        )
        if len(origin) != 2 or not set(origin) <= {"top", "bottom", "left", "right", "center"}:
            raise ValueError(f"ScreenOrigin is {origin}")
        unit, across, down = _unit(about, "x_coordinate") or "pixel", 1.0, 1.0
        needs_size = bool(metres) or set(origin) != {"top", "left"}
        width, height = map(int, stated) if stated != "n/a" else screen.size if needs_size else (0, 0)
        if length := {"m": 1.0, "cm": 0.01, "mm": 0.001}.get(unit):
            across, down = length * width / metres[0], length * height / metres[1]
        elif unit not in ("pixel", "pixels", "px"):
            raise ValueError(f"positions are in {unit!r}, not in pixel, m, cm or mm")
        distance = shown.get("ScreenDistance", "n/a")  # a number, or x, y and z to the screen's centre
        px_per_degree = None
        if metres and distance not in ("n/a", None):
            away = np.linalg.norm(np.array(distance, float))
            px_per_degree = float(away * np.tan(np.radians(1)) * width / metres[0])
    except (AttributeError, TypeError, ValueError, IndexError, ArithmeticError) as error:
        raise bad_gaze(path, f"its StimulusPresentation or Units cannot be used ({error})") from error
    x, y = trial.x * across, trial.y * down
    x = x if "left" in origin else width - x if "right" in origin else width / 2 + x
    y = y if "top" in origin else height - y if "bottom" in origin else height / 2 - y
    resolution = None if stated == "n/a" else (width, height)
    return replace(trial, x=x, y=y, resolution=resolution, px_per_degree=px_per_degree or None)


def _with_events(
    path: Path, file: Path, trial: GazeTrial, stamps: np.ndarray | None, scale: float
) -> GazeTrial:
    """`stamps` is the column that the onsets are values of. Without one, they count the rows."""
    about, time = _metadata(path, "physioevents"), trial.time
    header = _header(path, "physioevents", about, ["onset"])
    events = Table.parse(file, read_text(file), header)
    onsets, rows = events.times(header.names.index("onset"), False), np.arange(len(time))
    reference = rows if stamps is None else stamps
    step = trial.period / (np.median(np.diff(reference[:100_000])) or 0.5) if len(time) > 1 else scale
    firsts = np.append(True, np.diff(reference) != 0)  # of samples that share a time
    starts = (
        np.interp(onsets, reference[firsts], time[firsts])
        + (onsets - onsets.clip(reference[0], reference[-1])) * step
    )
    if (column := header.find("message")) is not None:
        said = zip(starts.tolist(), events.text(column).to_pylist(), strict=True)
        messages = tuple((at, text) for at, text in said if text not in ("", "n/a"))
        maker = str(_metadata(path, "physio").get("Manufacturer", "n/a"))
        if re.search(r"(?i)^n/a$|eyelink|sr.?research", maker):  # converters keep the offset in front
            messages = tuple(message(*each) for each in messages)
        trial = replace(trial, messages=messages, session=messages)
    if None in (kind := header.find("trial_type"), duration := header.find("duration")):
        return trial
    kinds, lengths = events.decoded(kind or 0, label_code, int), np.nan_to_num(events.numbers(duration or 0))
    # BIDS asks for seconds, but its own example has the clock's milliseconds.
    unit = _unit(about, "duration") or unit_by_size(lengths[kinds == FIXATION], FIXATIONS) or "s"
    ends = starts + lengths * _seconds_per(path, unit)
    spans = {k: np.column_stack([starts, ends])[kinds == k] for k in (SACCADE, FIXATION, BLINK)}
    if len(spans[FIXATION]) and not ((spans[FIXATION][:, 1] > 0) & (spans[FIXATION][:, 0] < time[-1])).any():
        raise bad_gaze(
            file, "none of its fixations lies within the samples; check its onsets and its OnsetSource"
        )
    fixations = []
    for start, end in spans[FIXATION]:  # BIDS gives an event no position
        inside = slice(*np.searchsorted(time, [start - 1e-9, max(end, start + 1e-6)]))
        if np.isfinite(trial.x[inside]).any():
            fixations.append(
                [max(start, 0), end, np.nanmedian(trial.x[inside]), np.nanmedian(trial.y[inside])]
            )
    if not fixations:
        return trial
    return replace(trial, labels=labels_from_events(time, spans), fixations=np.array(fixations))


def _with_run(path: Path, trial: GazeTrial, about: Metadata) -> GazeTrial:
    """The run's start and its `*_events.tsv` as messages. StartTime is the first sample's time on their clock."""
    start = about.get("StartTime", 0)
    if isinstance(start, bool) or not (isinstance(start, int | float) and abs(start) < 1e15):
        raise bad_gaze(path, f"its StartTime is {start!r}, and not a number of seconds")
    messages, files = [(0.0 - start, RUN_START)] * ("StartTime" in about), _sidecars(path, "events", "tsv")
    names: dict[str, list[str]] = {"duration": [], "trial_type": [], "stim_file": []}
    for row in read_sheet(files[-1], {"onset": []}, names) if files and read_text(files[-1]).strip() else ():
        for text in (row["trial_type"], row["stim_file"]):
            if text in ("", "n/a") or row["onset"] == "n/a":
                continue
            at, text = row.number("onset") - start, text.rpartition("/")[2] if is_picture(text) else text
            messages.append((at, text))
            if row["duration"] not in ("", "n/a") and (seconds := row.number("duration")) > 0:
                messages.append((at + seconds, f"end of {text}"))
    said = tuple(sorted([*trial.messages, *messages], key=lambda message: message[0]))
    doubt = (
        f"its StartTime says that the gaze began {start:g} s into the run. Set audio_onset to {RUN_START} if the "
        "audio starts with the run, or to 0 if it starts with the gaze"
    )
    return replace(trial, messages=said, session=said, unknown_start=doubt * (start != 0))


def read(source: GazeInput) -> Iterator[GazeTrial]:
    path, onsets_in = source.path, "timestamp"
    about, events = _metadata(path, "physio"), _events_file(path)
    if events:
        described = _metadata(path, "physioevents")
        if not (onsets_in := str(described.get("OnsetSource", described.get("ForeignIndexColumn", "")))):
            raise bad_gaze(events, "its sidecar has no OnsetSource, so the onsets' clock is unknown")
    names = list(dict.fromkeys([*GAZE, *[onsets_in] * (onsets_in != "n/a")]))
    header, parts = _header(path, "physio", about, names), [np.zeros((len(names), 0))]
    columns = list(map(header.names.index, names))
    source.account.format = "BIDS"
    read_as = ["read as time", "read as x", "read as y", "read as the clock of the events"]
    source.account.describe(header.names, dict(zip(columns, read_as, strict=False)))
    for table in filter(len, Table.blocks(path, source.blocks(), header)):
        table.require_whole_rows(columns)
        parts.append(np.array([table.times(columns[0]), *map(table.numbers, columns[1:])]))
        require_few_samples(path, sum(part.shape[1] for part in parts))
    values = dict(zip(names, np.concatenate(parts, axis=1), strict=True))
    if not len(clock := values["timestamp"]):
        raise bad_gaze(path, "the file is empty")
    scale, x, y = _clock_scale(path, about, clock), values["x_coordinate"], values["y_coordinate"]
    x, y = mean_of_eyes([(np.where((x == -1) & (y == -1), np.nan, x), y)])
    time = (clock - clock[0]) * scale
    time = part_repeats(time) if about.get("SamplingFrequency") == 2000 else without_bursts(time)
    time, tied = share_ties(time)
    source.account.count(TIED, len(tied))
    trial = _placed(path, GazeTrial("1", time, x, y), about, source.screen)
    trial = _with_events(path, events, trial, values.get(onsets_in), scale) if events else trial
    yield _with_run(path, trial, about)
