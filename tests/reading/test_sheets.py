from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic
from pipeline.corpus.corrections import read_shifts
from pipeline.reading.encodings import expect_text
from pipeline.reading.sheets import read_sheet
from pipeline.reading.userfiles import MB, read_text, text_blocks
from pipeline.writing.exports import write_csv

COLUMNS = {"id": [], "free_text": []}
EXPECTED = [{"id": "007", "free_text": "café, zó"}, {"id": "NA", "free_text": "b"}]


def cells(path):
    return [row.cells for row in read_sheet(path, COLUMNS)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'id,free_text\n007,"café, zó"\nNA,b\n',
        "ID;Free Text\r\n007;café, zó\r\n;\r\nNA;b",
        'sep=,\rMy study, 2020\r\r"id", "free-text",\r="007", "café, zó" ,\rNA,b,\r',
        "other\tfree_text\tid\nx\tcafé, zó\t007\nother\tfree_text\tid\n\tb\tNA\n",
    ],
)
def test_files_as_people_save_them(text, encoding):
    (path := Path("sheet.csv")).write_bytes(text.encode(encoding))
    assert cells(path) == EXPECTED


def test_a_workbook_keeps_the_ids_that_it_shows():
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["id", "free_text"], [7, "café, zó"], ["NA", "b"]):
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save("sheet.xlsx")
    assert cells(Path("sheet.xlsx")) == EXPECTED


def test_quotes_in_plain_tsv_are_text():
    (path := Path("sheet.tsv")).write_text('id\tfree_text\n1\t"stop\n2\ta sign"\n')
    assert [row["free_text"] for row in cells(path)] == ['"stop', 'a sign"']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,free_text\n1,a, b\n", "line 2: 3 cells under 2 columns"),
        ('id,free_text\n1,"a\n2,b\n', "line 2: a quote"),
        ("id,txt\n1,a\n", "found none for free_text"),
        ("id,free_text,ID\n1,a,2\n", "two columns"),
    ],
)
def test_ambiguity_is_refused_with_its_place(text, message):
    (path := Path("sheet.csv")).write_text(text)
    with pytest.raises(GazecapError, match=message):
        cells(path)


def test_our_csv_holds_no_formula_and_reads_back():
    texts = ["=1+1", "+a", "-b", "@c", "d"]
    write_csv(path := Path("out.csv"), pd.DataFrame({"id": -1.5, "free_text": texts}))
    assert path.read_text().splitlines()[1:3] == ["-1.5,'=1+1", "-1.5,'+a"]
    assert [row["free_text"] for row in cells(path)] == texts


def test_a_gzip_bomb_is_refused():
    import gzip

    (path := Path("big.gz")).write_bytes(gzip.compress(b"a" * (2 << 20)))
    with pytest.raises(GazecapError, match="limit of 1 MB"):
        read_text(path, 1 << 20)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match=r"table\.csv"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_accent_past_a_plain_start_is_read_as_utf8(tmp_path):
    path = tmp_path / "long.txt"
    path.write_bytes(b"1000\t512.0\t384.0\n" * 600_000 + "MSG 1000 café.png\n".encode())
    assert "".join(text_blocks(path, 100 * MB)).endswith("café.png\n")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "widzę żółtą łódź i dziewczynkę, która czyta książkę"),
        ("cp1251", "я вижу собаку и мяч"),
        ("cp1254", "Ayşe ışığı açtı ve bir çocuk ağaçta kuş görüyor"),
        ("cp1252", "el niño está aquí"),
        ("cp1252", "un garçon à côté de l’élève"),
    ],
)
def test_a_sheet_in_an_older_encoding(encoding, text, caplog):
    (path := Path("sheet.csv")).write_bytes(("id;free_text\n" + f"p01;{text}\n" * 3).encode(encoding))
    assert cells(path)[0]["free_text"] == text and "save it as UTF-8" in caplog.text


@pytest.mark.parametrize("name", ["shift_x_pix", "shift", "dy", "Offset"])
def test_a_misnamed_correction_is_refused_and_a_note_is_not(name):
    (path := Path("gaze.csv")).write_text("trial,participant,shift (ms),note\np_a,,250,late\n,p,-50,\n")
    assert read_shifts(path, {"p_a": "p"}).of("p_a", "p") == (0.2, 0, 0)
    path.write_text(f"trial,shift_s,{name}\np_a,1,2\n")
    with pytest.raises(GazecapError, match=f"{name!r} would be ignored"):
        read_shifts(path, {"p_a": "p"})


@pytest.mark.parametrize(
    ("language", "stated", "encoding", "word"),
    [
        ("en", None, "cp1252", "niño"),
        ("nl", None, "cp1252", "één"),
        ("pt-br", None, "cp1252", "maçã"),
        ("pl", None, "cp1250", "koń"),
        ("tr", None, "cp1254", "kuş"),
        ("en", "cp1251", "cp1251", "кот"),
        ("en", "mac-roman", "mac-roman", "niño"),
        ("en", "cp1251", "utf-8", "niño"),
        ("pl", None, "utf-16", "niño"),
    ],
)
def test_a_lone_word_is_read_by_what_the_project_knows(language, stated, encoding, word):
    expect_text(language, stated)
    (path := Path("sheet.csv")).write_bytes(f"id;free_text\np01;{word}\n".encode(encoding))
    assert cells(path)[0]["free_text"] == word
