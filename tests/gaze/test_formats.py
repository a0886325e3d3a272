import gzip
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from pipeline.common.errors import TrialError
from pipeline.demo.tracker import smi_export
from pipeline.gaze.choice import GazeFile
from pipeline.gaze.detection import detect
from pipeline.gaze.formats import read_gaze
from pipeline.gaze.recording import FIXATION
from pipeline.settings.gaze import Detection, Screen
from tests.helpers import gazecap, printed_table

PLANTED = np.array([[0, 0.3, 400, 300], [0.34, 0.8, 700.5, 520], [1.0, 1.4, 300, 650]])
COLUMNS = ["start", "end", "x", "y"]


def read(path):
    return read_gaze(Path(path), Screen(), Detection())


def clean_export():
    return smi_export(PLANTED, "a.jpg", np.random.default_rng(0))


def without_columns(text, *prefixes):
    rows = [line.split("\t") for line in text.splitlines()[2:]]
    return "\n".join(
        "\t".join(c for c, name in zip(row, rows[0], strict=False) if not name.startswith(prefixes))
        for row in rows
    )


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda t: t.replace("\t", ",").encode(),
        lambda t: (
            re.sub(r"(\d)\.(\d)", r"\1,\2", t).replace("\t", ";").replace("\n", "\r\n").encode("utf-16")
        ),
        lambda t: ("Café study\n\n" + t.upper().replace("\n", "\n\n")).encode("cp1252"),
        lambda t: "\n".join('"' + line.replace("\t", '","') + '"' for line in t.splitlines()).encode(
            "utf-8-sig"
        ),
        lambda t: without_columns(t, "R ", "Frame", "Aux1").encode(),
        lambda t: gzip.compress(t.encode()),
    ],
)
def test_smi_as_people_save_it(capsys, save):
    Path("gaze.txt").write_bytes(save(clean_export()))
    table = printed_table(capsys, "fixations", "gaze.txt")
    assert list(table) == ["trial", *COLUMNS]
    np.testing.assert_allclose(table[COLUMNS[:2]], PLANTED[:, :2], atol=1e-6)
    np.testing.assert_allclose(table[COLUMNS[2:]], PLANTED[:, 2:], atol=0.3)


def test_without_events_fixations_are_detected(capsys):
    Path("gaze.txt").write_text(without_columns(clean_export(), "L Event", "R Event"))
    table = printed_table(capsys, "fixations", "gaze.txt")
    np.testing.assert_allclose(table[COLUMNS[:2]], PLANTED[:, :2], atol=0.013)


@pytest.mark.parametrize(("name", "scale"), [("time", 1), ("Timestamp", 1e3), ("t", 1e6), ("Time (ms)", 1e3)])
def test_plain_samples_in_any_unit(capsys, name, scale):
    time = np.arange(100) / 100
    pd.DataFrame({name: (5 + time) * scale, "X": np.where(time < 0.5, 100, 600), "Y": 50}).to_csv(
        "a.csv", index=False
    )
    assert printed_table(capsys, "fixations", "a.csv")[COLUMNS].to_numpy().tolist() == [
        [0, 0.49, 100, 50],
        [0.51, 0.99, 600, 50],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "trial,start,end,x,y\n007,0.1,0.4,10,20\n007,0.5,0.75,30,40\n",
        "trial;onset;duration;x;y\n007;0,1;300;10;20\n007;0,5;250;30;40\n",
        "Trial\tStart [ms]\tEnd [ms]\tX [px]\tY [px]\n007\t100\t400\t10\t20\n007\t500\t750\t30\t40\n",
    ],
)
def test_plain_fixations(capsys, text):
    Path("a.csv").write_text(text)
    assert printed_table(capsys, "fixations", "a.csv").to_numpy().tolist() == [
        ["007", 0.1, 0.4, 10, 20],
        ["007", 0.5, 0.75, 30, 40],
    ]


def test_a_mistake_gets_one_line_and_status_2(capsys):
    Path("a.csv").write_text("time,x,y\n0,100,100\n1,oops,100\n")
    assert gazecap(capsys, "fixations", "a.csv") == (
        2,
        "",
        "gazecap: a.csv, line 3: x is 'oops', not a number\n",
    )
    Path("a.csv").write_text("time_s,x,y\n0,100,100\n99999,100,100\n")
    with pytest.raises(TrialError, match="limit of 4 hours"):
        read("a.csv")


def test_real_begaze_against_pandas(samples, capsys):
    for path in (samples / "gaze/smi-begaze").glob("*.txt"):
        lines = [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("##")]
        rows = [dict(zip(lines[0], line, strict=False)) for line in lines[1:] if line[1] == "SMP"]
        expected = []
        for fixating, run in groupby(
            rows, lambda row: row["L Event Info"] == row["R Event Info"] == "Fixation"
        ):
            tracked = [row for row in run if float(row["L POR X [px]"]) or float(row["R POR X [px]"])]
            if fixating and tracked:
                expected.append([(int(tracked[n]["Time"]) - int(rows[0]["Time"])) / 1e6 for n in (0, -1)])
        np.testing.assert_allclose(
            printed_table(capsys, "fixations", path)[["start", "end"]], expected, atol=1e-6
        )


