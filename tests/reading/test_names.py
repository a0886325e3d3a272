from itertools import product
from pathlib import Path

import openpyxl
import pytest

from pipeline.common.errors import GazecapError
from pipeline.reading.delimited import Header
from pipeline.reading.names import bare_form, find_name, is_one_slip
from pipeline.reading.sheets import find_columns, read_sheet


@pytest.mark.parametrize(
    ("name", "known", "meant"),
    [
        ("dwell_CS+", ["dwell_cs+", "dwell_cs-"], "dwell_cs+"),
        ("dwell CS-", ["dwell_cs+", "dwell_cs-"], "dwell_cs-"),
        ("dwell_CS+", ["dwell_cs-"], None),
        ("soa_-100", ["soa_100"], None),
        ("errors (%)", ["errors", "errors (%)"], "errors (%)"),
        ("Errors", ["errors", "errors (%)"], "errors"),
        ("word_length", ["Word-Length"], "Word-Length"),
        ("gaze_x", ["Gaze - X"], "Gaze - X"),
        ("a", ["A", "a"], "a"),
    ],
)
def test_a_name_means_its_own_and_else_the_only_one_that_fits(name, known, meant):
    assert find_name(name, known, "here") == find_name(name, known[::-1], "here") == meant


def test_a_name_that_two_fit_is_refused():
    with pytest.raises(GazecapError, match=r"here: rt_ms could mean 'RT \(ms\)' or 'rt\.ms'"):
        find_name("rt_ms", ["RT (ms)", "rt.ms"], "here")


def test_headers_follow_the_same_rule():
    assert Header(0, ",", ["x (%)", "x", "time"]).find("x") == 1
    assert find_columns(["start #", "start"], {"start": []}, "here") == {"start": 1}


def test_one_slip_against_making_every_slip():
    words = ["".join(letters) for size in range(5) for letters in product("abc", repeat=size)]
    for word in words:
        cuts = [(word[:n], word[n:]) for n in range(len(word) + 1)]
        slips = {
            head + letter + tail[skip:] for head, tail in cuts for letter in ("", *"abc") for skip in (0, 1)
        }
        slips |= {head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1}
        assert {other for other in words if is_one_slip(word, other)} == slips.intersection(words) - {word}


def test_spaces_and_leading_zeros_make_no_other_id():
    assert bare_form("Scene 01") == bare_form("scene_1") == bare_form("scene1")
    assert bare_form("1_12") != bare_form("11_2") and bare_form("CS+") != bare_form("CS-")


@pytest.mark.parametrize(("second", "count"), [("word", 1), ("remarks", 0)])
def test_a_worksheet_that_is_passed_over_is_named(second, count):
    book = openpyxl.Workbook()
    for sheet, title in ((book.active, "word"), (book.create_sheet(), second)):
        sheet.append([title])
        sheet.append(["cup"])
    book.save("a.xlsx")
    (row,) = read_sheet(Path("a.xlsx"), {"word": []})
    assert len(row.sheet.notes) == count
