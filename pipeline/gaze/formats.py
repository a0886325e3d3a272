"""Tells an eye tracker's format from its content, and reads the file's trials."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from pipeline.common.errors import GazecapError, TrialError
from pipeline.common.usage import used
from pipeline.gaze.plausibility import checked
from pipeline.gaze.readers import asc, bids, coded, edf, jspsych, lund, smi
from pipeline.gaze.readers.columns import Columns, built_in_layouts, find_columns
from pipeline.gaze.readers.described import read_described, resolution_in
from pipeline.gaze.recording import GazeTrial, bad_gaze
from pipeline.reading.delimited import Header, Table, headers
from pipeline.reading.userfiles import MB, enclosing_zip, read_text, text_blocks
from pipeline.reading.workbooks import is_workbook, worksheet_headers
from pipeline.settings.gaze import Detection, Screen, UnknownScreenError
from pipeline.settings.trackers import Layout

MAX_BYTES = 8192 * MB
UNKNOWN = (
    "not an export that gazecap knows, nor a table with the columns time, x, y or start, end, x, y or time, area; "
    "describe its columns under `trackers` in params.yaml"
)
Describe = Callable[[Iterable[Table], Columns], Iterator[GazeTrial]]


def read_gaze(
    path: Path,
    screen: Screen,
    detection: Detection,
    trackers: Sequence[Layout] = (),
    units: Mapping[str, str] | None = None,
) -> list[GazeTrial]:
    """`units` are a study's, for the columns of time that state none."""
    if not used(enclosing_zip(path) or path).is_file():
        raise TrialError("missing_gaze", f"{path}: no such file")
    describe = partial(read_described, path, screen, detection, units or {})
    try:
        trials = checked(
            _read(path, screen, detection, [*trackers, *built_in_layouts()], describe), path, screen
        )
    except (TrialError, UnknownScreenError):
        raise
    except GazecapError as error:
        raise TrialError("bad_gaze", str(error)) from error
    if all(trial.fault for trial in trials):
        raise TrialError("bad_gaze", trials[0].fault if trials else f"{path}: holds no trial")
    return trials


def _recognise(header: Header, layouts: list[Layout]) -> Columns | None:
    return (
        next(filter(None, (find_columns(layout, header) for layout in layouts)), None)
        if header.names[1:]
        else None
    )


def _described(found: Columns, tables: Iterator[Table], describe: Describe) -> Iterator[GazeTrial]:
    first = next(tables)
    if found.layout.area and not coded.add_columns(found, first):
        raise bad_gaze(first.path, UNKNOWN)
    return describe(chain([first], tables), found)


def _read(
    path: Path, screen: Screen, detection: Detection, layouts: list[Layout], describe: Describe
) -> Iterator[GazeTrial]:
    suffix, one_eye = path.suffix.lower(), detection.one_eye_is_enough
    if suffix == ".mat":
        return lund.read_mat(path)
    if suffix == ".edf":
        return edf.read_edf(path, one_eye)
    if suffix == ".idf":
        raise bad_gaze(path, "SMI's binary format; export it as text with the IDF Converter")
    # Any line with a time in it could head a table of areas, so that is tried last.
    kinds = [[layout for layout in layouts if bool(layout.area) == by_area] for by_area in (False, True)]
    if is_workbook(path):
        for kind in kinds:
            for header, rows in worksheet_headers(path, MAX_BYTES):
                if jspsych.has_gaze(header):
                    return jspsych.read_rows(path, header, rows)
                if found := _recognise(header, kind):
                    return _described(found, Table.of_rows(path, header, rows), describe)
        raise bad_gaze(path, UNKNOWN)
    blocks = text_blocks(path, MAX_BYTES)
    head = next(blocks, "")
    texts = chain([head], blocks)
    if asc.is_asc(head):
        return asc.read_asc(path, texts, one_eye)
    if jspsych.is_json(head):
        return jspsych.read_json(path, "".join(texts))
    for header in headers(head):
        if smi.has_events(header):
            return smi.read_events(path, read_text(path), header, one_eye)
        if jspsych.has_gaze(header):
            return jspsych.read_csv(path, header, "".join(texts))
        if found := _recognise(header, kinds[0]):
            break
    else:
        if bids.NAME.fullmatch(path.name):
            return bids.read_bids(path, texts, screen)
        implied = smi.implied_header(path, head)
        others = (
            [_recognise(implied, kinds[0])] if implied else (_recognise(h, kinds[1]) for h in headers(head))
        )
        if not (found := next(filter(None, others), None)):
            raise bad_gaze(path, UNKNOWN if head.strip() else "the file is empty")
    trials = _described(found, Table.blocks(path, texts, found.header), describe)
    if stated := re.search(r"^Recording resolution:(.*)", head[:2000], re.MULTILINE):  # above Tobii's header
        trials = (replace(trial, resolution=resolution_in(stated[1].strip("\t,; "))) for trial in trials)
    return (smi.with_preamble(trial, head) for trial in trials) if "##" in head[:8000] else trials
