"""Finds each trial's gaze and audio in DIDEC's downloads."""

import logging
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline import tables
from pipeline.common.errors import GazecapError
from pipeline.common.usage import matching, used
from pipeline.corpus.recordings import write_shards
from pipeline.public.didec import PLACEMENT
from pipeline.public.sources import manifest, source_folder
from pipeline.reading.userfiles import enclosing_zip, read_text

log = logging.getLogger(__name__)
GAZE_NAME = re.compile(r"[^.].*_ppn0*(\d+)_.*Samples\.txt", re.IGNORECASE)
AUDIO_NAME = re.compile(r"Scan_Path_ppn0*(\d+)_(\d+)\.(?:mp3|wav|flac)", re.IGNORECASE)
STIMULUS = re.compile(r"(?:Message:\s*|[\t;,\\])(\d+)\.(?:jpe?g|png|bmp)\b", re.IGNORECASE)
# A recording of one trial, whose audio starts with its gaze.
PLAIN: dict[str, Any] = {
    **dict.fromkeys(("gaze_trial", "words_file", "image_onset", "image_offset", "audio_onset"), ""),
    **dict.fromkeys(("audio", "item", "trial_number", "speaker", "participant"), ""),
    **dict.fromkeys(("audio_start_s", "audio_end_s"), math.nan),
    **dict.fromkeys(("shared", "shares_words"), False),
    "offset_s": 0.0,
}


def _files(root: Path) -> Iterator[Path]:
    """Every file under a folder or inside a zip, and inside the zips of a folder."""
    for path in matching(root, "**/*") if root.is_dir() else [used(root)]:
        if path.suffix.lower() != ".zip":
            yield path
            continue
        try:
            with zipfile.ZipFile(used(path)) as archive:
                names = sorted(archive.namelist())
        except zipfile.BadZipFile as error:
            raise GazecapError(f"{path}: not a whole zip archive; download it again") from error
        yield from (path / name for name in names if ".." not in name.split("/") and not name.startswith("/"))


def _gaze_files(root: Path, participants: Sequence[str]) -> dict[str, str]:
    """A name gives the participant, and the content the image. Free-viewing participants are passed over."""
    found: dict[str, Path] = {}
    for path in _files(root):
        if (name := GAZE_NAME.fullmatch(path.name)) and name[1] in participants:
            try:
                text = read_text(path)
            except GazecapError as error:
                log.warning("%s", error)
                continue
            if not (image := STIMULUS.search(text, 0, 100_000)):
                log.warning("%s names no stimulus, so it belongs to no trial", path)
                continue
            other = found.setdefault(f"{name[1]}_{image[1]}", path)
            if other != path and read_text(other) != text:
                raise GazecapError(f"{other} and {path} differ, but both are image {image[1]}; keep one")
    if not found:
        raise GazecapError(f"{root}: holds no file named like `…_ppn106_008_Trial041 Samples.txt`")
    return {trial: str(path) for trial, path in found.items()}


def locate_didec(
    trials: Path,
    shard_of: dict[str, str],
    gaze_archive: Path | None,
    audio: Path | None,
    shards: list[Path],
    receipt: Path | None = None,
) -> None:
    """Finds each trial's files in `gaze_archive` (or the source behind `receipt`) and in the folder `audio`.

    It writes them to `shards`; `shard_of` gives each participant's.
    """
    if receipt:
        gaze_archive = source_folder(receipt) / next(iter(manifest()["didec-gaze"].files))
    gaze = _gaze_files(gaze_archive, list(shard_of)) if gaze_archive else {}
    names = ((AUDIO_NAME.fullmatch(path.name), path) for path in (_files(audio) if audio else []))
    sounds = {f"{name[1]}_{name[2]}": str(path) for name, path in names if name and not enclosing_zip(path)}
    if audio and not sounds:
        raise GazecapError(
            f"{audio}: holds no file named like Scan_Path_ppn106_713760.mp3; unpack the download"
        )
    corpus = tables.read_table(trials)
    recordings = corpus.assign(**PLAIN, **PLACEMENT).assign(
        participant=corpus.participant,
        audio=[sounds.get(trial, "") for trial in corpus.trial],
        gaze=[gaze.get(trial, "") for trial in corpus.trial],
    )
    write_shards(recordings, shard_of, shards)
