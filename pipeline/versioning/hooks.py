"""Has Git call `gazecap guard` before each commit and push.

Git runs the hooks of one folder only. So it gets a folder of ours, in which each hook also runs the user's own.
Theirs stay where they are, and they can add or change one at any time.
"""

import sys
from pathlib import Path

from pipeline.common.files import atomic, write_text
from pipeline.versioning.git import git, git_or_fail, project_prefix

FOLDER = "gazecap-hooks"
# Git's hooks, but for the few whose mere presence changes what it does or slows its every step.
NAMES = """applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
    post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc sendemail-validate pre-receive
    update post-receive post-update""".split()  # noqa: SIM905


def guarded_projects() -> list[str]:
    """Their folders, from the repository's top. One repository may hold several."""
    return git("config", "--get-all", "gazecap.project").splitlines()


def _set(key: str, value: str) -> None:
    if git("config", "--local", key) != value:
        git_or_fail("config", "--local", key, value)


def _write_scripts(folder: Path, names: set[str]) -> None:
    script = Path(__file__).with_name("hook.sh").read_bytes()
    for name in names:
        if not (folder / name).is_file() or (folder / name).read_bytes() != script:
            with atomic(folder / name) as partial:
                partial.write_bytes(script)
                partial.chmod(0o755)


def install_hooks(repository: Path) -> None:
    folder = repository.resolve() / FOLDER
    chosen = git("config", "--local", "core.hooksPath")
    if chosen and Path(chosen).name != FOLDER:
        _set("gazecap.yourHooks", chosen)
    theirs = Path(git("config", "--type=path", "gazecap.yourHooks") or repository / "hooks")
    _write_scripts(folder, {*NAMES, *(path.name for path in theirs.glob("*") if "." not in path.name)})

    _set("gazecap.python", sys.executable)
    project = project_prefix() or "."
    if project not in guarded_projects():
        git_or_fail("config", "--local", "--add", "gazecap.project", project)

    # A relative path still holds after the project has moved. A linked worktree needs the whole one.
    _set("core.hooksPath", f".git/{FOLDER}" if folder.parent.name == ".git" else str(folder))
    for_worktrees = folder / "worktrees.config"
    if git("config", "--file", str(for_worktrees), "core.hooksPath") != str(folder):
        write_text(for_worktrees, "")
        git_or_fail("config", "--file", str(for_worktrees), "core.hooksPath", str(folder))
    _set("includeIf.gitdir:**/.git/worktrees/*.path", f"{FOLDER}/{for_worktrees.name}")
