"""The Parquet tables in which the stages meet. Ids are strings, and units end the column names."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FORMAT_VERSION = 1
NOTE_PREFIX = "gazecap."  # of our keys in a file's metadata

TEXT = pa.string()
INT = pa.int64()
REAL = pa.float64()
BYTES = pa.binary()
TEXTS = pa.list_(TEXT)
REALS = pa.list_(REAL)
VECTOR = pa.list_(pa.float32())


def schema(name: str, /, **columns: pa.DataType) -> pa.Schema:
    """A table's layout. Its name and the format's version go into each file that is written with it."""
    metadata = {f"{NOTE_PREFIX}table": name, f"{NOTE_PREFIX}format": str(FORMAT_VERSION)}
    return pa.schema(columns, metadata=metadata)


TRIALS = schema("trials", trial=TEXT, participant=TEXT, image=TEXT, split=TEXT, transcript=TEXT, words=TEXTS)
# What else the sample sheet says of a trial. `variables` is a JSON object of its other columns.
SHEET_INFO = schema("sheet_info", trial=TEXT, draft=pa.bool_(), variables=TEXT)
# `content` is the image file, or null if there is none. It is shown on the screen at (left, top), in the size `shown_*`.
IMAGES = schema(
    "images",
    image=TEXT,
    coco_id=TEXT,
    width_px=INT,
    height_px=INT,
    left_px=REAL,
    top_px=REAL,
    shown_width_px=REAL,
    shown_height_px=REAL,
    sha256=TEXT,
    content=BYTES,
)
# A null `shape` is a rectangle. A polygon's `points` are x, y, x, y…, with two NaNs between its pieces.
# A box belongs to its `trial`, or without one to every trial of its image. Gaze up to `padding_px` outside it
# may count for it too, and null is none.
# Boxes and fixations are in screen pixels from the shown image's top left corner.
BOXES = schema(
    "boxes",
    image=TEXT,
    object=TEXT,
    label=TEXT,
    left_px=REAL,
    top_px=REAL,
    right_px=REAL,
    bottom_px=REAL,
    shape=TEXT,
    points=REALS,
    role=TEXT,
    names=TEXTS,
    trial=TEXT,
    padding_px=REAL,
)
EXCLUSIONS = schema(
    "exclusions", trial=TEXT, participant=TEXT, image=TEXT, stage=TEXT, reason=TEXT, detail=TEXT
)
# A trial's raw files, and what the sample sheet says of their clocks. `shared` audio is a stimulus that several
# participants hear. `words` is null for audio without a transcript, and empty for a transcript without words.
RECORDINGS = schema(
    "recordings",
    trial=TEXT,
    participant=TEXT,
    image=TEXT,
    words=TEXTS,
    audio=TEXT,
    gaze=TEXT,
    gaze_trial=TEXT,
    offset_s=REAL,
    words_file=TEXT,
    image_onset=TEXT,
    image_offset=TEXT,
    audio_onset=TEXT,
    audio_start_s=REAL,
    audio_end_s=REAL,
    left_px=REAL,
    top_px=REAL,
    shown_width_px=REAL,
    shown_height_px=REAL,
    item=TEXT,
    trial_number=TEXT,
    speaker=TEXT,
    shared=pa.bool_(),
    shares_words=pa.bool_(),
)
# The accepted names of each trial that is scored. A name may have several words, with spaces between them.
# responses/expected.py explains the other columns.
EXPECTED = schema("expected", trial=TEXT, names=TEXTS, recording=TEXT, transcript=TEXT)
# responses/listener.py and speech/answers.py explain these two.
HEARD = schema("heard", trial=TEXT, words=TEXTS, name=TEXT, chance=REAL, doubt=TEXT, start_s=REAL, end_s=REAL)
SAID = schema("said", trial=TEXT, words=TEXTS, onset_s=REAL, start_s=REAL, end_s=REAL, is_guess=pa.bool_())
# A row for each recorded trial; aligned/answers.py explains the columns.
RESPONSES = schema(
    "responses",
    trial=TEXT,
    participant=TEXT,
    image=TEXT,
    expected=TEXTS,
    words=TEXTS,
    response=TEXT,
    answered=pa.bool_(),
    hesitated=pa.bool_(),
    to_check=pa.bool_(),
    why=TEXT,
    scored_by=TEXT,
    onset_s=REAL,
)
SHIFTS = schema("shifts", trial=TEXT, shift_s=REAL, shift_x_px=REAL, shift_y_px=REAL)
_CLOCKS = dict.fromkeys(("offset_s", "image_onset_s", "image_offset_s", "audio_start_s", "audio_end_s"), REAL)
# On the audio's clock: the first gaze sample, the picture, and the trial's part of the audio. `pictures` are
# those that the gaze file names for the trial, and `variables` is a JSON object of its TRIAL_VARs. `layers` is a
# JSON list of the pictures that it says were drawn, each as [file, anchor, x, y, width, height].
# The gaze is that of `source`, a file's trial, between two times on the file's clock. The file calls its participant
# `source_participant`. `coded` gaze came by area, and has no true positions.
TIMING = schema(
    "timing",
    trial=TEXT,
    **_CLOCKS,
    pictures=TEXTS,
    variables=TEXT,
    flags=TEXTS,
    layers=TEXT,
    track_loss=REAL,
    source=TEXT,
    source_participant=TEXT,
    source_from_s=REAL,
    source_to_s=REAL,
    coded=pa.bool_(),
)
# For each trial that is kept: those times, all its quality flags, and the variables of the sheet and the gaze file.
# The speech's bounds are those of its real words, without the fillers. They are null where that word has no time.
TRIAL_INFO = schema(
    "trial_info",
    trial=TEXT,
    **_CLOCKS,
    flags=TEXTS,
    variables=TEXT,
    speech_onset_s=REAL,
    speech_offset_s=REAL,
    layers=TEXT,
    track_loss=REAL,
)
# All of a trial's gaze from `start_s` to `end_s`, while its picture is shown: on the picture or beside it. A
# fixation that is not to count for any area has no position. `sample_*` are the tracked samples, and `lost_*` the gaps.
TRACKS = schema(
    "tracks",
    trial=TEXT,
    start_s=REAL,
    end_s=REAL,
    noisy=pa.bool_(),
    has_samples=pa.bool_(),
    fixation_start_s=REALS,
    fixation_end_s=REALS,
    fixation_x_px=REALS,
    fixation_y_px=REALS,
    sample_start_s=REALS,
    sample_end_s=REALS,
    sample_x_px=REALS,
    sample_y_px=REALS,
    lost_start_s=REALS,
    lost_end_s=REALS,
    message_s=REALS,
    message=TEXTS,
)
LEXICON = schema("lexicon", word=TEXT, ipa=TEXT, phones=TEXT, origin=TEXT, problem=TEXT)
# Times are on the audio's clock, and `position` counts a trial's words from 0.
WORDS = schema("words", trial=TEXT, position=INT, word=TEXT, start_s=REAL, end_s=REAL)
# `origin` is imported, computed or corrected. Only computed alignments have a `score`, `audio_s` (where the
# trial's audio ends), `other_speech_s` (speech before the transcript's words) and `on_silence` (some word is).
ALIGNMENT_QUALITY = schema(
    "alignment_quality",
    trial=TEXT,
    origin=TEXT,
    score=REAL,
    longest_word_s=REAL,
    audio_s=REAL,
    flags=TEXTS,
    other_speech_s=REAL,
    on_silence=pa.bool_(),
)
# One row a fixation. The paper calls a fixation a "fixation window", and the table has its name from that.
WINDOWS = schema("windows", trial=TEXT, start_s=REAL, end_s=REAL, duration_s=REAL, x_px=REAL, y_px=REAL)
# Counts of samples: `samples` is the sum of the six columns after it.
GAZE_QUALITY = schema(
    "gaze_quality",
    trial=TEXT,
    samples=INT,
    kept=INT,
    blink=INT,
    saccade=INT,
    off_image=INT,
    lost=INT,
    unlabelled=INT,
    windows=INT,
    windows_dropped=INT,
)
# One row a fixation, in order. `position` and `word` are null after the last word's onset. Object-level
# gaze has no times or coordinates. `objects` and `labels` are those of the boxes that hold the fixation.
WORD_GAZE = schema(
    "word_gaze",
    trial=TEXT,
    participant=TEXT,
    image=TEXT,
    fixation=INT,
    position=INT,
    word=TEXT,
    start_s=REAL,
    end_s=REAL,
    duration_s=REAL,
    x_px=REAL,
    y_px=REAL,
    objects=TEXTS,
    labels=TEXTS,
)
# `cells` is a raster over the whole image: height × width bytes, row by row, where 255 stands for 1.
MAPS = schema("maps", image=TEXT, map=TEXT, height=INT, width=INT, cells=BYTES)
# A word without fixations has no row here: its map is all zero.
WORD_MAPS = schema("word_maps", trial=TEXT, position=INT, image=TEXT, map=TEXT)
# `map` is the aggregated map, and `unmasked` the map that is 1 everywhere.
IMAGE_MAPS = schema("image_maps", image=TEXT, map=TEXT, unmasked=TEXT)
# `key` is a map's name (or "black") for masked images, and an image for regions, which lie end to end.
FEATURES = schema("features", key=TEXT, vector=pa.list_(pa.float16()))
# Where each of an image's regions lies, in shares of the image's width and height, and the detector's confidence.
REGION_BOXES = schema(
    "region_boxes", image=TEXT, region=INT, left=REAL, top=REAL, right=REAL, bottom=REAL, score=REAL
)
# The keys of the rows of a memory-mapped array, in order.
ARRAY_INDEX = schema("array_index", key=TEXT)
# `status` is kept, empty, duplicate or untranslated.
CAPTIONS = schema("captions", image=TEXT, split=TEXT, caption=TEXT, words=TEXTS, status=TEXT)
SPLITS = schema("splits", image=TEXT, split=TEXT)
VOCABULARY = schema("vocabulary", word=TEXT, count=INT)
# The words of a vocabulary that are not content words.
FUNCTION_WORDS = schema("function_words", word=TEXT)
VECTORS = schema("vectors", word=TEXT, vector=VECTOR)
# One row for each test trial, model, seed and selection metric. BLEU is kept as counts, which add up.
SCORES = schema(
    "scores",
    model=TEXT,
    selected_by=TEXT,
    seed=INT,
    fold=TEXT,
    trial=TEXT,
    image=TEXT,
    caption=TEXT,
    ssd=REAL,
    cider=REAL,
    green=REAL,
    rouge_l=REAL,
    bleu_counts=pa.list_(INT),
)
HYPOTHESES = schema("hypotheses", model=TEXT, seed=INT, selected_by=TEXT, trial=TEXT, caption=TEXT)
CURVES = schema(
    "curves",
    model=TEXT,
    seed=INT,
    fold=TEXT,
    epoch=INT,
    loss=REAL,
    val_ssd=REAL,
    val_cider=REAL,
    val_bits=REAL,
)
# One row for each held-out trial and run. `bits` is the mean over its `content_words`, and null if it has none.
HELD_OUT = schema(
    "held_out",
    model=TEXT,
    fold=TEXT,
    trial=TEXT,
    image=TEXT,
    caption=TEXT,
    content_words=INT,
    bits=REAL,
    own_cider=REAL,
    cider=REAL,
    ssd=REAL,
    spoken_words=INT,
)

Element = TypeVar("Element")
# A dataclass has a field for each column that is not null.
Row: TypeAlias = "Mapping[str, object] | DataclassInstance"
Rows: TypeAlias = pd.DataFrame | pa.Table | Mapping[str, Any] | Sequence[Row]


def to_arrow(rows: Rows, layout: pa.Schema) -> pa.Table:
    if isinstance(rows, pd.DataFrame):
        # An empty frame may lack the columns, or their types.
        rows = pa.Table.from_pandas(rows, schema=layout, preserve_index=False) if len(rows) else []
    if isinstance(rows, pa.Table):
        return rows.select(layout.names).cast(layout).replace_schema_metadata(layout.metadata)
    if isinstance(rows, Mapping):
        return pa.Table.from_pydict(dict(rows), schema=layout)
    return pa.Table.from_pylist([_by_column(row) for row in rows], schema=layout)


def _by_column(row: Row) -> Mapping[str, object]:
    if isinstance(row, Mapping):
        return row
    return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}


def write_table(path: Path, rows: Rows, layout: pa.Schema, **notes: str) -> None:
    """Write atomically. `notes` go into the file's metadata, where `read_notes` finds them."""
    write_batches(path, [rows], layout, **notes)


