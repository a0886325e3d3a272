"""Which files of artifacts/ and reports/ are gazecap's. Only a record can say so."""

from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.wording import count_of
from pipeline.layout import ARTIFACTS
from pipeline.records.checksums import Checksums
from pipeline.records.record import all_records

# A job that is killed before it has written its record leaves these. So does one that now has fewer outputs.
OWN_ENDINGS = (".parquet", ".safetensors", ".f16", ".json")


def _recorded() -> set[Path]:
    return {Path(name) for path, record in all_records() for name in (path, *record["outputs"])}


def recorded_entries() -> set[Path]:
    """The files and folders right under artifacts/ and reports/ that are results, or hold some."""
    return {Path(*path.parts[:2]) for path in _recorded() if path.exists()}


def damaged_entries() -> dict[Path, str]:
    """Those of the `recorded_entries` in which a file is not as its job wrote it, each with such a file."""
    checksum = Checksums()
    return {
        Path(*Path(name).parts[:2]): name
        for _, record in all_records()
        for name, recorded in record["outputs"].items()
        if checksum(name) not in (None, recorded)
    }


def is_own_artifact(name: str) -> bool:
    """Some of those are bare numbers, which nothing could tell from bare sound."""
    return Path(name).is_relative_to(ARTIFACTS) and name.endswith(OWN_ENDINGS)


def _strays() -> list[Path]:
    recorded = _recorded()
    strays = []
    for folder in recorded_entries() - recorded:
        for path in folder.rglob("*"):
            is_recorded = not recorded.isdisjoint((path, *path.parents))
            is_leftover = path.suffix in OWN_ENDINGS or path.name.startswith(".")
            if path.is_file() and not (is_recorded or is_leftover):
                strays.append(path)
    return sorted(strays)


def refuse_strays() -> None:
    """DVC stores a folder of results whole, and deletes from it whatever another commit lacks."""
    if strays := _strays():
        raise GazecapError(
            f"gazecap's own folders hold {count_of(len(strays), 'file')} that no job has made, such as {strays[0]}. "
            "DVC would take that for a result. Move it elsewhere, for example right under reports/."
        )
