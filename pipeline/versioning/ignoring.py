"""What Git ignores in a project."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from pipeline.common.files import write_bytes
from pipeline.layout import ARTIFACTS, AUDIT, DONE, DOWNLOADS, REPORTS
from pipeline.records.record import record_path
from pipeline.versioning.git import git, git_files, project_prefix

GITIGNORE = Path(".gitignore")
RESULT_RULES = [
    "/.gazecap/",
    "/.snakemake/",
    "/dvc_plots/",
    "/logs/",
    "# With a plain *, DVC would take these folders themselves for ignored, and miss its files in them.",
    f"/{ARTIFACTS}/?*",
    f"/{REPORTS}/?*",
    f"!/{ARTIFACTS}/*?.dvc",
    f"!/{DONE}",
    f"!/{REPORTS}/*?.dvc",
    f"!/{REPORTS}/dvc.yaml",
    f"!/{REPORTS}/dvc.lock",
    f"!/{REPORTS}/curves.vega.json",
]
EVERY_PIN = "!*?.dvc"  # this rule would let `dvc add` take any recording; see voices.py
# These only spare Git the commonest recordings in a copy where gazecap has not yet run. The content decides.
ENDINGS = """3gp aac aif aifc aiff amr au avi caf flac m4a mka mkv mov mp3 mp4 oga ogg opus rf64 sph w64 wav wave
    weba webm wma wmv""".split()  # noqa: SIM905
ENDING_RULES = ["*." + re.sub("[a-z]", lambda m: f"[{m[0]}{m[0].upper()}]", ending) for ending in ENDINGS]
VOICES_TITLE = "# Recordings and their copies stay on this machine. See docs/workflow.md in gazecap for how to share them."


def read_lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines() if path.exists() else []


def write_lines(path: Path, lines: list[str]) -> None:
    if lines != read_lines(path):
        write_bytes(path, os.fsencode("\n".join([*lines, ""])))


def ensure_lines(path: Path, title: str, lines: Iterable[str]) -> None:
    """Adds what the file lacks at its end. Its own lines stay as they are."""
    there = read_lines(path)
    lacking = [line for line in lines if line not in there]
    if lacking and title not in there:
        lacking.insert(0, title)
    if lacking and there:
        lacking.insert(0, "")
    write_lines(path, there + lacking)


def remove_lines(path: Path, lines: Collection[str]) -> None:
    write_lines(path, [line for line in read_lines(path) if line.strip() not in lines])


def ensure_rules(folder: Path = Path()) -> None:
    """The rules that every project's ignore files have, whatever was there before."""
    lines = read_lines(folder / GITIGNORE)
    if not set(RESULT_RULES) <= set(lines):
        # The last rule that fits a file counts. So ours come as one block, and before the exceptions to them.
        others = [line for line in lines if line not in (*RESULT_RULES, EVERY_PIN)]
        place = _first_exception(others)
        write_lines(folder / GITIGNORE, [*others[:place], *RESULT_RULES, *others[place:]])
    ensure_lines(folder / GITIGNORE, VOICES_TITLE, [*ENDING_RULES, f"/{AUDIT}/"])
    ensure_lines(folder / ".dvcignore", VOICES_TITLE, [f"/{AUDIT}/sounds/", f"/{record_path(AUDIT)}"])


def _first_exception(lines: list[str]) -> int:
    for number, line in enumerate(lines):
        if line == VOICES_TITLE or line.startswith((f"!/{REPORTS}/", f"!{REPORTS}/")):
            return number
    return len(lines)


class Sharing:
    """What the user has named with a `!` after gazecap's own rules.

    People write such lines for other ends too, as in !/data/main/ or !*.csv. So the line must end in the file's name.
    Unless the recording is inside another file, its ending will do, as in !/audio/*.wav.
    """

    def __init__(self) -> None:
        lines = read_lines(GITIGNORE)
        later = lines[lines.index(VOICES_TITLE) :] if VOICES_TITLE in lines else []
        rules = [line[1:].rstrip() for line in later if line.startswith("!")]
        self._specs = {rule: GitIgnoreSpec.from_lines([rule]) for rule in rules}

    def names(self, name: str, ending_will_do: bool) -> bool:
        file = Path(name)
        for rule, spec in self._specs.items():
            last_part = rule.rpartition("/")[2]
            is_by_name = last_part == rule_for(file.name).removeprefix("/")
            is_by_ending = bool(file.suffix) and last_part.endswith(file.suffix)
            if (is_by_name or (is_by_ending and ending_will_do)) and spec.match_file(name):
                return True
        return False


def rule_for(name: str) -> str:
    """The rule that fits this one path and no other."""
    escaped = re.sub(r"[\\*?\[]| $", r"\\\g<0>", name)
    return "/" + re.sub(r"[\r\n]", "?", escaped)


def ignore_on_this_machine(repository: Path, names: Iterable[str]) -> None:
    """Replaces our part of Git's private list. Unlike .gitignore, it shows nobody the names of these files."""
    path = repository / "info/exclude"
    prefix = project_prefix()
    first = f"# gazecap: what may hold a voice in /{prefix}, and the .dvc files that would give it to DVC"
    last = f"# gazecap: the end of /{prefix}"
    lines = read_lines(path)
    start = end = len(lines)
    if first in lines and last in lines:
        start = lines.index(first)
        end = lines.index(last) + 1
    rules = sorted(rule_for(prefix + name) for name in names)
    write_lines(path, [*lines[:start], first, *rules, last, *lines[end:]])


def overrule_exceptions(names: Collection[str]) -> None:
    """A rule of the user's, such as !*.csv, counts for more than Git's private list. A later one wins."""
    answer = git("check-ignore", "--no-index", "--verbose", "--stdin", "-z", given="\0".join(names))
    fields = answer.split("\0")  # for each name: the file with its rule, the line, the rule and the name
    excepted = [name for rule, name in zip(fields[2::4], fields[3::4], strict=True) if rule.startswith("!")]
    rules = [rule_for(name) for name in sorted(excepted)]
    remove_lines(GITIGNORE, rules)
    ensure_lines(GITIGNORE, VOICES_TITLE, rules)


def unversioned(files: Iterable[str]) -> list[str]:
    """Those of a study's raw `files` that lie in the folder for downloads, if .gitignore has it and DVC lacks them."""
    options = ["--others", "--ignored", f"--exclude-per-directory={GITIGNORE}"]
    ignored = git_files("ls-files", "-z", *options, "--", str(DOWNLOADS))
    ours = map(Path, ignored.intersection(map(os.path.relpath, files)))
    return sorted(str(p) for p in ours if not any(Path(f"{part}.dvc").exists() for part in (p, *p.parents)))
