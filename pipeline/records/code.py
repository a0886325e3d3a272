"""The code behind a job: the modules that its process loaded, and a digest of each.

Every module counts whole, and so does every data file of its package. That reruns more than is needed, but it
cannot miss a function that is reached in a way which nobody foresaw.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.common.files import file_digest, value_digest
from pipeline.layout import ARTIFACTS, PACKAGE, REPORTS, WORKFLOW
from pipeline.records.source import summary

# Where a module of the user's lay when its job ran, by name.
Places = Mapping[str, str]
LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


class Loaded(NamedTuple):
    """`ours` are modules of gazecap, and `places` has the user's.

    `opened` has the files that each of the user's modules read, counted from its own folder.
    `written` names the files that a plug-in wrote, such as its log. They are not its data.
    """

    ours: Collection[str]
    places: Places
    opened: Mapping[str, list[str]]
    written: Collection[str]

    @classmethod
    def in_record(cls, record: Mapping[str, Any]) -> "Loaded":
        ours = sorted(filter(is_ours, record.get("modules", ())))
        return cls(ours, record.get("module_files", {}), record.get("opened", {}), record.get("written", ()))


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "pipeline"


def _module_file(stem: Path) -> Path | None:
    return next((path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()), None)


def source_file(module: str, place: str = "") -> Path | None:
    """The file that a job would load now. `place` serves for one that only its plug-in knows how to find."""
    top, *inner = module.split(".")
    if is_ours(module):
        return _module_file(PACKAGE.joinpath(*inner))
    here = Path.cwd()
    found = PathFinder.find_spec(
        top, [*(entry for entry in sys.path if Path(entry).resolve() != here), str(here)]
    )
    folders = found and (found.submodule_search_locations or [str(found.origin).removesuffix(".py")])
    files = (_module_file(Path(folder, *inner)) for folder in folders or ())
    known = Path(place).expanduser()
    return next(filter(None, files), known if known.is_file() else None)


def loaded_modules(plugins: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """Ours, and with `plugins` the places of the others that are no installed library, or belong to a plug-in."""
    packages = {name.partition(".")[0] for name in plugins}
    places = {}
    for name, module in list(sys.modules.items()) if plugins else ():
        path = Path(str(getattr(module, "__dict__", {}).get("__file__")))
        is_library = any(map(path.is_relative_to, LIBRARY_FOLDERS)) and name.partition(".")[0] not in packages
        is_source, is_runner = path.is_absolute() and path.suffix == ".py", name.startswith("__m")
        if is_source and not (is_runner or is_library or is_ours(name)):
            places[name] = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return sorted(filter(is_ours, list(sys.modules))), places


def as_recorded(places: Places) -> dict[str, str]:
    """Records are shared, so they name no installation and no home folder. Python finds most modules by name."""
    home = f"{Path.home()}/"
    return {
        module: ""
        if source_file(module)
        else f"~/{place.removeprefix(home)}"
        if place.startswith(home)
        else place
        for module, place in places.items()
    }


def importable(modules: Collection[str]) -> list[str]:
    """These modules of ours, and all others of ours that they could import."""
    reached: set[str] = set()
    pending = list(modules)
    while pending:
        module = pending.pop()
        if is_ours(module) and module not in reached:
            pending.append(module.rpartition(".")[0])  # an import may name a function in it
            if path := source_file(module):
                reached.add(module)
                pending += summary(path, module).imports
    return sorted(reached)


def _package_data(folder: Path) -> Iterator[Path]:
    """Every file in it that is no Python. A package within it has its own, and the rules are no job's data."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__pycache__")) or path.name.endswith((".py", "~")) or path == WORKFLOW:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _package_data(path)


def _named_data(folder: Path, patterns: list[str]) -> set[Path]:
    """The files that a plug-in's texts fit, beside it or in a folder that it names. What a run makes is no data."""
    places = [folder, *(folder / text for text in patterns if "*" not in text and (folder / text).is_dir())]
    of_files = [text for text in patterns if "." in text or "*" not in text]
    files = {file for place in places for pattern in of_files for file in place.glob(pattern)}
    made = (ARTIFACTS.name, REPORTS.name, "logs", "__pycache__")
    return {
        file
        for file in files
        if file.suffix != ".py"
        and not any(part in made or part[0] == "." for part in file.relative_to(folder).parts)
    }


class Code:
    """The source files as they are when each is first asked for."""

    def __init__(self) -> None:
        self._of_ours: dict[str, str] = {}
        self._of_file: dict[Path, str] = {}
        self.files: set[Path] = set()

    def _file_digest(self, path: Path) -> str:
        if path not in self._of_file:
            self._of_file[path] = file_digest(path)
        return self._of_file[path]

    def _digest(self, module: str, loaded: Loaded) -> str:
        path = source_file(module, loaded.places.get(module, ""))
        if not path:
            return "missing"
        source = summary(path, module)
        data = set(_package_data(path.parent)) if path.name == "__init__.py" else set()
        if not is_ours(module):
            # A single file lies among the project's other files. Its data are those that it opened, or names.
            data |= {path.parent / name for name in loaded.opened.get(module, ())}
            data |= _named_data(path.parent, source.strings)
        data = {file for file in data if file.is_file() and file.name not in loaded.written}
        self.files |= {path, *data}
        digests = {os.path.relpath(file, path.parent): self._file_digest(file) for file in data}
        return value_digest([source.digest, digests])[:16]

    def digests(self, loaded: Loaded) -> dict[str, str]:
        """By module."""
        for module in loaded.ours:
            if module not in self._of_ours:
                self._of_ours[module] = self._digest(module, loaded)
        digests = {module: self._of_ours[module] for module in loaded.ours}
        digests |= {module: self._digest(module, loaded) for module in loaded.places}
        return dict(sorted(digests.items()))