def chunks(elements: Iterable[Element], size: int) -> Iterator[list[Element]]:
    iterator = iter(elements)
    while chunk := list(islice(iterator, size)):
        yield chunk


def write_batches(path: Path, batches: Iterable[Rows], layout: pa.Schema, **notes: str) -> None:
    """Write a table too large to hold, each batch as its own row group."""
    metadata = dict(layout.metadata)
    for key, note in notes.items():
        metadata[f"{NOTE_PREFIX}{key}".encode()] = note
    layout = layout.with_metadata(metadata)
    text_columns = [field.name for field in layout if field.type == TEXT]
    options = {"compression": "zstd", "use_dictionary": text_columns, "write_statistics": text_columns}
    with atomic(path) as partial, pq.ParquetWriter(partial, layout, **options) as writer:
        for rows in batches:
            writer.write_table(to_arrow(rows, layout))


def _notes_in(layout: pa.Schema) -> dict[str, str]:
    metadata = layout.metadata or {}
    return {key.decode().removeprefix(NOTE_PREFIX): note.decode() for key, note in metadata.items()}


def open_table(path: Path) -> pq.ParquetFile:
    """Opens any Parquet file, also one that a user's rule has written, unless a newer gazecap wrote it."""
    try:
        file = pq.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        cause = "is not a whole Parquet file" if path.exists() else "does not exist"
        raise GazecapError(f"{path} {cause}; build it with `snakemake -j8 {path}`") from error
    version = (file.schema_arrow.metadata or {}).get(f"{NOTE_PREFIX}format".encode())
    if version is not None and version.decode() != str(FORMAT_VERSION):
        raise GazecapError(f"{path} has format {version.decode()}, which needs a newer gazecap")
    return file


