import json
from pathlib import Path

import pandas as pd

from pipeline.settings.label import Label
from pipeline.writing.figures import figure
from pipeline.writing.summaries import write_report

FILES = [Path(f"r.{kind}") for kind in ("csv", "md", "tex", "json")]


def test_text_stays_text_in_every_rendering():
    cells = ["<script>a | b\\", r"\input{x} & 5%", "*_a_*", "", "[1] ρ", "007", "1.10"]
    write_report(FILES, pd.DataFrame({"a_b": cells, "n": 1.5}), "Title [x]", ["note <b>", "$x$ ~y~"])
    markdown, latex = Path("r.md").read_text(), Path("r.tex").read_text()
    assert r"\$x\$ \~y\~" in markdown and "<script>" not in markdown and r"a \| b" in markdown
    assert r"\input" not in latex and r"\& 5\%" in latex and r"a \textbar{} b" in latex
    assert "\n{[}1] \\ensuremath{\\rho} & 1.5" in latex
    assert all(f"| {text} " in markdown and f"\n{text} &" in latex for text in ("007", "1.10"))
    stored = json.loads(Path("r.json").read_text())
    assert (stored["title"], stored["rows"], stored["notes"]) == (
        "Title [x]",
        [["A b", "N"], *([c, "1.5"] for c in cells)],
        ["note <b>", "$x$ ~y~"],
    )


def test_a_table_may_be_empty_or_long_and_repeat_a_heading():
    write_report(FILES, pd.DataFrame(columns=["a", "A"]), "Nothing")
    assert "| A " in Path("r.md").read_text() and r"A & A \\" in Path("r.tex").read_text()
    write_report(FILES, pd.DataFrame({"a": range(300), "A": "x"}), "Many")
    assert Path("r.tex").read_text().count(r" & x \\") == 300


def test_generated_data_is_labelled_in_every_rendering():
    write_report(
        FILES, pd.DataFrame({"a": [1]}), "T", label=Label(corpus="c", gaze="samples", generated=True)
    )
    assert all("generated" in path.read_text().lower() for path in FILES)


def test_chinese_labels_get_a_font_or_advice(caplog, recwarn):
    with figure([Path("f.png")], "generated") as canvas:
        canvas.subplots().set_title("小狗")
    has_boxes = any("missing from" in str(warning.message) for warning in recwarn)
    has_font = bool(canvas.axes[0].title.get_fontfamily()[1:])
    assert has_font != ("fonts-noto-cjk" in caplog.text) and not (has_font and has_boxes)
