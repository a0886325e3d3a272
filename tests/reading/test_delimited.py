import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.reading.delimited import Header, Table

CELL = st.sampled_from(["", " ", "1", "2.5", "é", "时间", "#", "## a", "#1", "a b", "time", "état", "x"])


def plain_rows(lines, header):
    for number, line in enumerate(lines[1:], 2):
        cells = line.split(header.separator)
        is_header = cells[0].strip() == header.names[0] and re.search("[A-Za-z]", "".join(cells[1:]))
        is_comment = line == "#" or line.startswith(("##", "# ", "#\t"))
        if line.strip(" \t;,|") and not is_header and not is_comment:
            yield number, cells


@given(
    st.lists(st.lists(CELL, min_size=1, max_size=4), max_size=12),
    st.sampled_from(";,|"),
    st.sampled_from(["time", "état"]),
    st.integers(1, 13),
    st.booleans(),
)
def test_rows_equal_a_plain_split_wherever_the_blocks_end(rows, separator, first, cut, quoted):
    header = Header(0, separator, [first, "x"])
    lines = [separator.join(cells) for cells in [header.names, *rows]]
    saved = [line.replace("a b", '"a b"') for line in lines] if quoted else lines
    blocks = ["".join(f"{line}\n" for line in saved[:cut]), "\n".join(saved[cut:])]
    tables = list(Table.blocks(Path("gaze.csv"), blocks, header))
    expected = [(line, [cell.strip() for cell in cells]) for line, cells in plain_rows(lines, header)]
    found = [(t.lines[n], [cell.strip() for cell in t.row(n)]) for t in tables for n in range(len(t))]
    assert found == expected
    for column in range(5):
        cells = [cell for table in tables for cell in table.text(column).to_pylist()]
        assert cells == [row[column] if column < len(row) else "" for _, row in expected]


@pytest.mark.parametrize("line", ["time" + "\t" * 500_000 + "1", " " * 500_000 + "1"], ids=["tabs", "spaces"])
def test_a_long_line_that_nearly_looks_empty_or_like_the_header_is_a_row(line):
    table = Table.parse(Path("gaze.tsv"), f"time\tx\n{line}\n", Header(0, "\t", ["time", "x"]))
    assert table.row(0) == line.split("\t")


@pytest.mark.parametrize(
    ("line", "cells"),
    [('2,"say ""a, b"""', ["2", 'say "a, b"']), ('2,"stray', ["2", "stray"]), ('2, "a,b"', ["2", "a,b"])],
)
def test_a_quote_ends_with_its_line(line, cells):
    text = f'time,note\n1,a\n{line}\n3,b,c\n\n4,d"\n'
    table = Table.parse(Path("gaze.csv"), text, Header(0, ",", ["time", "note"]))
    assert [table.row(n) for n in range(4)] == [["1", "a"], cells, ["3", "b", "c"], ["4", 'd"']]
    assert list(table.lines) == [2, 3, 4, 6]
