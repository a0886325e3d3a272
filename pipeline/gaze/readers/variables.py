"""A table's further columns that say something of a whole trial, such as its condition."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.gaze.account import GazeAccount, distinct_name
from pipeline.reading.delimited import Header, Table

MOST = 0.9  # of a trial's rows have its value


class Variables:
    """Keeps only the rows at which a column changes, and gives up a column that changes far more often than the trial."""

    def __init__(self, header: Header, pattern: str, taken: set[int]) -> None:
        self._names = header.names
        self.carried: set[int] = set()  # the columns that `by_trial` found to be variables
        self._runs: dict[int, list[tuple[np.ndarray, pa.Array]]] = {
            column: []
            for column, name in enumerate(header.names)
            if pattern and name and column not in taken and re.fullmatch(pattern, name, re.IGNORECASE)
        }

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, rows: Table, trials: int) -> None:
        """`rows` are the next block's, which has about so many `trials`."""
        for column in list(self._runs):
            cells = rows.text(column)
            changes = np.flatnonzero(np.append(True, pc.not_equal(cells[1:], cells[:-1]).to_numpy(False)))
            if len(changes) > 3 * trials + 2:
                del self._runs[column]
            else:
                self._runs[column].append((rows.lines[changes], cells.take(changes)))

    def by_trial(
        self, lines: Sequence[np.ndarray], account: GazeAccount, areas: Collection[int]
    ) -> list[dict[str, str]]:
        """For the trials with these `lines`. Empty cells do not count, so a value may stand in the first row alone.

        The columns of `areas` are meant to change, so that is not counted.
        """
        found: list[dict[str, str]] = [{} for _ in lines]
        if not self._runs:
            return found
        every, firsts = np.concatenate(lines), np.cumsum([0, *map(len, lines[:-1])])
        for column, runs in self._runs.items():
            cells = pa.concat_arrays([cells for _, cells in runs])
            encoded = pc.if_else(pc.equal(cells, ""), None, cells).dictionary_encode()
            values, codes = encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()
            codes = codes[np.searchsorted(np.concatenate([own for own, _ in runs]), every, "right") - 1]
            high = np.maximum.reduceat(codes, firsts)
            is_steady = np.minimum.reduceat(np.where(codes < 0, len(values), codes), firsts) >= high
            strays = []
            for number in np.flatnonzero(~is_steady).tolist():  # but for a stray cell
                own = codes[firsts[number] :][: len(lines[number])]
                counts = np.bincount(own[own >= 0])
                is_steady[number], high[number] = counts.max() >= MOST * counts.sum(), counts.argmax()
                if is_steady[number]:
                    strays += lines[number][(own >= 0) & (own != high[number])].tolist()
            if is_steady.mean() < 0.5:
                continue
            name = distinct_name(self._names, column)
            self.carried.add(column)
            for number in np.flatnonzero(is_steady & (high >= 0)).tolist():
                found[number][name] = values[high[number]]
            if column in areas:
                continue
            account.count_lines(
                f"cells of {name} unlike the rest of their trial (left out)", np.array(strays)
            )
            account.count_lines(f"trials in which {name} changes (left empty)", every[firsts[~is_steady]])
        return found
