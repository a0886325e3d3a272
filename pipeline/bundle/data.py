"""The bundle's data as CSV, and back into the tables that the analysis reads. Every number comes back as it was."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from pipeline import tables
from pipeline.analysis.zeros import message_time
from pipeline.common.errors import GazecapError
from pipeline.common.usage import used
from pipeline.gaze.tracks import COLUMNS
from pipeline.layout import ARTIFACTS, BUNDLED
from pipeline.reading.delimited import free_text_rows, headers
from pipeline.reading.sheets import clean_cell
from pipeline.reading.userfiles import read_text
from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.corpus import Corrections
from pipeline.tables import REAL, TEXT
from pipeline.writing.exports import defused

# Each file, the project's table that it is a part of, and that table's layout.
PLAIN = {
    "trials.csv": ("aligned/trials", tables.TRIALS),
    "trial_times.csv": ("aligned/trial_info", tables.TRIAL_INFO),
    "words.csv": ("aligned/words", tables.WORDS),
    "word_gaze.csv": ("aligned/word_gaze", tables.WORD_GAZE),
    "areas.csv": ("aligned/shown_boxes", tables.BOXES),
    "pictures.csv": ("corpus/images", tables.IMAGES),
    "exclusions.csv": ("aligned/exclusions", tables.EXCLUSIONS),
    "alignment_quality.csv": ("aligned/alignment_quality", tables.ALIGNMENT_QUALITY),
    "gaze_quality.csv": ("aligned/gaze_quality", tables.GAZE_QUALITY),
}
GAZE = pa.schema({"trial": TEXT, "kind": TEXT, **dict.fromkeys(COLUMNS, REAL)})
KINDS = {"fixation": COLUMNS, "sample": COLUMNS, "lost": COLUMNS[:2]}
PATH = re.compile(
    r"""(?:^|[^\w/.-]|file:/*)  # where a path may start
    (?: [A-Za-z]:[\\/] | \\\\\w | (?<!:)//\w | ~\w*/  # a drive, a server or a home folder
      | /[^/\s][^/]{2,}/\w | /(?:[\w.][^/]*/){2}[\w.]  # folders, which may have spaces; but /ba/ and /b/-/p/ are sounds
    )""",
    re.VERBOSE,
)
OPTIONAL = {"padding_px"}  # a bundle without this column has no padding


@cache
def descriptions() -> dict[str, Any]:
    path = Path(__file__).with_name("columns.yaml")
    return parse_yaml(path.read_text(encoding="utf-8"), path)


def refuse_paths(texts: Sequence[str | None], place: str) -> None:
    if found := next((text for text in set(texts) if text and PATH.search(text)), None):
        raise GazecapError(f"{place} holds a path ({found[:80]}), which must not go into a bundle")


def _write(path: Path, table: pa.Table) -> None:
    """A list becomes JSON. Text has quotes, so an empty text differs from a missing one."""
    refuse_paths(table.column_names, f"A column's name in {path.name}")
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_list(column.type):
            texts = [
                None if own is None else json.dumps(own, ensure_ascii=False) for own in column.to_pylist()
            ]
            column = pa.array(texts, TEXT)
        if column.type == TEXT:
            refuse_paths(column.to_pylist(), f"The column {name} of {path.name}")
            column = pa.array(map(defused, column.to_pylist()), TEXT)
        columns.append(column)
    csv.write_csv(pa.table(columns, list(map(defused, table.column_names))), path)


def _as_typed(text: str | None) -> str | None:
    return text[1:] if text and text[0] == "'" and defused(text[1:]) == text else text


def _read(name: str, layout: pa.Schema) -> pd.DataFrame:
    """The columns of the layout that a bundle does not have are empty."""
    types = {field.name: TEXT if pa.types.is_list(field.type) else field.type for field in layout}
    nulls = {"null_values": [""], "strings_can_be_null": True, "quoted_strings_can_be_null": False}
    parsing = csv.ParseOptions(newlines_in_values=True)
    try:
        with csv.open_csv(used(BUNDLED / name), None, parsing) as reader:
            absent = OPTIONAL.difference(reader.schema.names)
        columns = [column for column in descriptions()["tables"][name] if column not in absent]
        wanted = csv.ConvertOptions(column_types=types, include_columns=columns, **nulls)
        table = csv.read_csv(BUNDLED / name, None, parsing, wanted)
        rows = table.to_pandas()
        for field in (field for field in layout if field.name in rows and types[field.name] == TEXT):
            texts = rows[field.name].astype("category").map(_as_typed, na_action="ignore").astype(object)
            texts = texts if field.type == TEXT else texts.map(json.loads, na_action="ignore")
            rows[field.name] = texts.astype(object).where(texts.notna(), None)
    except (pa.ArrowException, ValueError, OSError) as error:
        raise GazecapError(f"{BUNDLED / name}: not as `gazecap bundle` wrote it ({error})") from error
    return rows.assign(**{name: None for name in layout.names if name not in rows})


def _gaze_rows(tracks: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for track in tracks.to_dict("records"):
        for kind, columns in KINDS.items():
            rows = pd.DataFrame({name: track[f"{kind}_{name}"] for name in columns}).reindex(columns=COLUMNS)
            yield rows.assign(trial=defused(track["trial"]), kind=kind)


def pack(folder: Path, variables: pd.DataFrame, messages: list[str], absent: Collection[str]) -> None:
    """From this project's tables to the `folder`, with only these `variables` by trial and these `messages`.

    Nothing of the `absent` trials goes in.
    """
    folder.mkdir()
    allowed, light = descriptions()["tables"], []
    usable = tables.read_table(ARTIFACTS / "aligned/trials.parquet", ["trial"]).trial
    usable = usable[~usable.isin(absent)]
    for name, (source, _) in PLAIN.items():
        table = tables.open_table(ARTIFACTS / f"{source}.parquet").read(columns=list(allowed[name]))
        if "trial" in allowed[name]:
            owners = table["trial"].to_pandas().fillna("")
            is_kept = ~owners.isin(absent) if name == "exclusions.csv" else owners.isin([*usable, ""])
            table = table.filter(pa.array(is_kept, pa.bool_()))
        _write(folder / name, table)
    texts = [pa.array(own, TEXT) for own in (variables.index, *variables.to_numpy().T)]
    _write(folder / "variables.csv", pa.table(texts, ["trial", *variables]))
    with pa.output_stream(folder / "gaze.csv.gz") as stream, csv.CSVWriter(stream, GAZE) as writer:
        for path in sorted(ARTIFACTS.glob("corpus/tracks/*.parquet")):
            for batch in tables.open_table(path).iter_batches(batch_size=32):
                if len(tracks := batch.to_pandas().loc[lambda rows: rows.trial.isin(usable)]):
                    writer.write(tables.to_arrow(pd.concat(_gaze_rows(tracks)), GAZE))
                    light += tracks[list(allowed["tracks.csv"])].to_dict("records")
    for track in light:
        said = list(zip(track["message_s"], track["message"], strict=True))
        times = pd.Series({text: message_time(said, text, track["trial"]) for text in messages}, dtype=float)
        track.update(message=list(times.dropna().index), message_s=list(times.dropna()))
    _write(folder / "tracks.csv", tables.to_arrow(light, tables.TRACKS).select(list(allowed["tracks.csv"])))


def _tracks() -> Iterator[dict[str, Any]]:
    gaze, nothing = _read("gaze.csv.gz", GAZE), np.zeros(0, int)
    rows_of, values = (
        gaze.groupby(["trial", "kind"]).indices,
        {name: gaze[name].to_numpy(float) for name in COLUMNS},
    )
    for track in _read("tracks.csv", tables.TRACKS).to_dict("records"):
        for kind, columns in KINDS.items():
            own = rows_of.get((track["trial"], kind), nothing)
            track |= {f"{kind}_{name}": values[name][own] for name in columns}
        yield track


def _variables(trials: Collection[str]) -> dict[str, str]:
    """Each trial's, as JSON. People add their own columns to this file, so it may be saved in any way."""
    path = BUNDLED / "variables.csv"
    text = read_text(path)
    header = next((each for each in headers(text) if each.names[0].casefold() == "trial"), None)
    if not header:
        raise GazecapError(f"{path}: no header row starts with the column trial")
    # By place and not by name, since one of the user's columns may be called trial too.
    names = list(map(clean_cell, header.names[1:]))
    variables: dict[str, str] = {}
    for line, cells in free_text_rows(path, text, header):
        trial, *values = [*map(clean_cell, cells), *[""] * (len(header.names) - len(cells))]
        if any(values[len(names) :]):
            raise GazecapError(
                f"{path}, line {line}: more cells than the header has; put quotes around a comma"
            )
        if trial in variables:
            raise GazecapError(f"{path}, line {line}: the trial {trial} has a row already")
        if trial:
            variables[trial] = json.dumps(
                {name: value for name, value in zip(names, values, strict=False) if name}
            )
    if lacking := sorted(set(trials) - variables.keys()):
        raise GazecapError(
            f"{path}: the trial {lacking[0]} has no row; a spreadsheet may have changed its id"
        )
    return variables


