"""The files that the settings name, checked before any work starts."""

import difflib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.settings.corpus import Corrections
from pipeline.settings.project import Settings

AUTHORS = "coconl/ in https://github.com/dmg-illc/didec-seq-gen"
NO_CORRECTION = re.compile(r"(?i)^(?:[.~]|readme|notes?\b|thumbs\.db|desktop\.ini)|(?:~|\.(?:bak|dvc|md))$")


def named_inputs(settings: Settings) -> Iterator[tuple[str, Path | None, str]]:
    """Each input that gazecap does not fetch: its setting, its path, and where to get it."""
    if settings.corpus == "study":
        yield (
            "study.sheet",
            None if settings.study.bundle else settings.study.sheet,
            "`gazecap init` writes an empty one",
        )
        yield "study.boxes", settings.study.box_file, "a sheet of image, label, left, top, right, bottom"
        yield "study.area_roles", settings.study.area_roles, "a sheet of label, role, words"
    elif settings.gaze == "samples":
        hint = (
            "https://didec.uvt.nl/corpus/DIDEC_only_the_eyetracking_data.zip, or set it to null to fetch that"
        )
        yield "didec.gaze_archive", settings.didec.gaze_archive, hint
    if settings.alignments == "computed":
        if settings.corpus == "didec":
            yield "didec.audio", settings.didec.audio, "https://didec.uvt.nl/pages/download.html"
        hint = "Sphinx models are at https://sourceforge.net/projects/cmusphinx/files/"
        yield "speech.model", settings.speech.model, hint
        yield "speech.dictionary", settings.speech.dictionary, hint
    if settings.coco.source == "files":
        hint = "https://cocodataset.org" if settings.coco.translator else AUTHORS
        yield from (("coco.train", path, hint) for path in settings.coco.train)
        yield from (("coco.val", path, hint) for path in settings.coco.val)
    if settings.regions.source == "bottom-up":
        hint = (
            "the authors' address for trainval_36.zip is reported dead. Without a copy, compute regions from COCO's "
            "pictures: --config preset=paper regions='{source: grid}' coco='{images: FOLDER}'"
        )
        yield "regions.bottom_up", settings.regions.bottom_up, hint
    elif settings.pretraining.regions == "images":
        yield "coco.images", settings.coco.images, "train2017 and val2017 from https://cocodataset.org"
    for name, path in settings.corrections:
        if path != getattr(Corrections(), name):  # only the usual place may be empty
            yield f"corrections.{name}", path, f"the usual place is {getattr(Corrections(), name)}"
    for name, path in settings.own_captions.items():
        yield f"own_captions.{name}", path, "a sheet with the columns image_id and caption"
    hint = "the paper's are cow-big.tar.gz, which needs no unpacking, listed at https://github.com/clips/dutchembeddings"
    yield "vectors.file", settings.vectors.file, hint
    yield "green.vectors", settings.green.vectors, "any English word2vec or fastText file"


def missing_inputs(settings: Settings, will_be_made: Callable[[Path], bool] = lambda _: False) -> list[str]:
    return [
        f"{setting}: {path} does not exist ({hint})"
        for setting, path, hint in named_inputs(settings)
        if path and not path.exists() and not will_be_made(path)
    ]


def unread_corrections(settings: Settings) -> list[str]:
    """A correction under a slightly wrong name would otherwise do nothing, in silence."""
    named, folder = dict(settings.corrections), Corrections().exclude.parent
    read = {path.resolve() for path in named.values()}

    def is_read(path: Path) -> bool:
        return any(own.is_relative_to(path.resolve()) for own in read)

    alike = [
        path
        for path in Path().glob("*/")
        if difflib.get_close_matches(path.name.lower(), [folder.name], 1, 0.9)
    ]
    stray = [path for own in alike for path in own.iterdir() if not is_read(path)]
    stray += [path for path in named["textgrids"].glob("*") if path.suffix.lower() != ".textgrid"]
    return [
        f"{path} would not be read. Name it like one of {', '.join(map(str, named.values()))}, or move it away"
        for path in sorted(stray)
        if not NO_CORRECTION.search(path.name)
    ]


def require_inputs(settings: Settings, will_be_made: Callable[[Path], bool] = lambda _: False) -> None:
    if missing := missing_inputs(settings, will_be_made):
        raise GazecapError("These inputs are missing:\n" + "\n".join(f"  {line}" for line in missing))
    if unread := unread_corrections(settings):
        raise GazecapError("\n".join(unread))
