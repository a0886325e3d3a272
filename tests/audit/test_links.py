"""Every link, picture and script of every page leads somewhere, whichever of the pages have been built."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname, urlopen

import pytest
from playwright.sync_api import expect

from pipeline.demo.project import make_demo
from tests.audit.browsing import address, aligned, hosted, served, until
from tests.helpers import snakemake

pytestmark = pytest.mark.xdist_group("pages")
ADDRESSES = """[...document.querySelectorAll("a[href], img, image, script[src]")].map((node) =>
  new URL(node.getAttribute("href") ?? node.getAttribute("src"), location).href).filter((url) => !url.startsWith("data:"))"""


def require_file(url):
    place = urlsplit(url)
    if place.scheme == "file":
        assert Path(url2pathname(place.path)).is_file(), url
    else:
        assert place.hostname == "127.0.0.1", url
        urlopen(url.partition("#")[0]).close()


def crawl(page, start):
    """Opens each page and each trial that a link leads to. Returns the names of the files that were reached."""
    waiting, seen = [start], {start}
    while waiting:
        require_file(url := waiting.pop())
        place = urlsplit(url)
        if not place.path.endswith(".html"):
            continue
        page.goto(url)
        name = unquote(place.fragment.partition("?")[0])
        if not page.locator("#overview").count():
            assert not name or page.evaluate("(name) => document.getElementById(name) !== null", name), url
        elif name:
            expect(page.locator("#trial-name:visible")).to_have_text(name)
            until(page, "view || !currentRow().file")
        else:
            expect(page.locator("#count")).to_be_visible()
        found = {
            link for link in page.evaluate(ADDRESSES) if "at=" not in link
        } - seen  # the way back is the list
        seen |= found
        waiting += sorted(found, key=lambda link: link.partition("#")[0] == url.partition("#")[0])
    return {"/".join(urlsplit(url).path.split("/")[-2:]).removeprefix("reports/") for url in seen}


def test_the_audit_pages_alone(audited, page):
    reached = crawl(page, address(audited))
    assert sum(name.endswith(".jpg") for name in reached) == 5 and "gallery.html" not in reached


@pytest.mark.slow
def test_each_page_by_itself_and_all_together(unbuilt, page, tmp_path):
    make_demo(project := tmp_path / "my study", 5, 4, {})  # Table 1 needs four speakers
    shutil.copy(unbuilt / "params.yaml", project)
    reports = project / "reports"
    for name in ("gallery.html", "study.html"):
        snakemake(project, f"reports/{name}")
        assert "audit/index.html" not in crawl(page, (reports / name).as_uri())
    snakemake(project, "study", "reports")
    assert {"audit/index.html", "gallery.html", "time_course.csv"} <= crawl(
        page, (reports / "study.html").as_uri()
    )
    assert {"audit/index.html", "gallery.html", "table2.csv"} <= crawl(
        page, (reports / "index.html").as_uri()
    )
    tested = aligned(project, "trials").query("split == 'test'").trial.iloc[0]
    with served(project) as editor:
        assert any(name.endswith("gallery.html") for name in crawl(page, f"{editor}#{tested}"))
    with hosted(reports / "audit") as alone:
        crawl(page, f"{alone}/index.html#{tested}")
    crawl(
        page, f"{(shutil.copytree(reports / 'audit', tmp_path / 'moved') / 'index.html').as_uri()}#{tested}"
    )
