"""Self-contained pages, and the one that shows all the reports."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2

from pipeline.common.files import write_text
from pipeline.flow.records import FOLDER, read_record
from pipeline.reporting.render import parse_markdown
from pipeline.settings.label import Label

FIGURE_TITLES = {
    "gaze_effect": "What gaze adds, with its intervals",
    "naming": "Gaze around the naming of an object",
    "table2": "Table 2 with its intervals",
    "curves": "Learning curves",
    "ssd_pair": "How one SSD is made up",
    "time_course": "Gaze on each area over time",
    "eye_voice": "Eye–voice spans",
    "green_references": "Agreement by the number of references",
}


def render_page(page: Path, template: str, **values: Any) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    write_text(page, environment.get_template(template).render(**values))


def write_index(shown: list[Path], trains: bool, label: Label, page: Path) -> None:
    """Writes the reports that are `shown` into one `page`, which links to the gallery if it `trains`."""
    records = filter(None, map(read_record, sorted((page.parent / FOLDER).glob("*.json"))))
    made_from = {output: record.get("made_from", {}) for record in records for output in record["outputs"]}
    sections = []
    for path in shown:
        origin = made_from[str(path)]
        section = {
            "file": path,
            "origin": origin,
            "settings": json.dumps(origin["settings"], ensure_ascii=False),
        }
        if path.suffix == ".png":
            sections.append(section | {"title": FIGURE_TITLES[path.stem], "picture": path.read_bytes()})
        else:
            title, rows, notes = parse_markdown(path.read_text(encoding="utf-8"))
            sections.append(
                section | {"title": title.removesuffix(f" ({label.caption})"), "rows": rows, "notes": notes}
            )
    render_page(page, "index.html", label=label, trains=trains, sections=sections)
