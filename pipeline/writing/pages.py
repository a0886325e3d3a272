"""Self-contained pages, and the one that shows all the reports."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from pipeline.common.files import write_text
from pipeline.common.usage import matching, used
from pipeline.records.record import FOLDER, read_record
from pipeline.settings.label import Label

AUDIT_PAGE = "audit/index.html"


def render_page(page: Path, template: str, **values: Any) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    write_text(page, environment.get_template(template).render(**values))


def _section(path: Path, label: Label) -> dict[str, Any]:
    if path.suffix == ".png":
        with Image.open(path) as picture:
            title, reading = picture.info["Title"], picture.info.get("Description", "")
            source = picture.info.get("Source", f"{path.stem}.csv")
        drawn = {"picture": path.read_bytes(), "kinds": ["png", "pdf", "svg"], "source": source}
        return {"title": title, "notes": [reading], **drawn}
    if path.suffix == ".txt":
        title, *paragraphs = path.read_text(encoding="utf-8").strip().split("\n\n")
        table: dict[str, Any] = {"title": title, "paragraphs": paragraphs, "kinds": ["txt"]}
    else:
        table = json.loads(path.read_bytes()) | {"kinds": ["csv", "md", "tex"]}
    return table | {"title": table["title"].partition(f" ({label.caption}")[0]}


def write_index(
    shown: list[Path], exports: list[Path], contents: list[str], trains: bool, label: Label, page: Path
) -> None:
    """Writes the tables and figures that are `shown` into one `page`. It has the models' too if it `trains`.

    It also links to the `exports`, and says what `contents` each has, and to the other pages that have been built.
    """
    made_from = dict[str, Any]()
    for path in sorted((page.parent / FOLDER).glob("*.json")):
        if (record := read_record(path)) and any(str(own) in record["outputs"] for own in [*shown, *exports]):
            used(path)
            made_from |= dict.fromkeys(record["outputs"], record["made_from"])
    sections = [
        _section(path, label)
        | {"name": path.stem, "id": path.name, "origin": (origin := made_from[str(path)])}
        | {"settings": json.dumps(origin["settings"], ensure_ascii=False)}
        for path in shown
    ]
    files = {
        path.relative_to(page.parent).as_posix(): text for path, text in zip(exports, contents, strict=True)
    }
    others = []
    # The record notes only that the audit pages are missing. A clone lacks them, which must not outdate this page.
    if (page.parent / AUDIT_PAGE).exists() or matching(page.parent, AUDIT_PAGE):
        others.append(AUDIT_PAGE)
    if trains and matching(page.parent, "gallery.html"):
        others.append("gallery.html")
    there = {*others, *(Path(name).name for name in made_from)}
    render_page(page, "index.html", label=label, trains=trains, sections=sections, exports=files, there=there)


def write_script(path: Path, name: str, value: object) -> None:
    """Data for a page opened from disk, which may load scripts but not fetch JSON."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    write_text(path, f"gazecap.receive({json.dumps(name)}, JSON.parse({json.dumps(text)}));\n")
