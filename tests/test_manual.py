"""The manual's generated pages are current, its site builds, and its lists of works and licences are whole."""

import inspect
import re
import shutil
import tomllib

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

import gazecap
from manual.markup import prose, table
from manual.pages import DOCS, PAGES, page_text
from pipeline.commands.cli import main
from tests.helpers import ROOT


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text() == page_text(name), "run `./run python -m manual`, and commit"


def test_the_page_of_commands_has_every_flag_that_help_prints(capsys):
    sections = page_text("commands.md").split("\n## gazecap ")[1:]
    assert sections
    for section in sections:
        with pytest.raises(SystemExit):
            main([section.split()[0], "--help"])
        flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help", "--debug"}
        assert set(re.findall(r"--[a-z-]+", section)) == flags


def test_the_page_of_functions_has_every_argument():
    section = page_text("functions.md").split("## gazecap.score")[1].split("##")[0]
    assert re.findall(r"(?m)^    (\w+):", section) == list(inspect.signature(gazecap.score).parameters)


def test_the_page_of_settings_has_both_defaults_and_the_range():
    rows = {
        line.split("`")[1]: line for line in page_text("all-settings.md").splitlines() if line[:3] == "| `"
    }
    assert "| `nl`; in a study `en` |" in rows["language"]
    assert rows["max_excluded_share"].endswith("| `0.1` | a number (at least 0, at most 1) |")
    assert rows["analysis.zero_at"].endswith("| `middle` | `middle`, `edge` |")


def test_text_from_the_code_is_not_taken_for_markup():
    assert prose("<trial> a * b `<unk> *`") == r"&lt;trial&gt; a \* b `<unk> *`"
    assert table(["A"], [["(1 | item)"]]).splitlines()[2] == r"| (1 \| item) |"


def build_strictly(config_file):
    config = load_config(str(config_file), strict=True)
    config.plugins.on_startup(command="build", dirty=False)
    build(config)


@pytest.fixture
def small_manual(tmp_path):
    """The real configuration, around one short page."""
    (tmp_path / "docs").mkdir()
    (tmp_path / "reports").mkdir()
    shutil.copytree(ROOT / "manual", tmp_path / "manual")
    for name in ("table2", "claims_again"):
        shutil.copy(ROOT / f"reports/{name}.csv", tmp_path / "reports")
    settings = (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0]
    (tmp_path / "mkdocs.yml").write_text(f"{settings}\nnav: [index.md, page.md, changelog.md]\n")
    (tmp_path / "README.md").write_text("# Start\n\n[a](docs/page.md#whispers-drafts) [b](CHANGELOG.md)\n")
    (tmp_path / "CHANGELOG.md").write_text("# Versions\n\n## 1.4\n")
    (tmp_path / "docs/page.md").write_text(
        "# Page\n\n## Whisper's drafts\n\n[c](../CHANGELOG.md#14)\n\n| A |\n|---|\n| `a \\| b` |\n"
    )
    return tmp_path


def test_links_that_work_on_a_git_host_work_in_the_site(small_manual):
    build_strictly(small_manual / "mkdocs.yml")
    start = (small_manual / "site/index.html").read_text()
    page = (small_manual / "site/page.html").read_text()
    assert '<a href="page.html#whispers-drafts">a</a> <a href="changelog.html">b</a>' in start
    assert '<a href="changelog.html#14">c</a>' in page
    assert "<code>a | b</code>" in page
    assert not re.search(r'<(script|link|img)[^>]+(src|href)="(https?:)?//', start)


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("docs/page.md", "gone.md"),
        ("docs/page.md", "#gone"),
        ("docs/page.md", "../CHANGELOG.md#gone"),
        ("docs/page.md", "../mkdocs.yml"),
        ("README.md", "docs/page.md#gone"),
        ("README.md", "page.md"),  # which the site has, but a Git host would not find
    ],
)
def test_a_dead_link_or_anchor_fails_the_build(small_manual, page, link):
    with (small_manual / page).open("a") as file:
        file.write(f"\n[dead]({link})\n")
    with pytest.raises(Abort, match="1 warnings in strict mode"):
        build_strictly(small_manual / "mkdocs.yml")


def test_every_cited_work_is_listed_and_every_listed_work_is_cited():
    works = (DOCS / "works-cited.md").read_text()
    listed = set(re.findall(r"(?m)^- (?:van )?([\w-]+),.*?\((\d{4})\)", works))
    pages = [ROOT / "README.md", *DOCS.glob("*.md")]
    text = " ".join(" ".join(page.read_text().split()) for page in pages if page.name != "works-cited.md")
    name = r"[A-Z][^\W\d_]+(?:-[A-Z]\w+)?"
    citation = rf"({name})(?: et al\.|(?:, {name})* and {name})? \(?((?:19|20)\d\d)\b"
    data_sets = {("COCO", "2017"), ("Lund", "2013")}
    assert set(re.findall(citation, text)) - data_sets == listed


def test_every_package_that_gazecap_runs_has_its_licence_named():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["edf"], *extras["translate"], *extras["slurm"]]
    packages = {requirement.partition(">")[0] for requirement in requirements}
    licences = (DOCS / "data.md").read_text().split("## Licences")[1].split("\n## ")[0]
    assert packages - set(re.findall(r"`(.+?)`", licences)) == set()