def read_table(path: Path, columns: Sequence[str] | None = None) -> pd.DataFrame:
    return open_table(path).read(columns=columns).to_pandas()


def read_tables(paths: Sequence[Path], layout: pa.Schema) -> pd.DataFrame:
    """Shards of one table, one after the other. Each must have been written with this `layout`."""
    shards = [layout.empty_table()]
    for path in paths:
        file = open_table(path)
        _require_layout(path, file.schema_arrow, layout)
        shards.append(file.read())
    return pa.concat_tables(shards).to_pandas()


def _require_layout(path: Path, stored: pa.Schema, layout: pa.Schema) -> None:
    """Without this, a rule whose files are swapped would give a table of empty cells, and no error."""
    wanted_name = _notes_in(layout)["table"]
    stored_name = _notes_in(stored).get("table")
    remedy = f"build it again with `snakemake -j8 {path}`"
    if stored_name is None:
        raise GazecapError(
            f"{path} should be the table {wanted_name}, but gazecap did not write it; {remedy}"
        )
    if stored_name != wanted_name:
        raise GazecapError(
            f"{path} should be the table {wanted_name}, but is the table {stored_name}; "
            "check the files in the rules that make and read it"
        )
    if not stored.equals(layout):
        raise GazecapError(f"{path} does not have today's columns of the table {wanted_name}; {remedy}")


def read_notes(path: Path) -> dict[str, str]:
    return _notes_in(open_table(path).schema_arrow)


def joined_notes(paths: Iterable[Path], key: str) -> str:
    """The distinct values of one note of several tables."""
    notes = [read_notes(path).get(key, "unknown") for path in paths]
    return ", ".join(dict.fromkeys(notes))