def test_real_smi_without_events_and_with_events_only(samples):
    (path,) = (samples / "gaze/smi-idf-converter").glob("*.txt")
    (trial,) = read(path)
    assert len(trial.time) == 16_183 and np.isnan(trial.x[0]) and (trial.x[7], trial.y[7]) == (246.19, 642)
    lines = path.read_text().splitlines()
    first, following = [number for number, line in enumerate(lines) if "\tMSG\t" in line][2:4]
    showing = GazeFile([trial], path).select("", lines[first].split()[-1])
    assert (len(showing.time), showing.time[0]) == (following - first - 1, 0)
    with pytest.raises(TrialError, match="2 of its trials and stimuli match"):
        GazeFile([trial], path).select("validation.jpg", "")
    (events,) = read(samples / "gaze/smi-events/SMI_Sample_67_Events.txt")
    np.testing.assert_allclose(events.fixations[0], [0.091654, 0.33344, 951.83, 791.4])
    assert len(events.fixations) == pytest.approx(5271, abs=10)
    assert read(samples / "gaze/didec-layout/didec_example.txt")[0].x[:2].tolist() == [858.16, 844.17]


@pytest.mark.parametrize(
    ("name", "rate"), [("mono250", 250), ("mono2000", 2000), ("monoRemote250", 250), ("bino250", 250)]
)
def test_real_eyelink(samples, name, rate):
    path = samples / f"gaze/eyelink/{name}.asc.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    trials = read(path)
    assert [trial.name for trial in trials] == list("0123") and trials[0].period == pytest.approx(1 / rate)
    assert sum(len(trial.time) for trial in trials) == sum(line[:1].isdigit() for line in lines)
    own = np.array([line.split()[5:7] for line in lines if line.startswith("EFIX")], float)
    found = np.concatenate([trial.fixations for trial in trials])[:, 2:]
    np.testing.assert_allclose(*((found[0], own[:2].mean(axis=0)) if name == "bino250" else (found, own)))


@pytest.mark.parametrize("name", ["J08.csv", "Rec 01.tsv", "tobii-CSVExport-All-Data-noheader-nofilter.tsv"])
def test_real_tobii_studio_against_its_own_mean_point(samples, name):
    rows = pd.read_csv(samples / "gaze/tobii" / name, sep="\t", decimal=",").dropna(subset="Number")
    (trial,) = read(samples / "gaze/tobii" / name)
    both = ((rows.ValidityLeft == 0) & (rows.ValidityRight == 0)).to_numpy()
    np.testing.assert_allclose(trial.x[both], rows.GazePointX[both], atol=0.51)
    assert len(trial.fixations) == rows.FixationIndex.nunique()


def test_real_tobii_sdk_and_bids(samples):
    (trial,) = read(samples / "gaze/tobii/4Ctest.csv")
    assert len(trial.time) == 453 and trial.period == pytest.approx(1 / 90, rel=0.01)
    assert trial.x[0] == pytest.approx(1680 * (0.13755353 + 0.10997918) / 2)
    (trial,) = read(next(samples.glob("gaze/bids/**/*_physio.tsv.gz")))
    np.testing.assert_allclose(trial.fixations[:, :2], [[0.3, 2.088], [2.1, 3.602], [3.7, 5.11]])


def kappa(a, b):
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    return ((a == b).mean() - chance) / (1 - chance)


@pytest.mark.parametrize("part", [slice(None), slice(1, None, 2)], ids=["all", "held out"])
def test_detection_is_near_the_agreement_between_people(samples, part):
    paths = sorted(samples.glob("gaze/lund2013/*_MN.mat"))[part]
    mn, ra = (
        np.concatenate(
            [
                loadmat(str(p).replace("_MN", coder), simplify_cells=True)["ETdata"]["pos"][:, 5] == 1
                for p in paths
            ]
        )
        for coder in ("_MN", "_RA")
    )
    ours = np.concatenate(
        [detect(t, t.px_per_degree, Detection())[0] == FIXATION for p in paths for t in read(p)]
    )
    print(f"κ with MN {kappa(ours, mn):.3f}, with RA {kappa(ours, ra):.3f}, between them {kappa(mn, ra):.3f}")
    assert min(kappa(ours, mn), kappa(ours, ra)) > kappa(mn, ra) - 0.1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1;0;1;950;20\n1;2;3;1,200;20\n", "line 3, x: '1,200' is ambiguous"),
        ("1;0;1;950;20\n1;2;3;1.200;20\n", "line 3, x: '1.200' is ambiguous"),
        ("1;0;1;950;20\nTotal;0;1;950;20\n", "line 3: 'Total' is a summary"),
        ("1;0;1;950;\n", "no row has both"),
    ],
)
def test_what_a_spreadsheet_adds_is_not_misread(rows, message):
    Path("a.csv").write_text("trial;start;end;x;y\n" + rows)
    with pytest.raises(TrialError, match=message):
        read("a.csv")


def test_a_spreadsheet_s_error_cell_is_no_comment():
    Path("a.csv").write_text("time,x,y\n0,100,100\n#DIV/0!,100,100\n20,100,100\n")
    with pytest.raises(TrialError, match="line 3: time is '#DIV/0!'"):
        read("a.csv")


@pytest.mark.parametrize("ending", [",", ",,", ", "])
def test_a_decimal_comma_is_found_however_many_rows_end_in_a_separator(ending):
    rows = [f"{10 * n},{'100,5' if n == 1500 else 100},200{ending}" for n in range(2000)]
    Path("a.csv").write_text("\n".join(["time_ms,x,y", *rows, ""]))
    with pytest.raises(TrialError, match=r"line 1502: \d cells under 3 columns"):
        read("a.csv")