def unpack(corrections: Corrections, plain: list[Path], sheet_info: Path, tracks: Path) -> None:
    """From the bundle's files to the `plain` tables, which are in the order of `PLAIN`, and the `tracks`.

    `sheet_info` gets the variables of the excluded trials too.
    """
    for name, path in corrections:
        if name != "checked" and used(path).exists():
            raise GazecapError(
                f"{path}: a bundle's data are final. Remove it, and leave out trials by analysis.drop_if"
            )
    found = {name: _read(name, layout) for name, (_, layout) in PLAIN.items()}
    variables = _variables(found["trials.csv"].trial)
    said, trials = found["words.csv"].groupby("trial").word.agg(list), found["trials.csv"]
    trials["words"] = [said.get(trial, []) for trial in trials.trial]
    trials["transcript"] = trials.words.map(" ".join)
    found["trial_times.csv"]["variables"] = found["trial_times.csv"].trial.map(variables)
    found["pictures.csv"]["sha256"] = found["pictures.csv"].image
    found["exclusions.csv"]["detail"] = "a bundle does not have the details"
    for path, (name, (_, layout)) in zip(plain, PLAIN.items(), strict=True):
        tables.write_table(path, found[name], layout)
    facts = [{"trial": trial, "draft": False, "variables": own} for trial, own in variables.items()]
    tables.write_table(sheet_info, facts, tables.SHEET_INFO)
    tables.write_batches(tracks, tables.chunks(_tracks(), 32), tables.TRACKS)
