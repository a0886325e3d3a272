"""MkDocs calls these functions while it builds the site.

The pages are written for a Git host. README.md and CHANGELOG.md lie above docs/, where MkDocs does not look, so they
are added here, and the links that cross that border are adjusted.
"""

import posixpath
import re
from functools import partial
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

# The files outside docs/ that the site has: their path in the repository, and their path in the site.
OUTSIDE_DOCS = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "reports/table2.csv": "table2.csv",
    "reports/claims_again.csv": "claims_again.csv",
}
# The path in [text](path#anchor). A web address has a colon, and does not match.
LINKED_PATH = re.compile(r"(?<=\]\()[^():#\s]+(?=[#)])")
CODE_SPAN = re.compile(r"`[^`]*`")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    repository = Path(config.config_file_path).parent
    for repository_path, site_path in OUTSIDE_DOCS.items():
        content = (repository / repository_path).read_bytes()
        files.append(File.generated(config, site_path, content=content))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    markdown = LINKED_PATH.sub(partial(_link_in_site, page.file.src_uri), markdown)
    return "\n".join(_with_plain_bars(line) for line in markdown.split("\n"))


def _link_in_site(page_path: str, link: re.Match[str]) -> str:
    """Finds the linked file in the repository, as a Git host does, and then gives its place in the site."""
    page_folder = posixpath.dirname(page_path)
    if page_path in OUTSIDE_DOCS.values():
        target = posixpath.normpath(link[0])
    else:
        target = posixpath.normpath(posixpath.join("docs", page_folder, link[0]))

    if target in OUTSIDE_DOCS:
        site_path = OUTSIDE_DOCS[target]
    elif target.startswith("docs/"):
        site_path = target.removeprefix("docs/")
    else:
        site_path = f"../{target}"  # outside the site, so MkDocs reports the link
    return posixpath.relpath(site_path, page_folder or ".")


def _with_plain_bars(line: str) -> str:
    """In a table, a Git host needs a backslash before a bar even in code. MkDocs would show that backslash."""
    if not line.startswith("|"):
        return line
    return CODE_SPAN.sub(lambda code: code[0].replace(r"\|", "|"), line)
