"""What `gazecap check` says of the gaze files' columns and rows: once for all files with the same columns."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.gaze.account import NOT_READ, VARIABLE, GazeAccount, Tally
from pipeline.gaze.choice import GazeFile
from pipeline.gaze.readers.parts import BETWEEN_TRIALS

UNUSED = "trials that no row of the sample sheet uses"
MOST_AREAS = 8  # with more columns of areas than these, they share a line
LONGEST_RUN = 8  # of columns that are read alike, such as a video's frames


@dataclass
class _File:
    """Without its samples, which would not all fit in memory. `chosen` grows while the sheet's rows are read."""

    path: str
    account: GazeAccount
    trials: list[str]
    chosen: set[str]

    def tallies(self) -> dict[str, Tally]:
        unused = [name for name in self.trials if name not in self.chosen and BETWEEN_TRIALS not in name]
        if not unused:
            return self.account.tallies
        return self.account.tallies | {UNUSED: Tally(len(unused), f"trial {unused[0]}")}


class GazeAccounts:
    def __init__(self) -> None:
        self._files: dict[str, _File] = {}

    def add(self, path: str, file: GazeFile) -> None:
        if path not in self._files:
            self._files[path] = _File(path, file.account, file.trial_names, file.chosen)

    def lines(self) -> Iterator[str]:
        layouts: dict[tuple[str, ...], list[_File]] = {}
        for file in self._files.values():
            layouts.setdefault((file.account.format, *file.account.columns), []).append(file)
        for files in layouts.values():
            paths = files[0].path if len(files) == 1 else f"{files[0].path} and {len(files) - 1} more"
            details = [*_columns(files), *_tallies(files)]
            yield f"The gaze of {paths} is read as {files[0].account.format}{':' if details else '.'}"
            yield from details


def _columns(files: list[_File]) -> Iterator[str]:
    """Columns that were read alike share a line."""
    by_meaning: dict[str, list[str]] = {}
    for name in files[0].account.columns:
        by_meaning.setdefault(_meaning(name, files), []).append(name)
    areas = [
        meaning for meaning in by_meaning if meaning.startswith("read as the area ") and ";" not in meaning
    ]
    if len(areas) > MOST_AREAS:
        by_meaning["read as areas"] = [name for meaning in areas for name in by_meaning.pop(meaning)]
    for meaning in sorted(by_meaning, key=lambda meaning: (meaning == NOT_READ, meaning == VARIABLE)):
        names = by_meaning[meaning]
        if len(names) > LONGEST_RUN and meaning.startswith("read as"):
            yield f"  {len(names)} columns, from {names[0]} to {names[-1]}: {meaning}"
        else:
            yield f"  {', '.join(names)}: {meaning}"


def _meaning(column: str, files: list[_File]) -> str:
    """That of most files, and then the exceptions."""
    paths: dict[str, list[str]] = {}
    for file in files:
        paths.setdefault(file.account.columns[column], []).append(file.path)
    usual, *others = sorted(paths, key=lambda meaning: -len(paths[meaning]))
    exceptions = []
    for meaning in others:
        more = f" and {len(paths[meaning]) - 1} more" if len(paths[meaning]) > 1 else ""
        exceptions.append(f"in {paths[meaning][0]}{more}, {meaning}")
    return "; ".join([usual, *exceptions])


def _tallies(files: list[_File]) -> Iterator[str]:
    total = GazeAccount()
    for file in files:
        for reason, tally in file.tallies().items():
            total.count(reason, tally.count, f"{file.path}, {tally.first}" if tally.first else file.path)
    for reason, tally in total.tallies.items():
        yield f"  {reason}: {tally.count:,}, first in {tally.first}"
