"""The code behind a job: the modules that its process loaded, and a digest of each.

Of our own modules, only the definitions that the job's function can reach count, so a new table or report reruns
nothing else. With a plug-in, which may call anything, every module counts whole.
"""

import site
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path

from pipeline.common.files import file_digest, value_digest
from pipeline.layout import PACKAGE
from pipeline.records.source import ALWAYS, Summary, summary

# Where a module of the user's lay when its job ran, by name.
Places = Mapping[str, str]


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
    libraries = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    places = {}
    for name, module in list(sys.modules.items()) if plugins else ():
        path = Path(str(getattr(module, "__dict__", {}).get("__file__")))
        is_library = any(map(path.is_relative_to, libraries)) and name.partition(".")[0] not in packages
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


class Code:
    """The source files as they are when each is first asked for."""

    def __init__(self) -> None:
        self._sources: dict[tuple[str, str], tuple[Path, Summary] | None] = {}
        self._digests: dict[str, dict[str, str]] = {}
        self._beside: dict[Path, set[str]] = {}
        self.files: set[Path] = set()

    def _source(self, module: str, place: str = "") -> tuple[Path, Summary] | None:
        if (module, place) not in self._sources:
            path = source_file(module, place)
            self._sources[module, place] = (path, summary(path, module)) if path else None
        return self._sources[module, place]

    def _meant(self, use: str) -> Iterator[tuple[str, str]]:
        """The definitions of ours that a dotted name stands for."""
        module, *rest = use.split(".")
        while is_ours(module) and (source := self._source(module)):
            own = source[1]
            if not rest:
                yield from ((module, name) for name in own.definitions)
            elif rest[0] in own.definitions:
                yield module, rest[0]
            elif rest[0] in own.imports:
                yield from self._meant(".".join([own.imports[rest[0]], *rest[1:]]))
            else:
                module = f"{module}.{rest.pop(0)}"
                continue
            return

    def _reached(self, call: str, loaded: Collection[str] | None) -> dict[str, set[str]]:
        reached: dict[str, set[str]] = {}
        pending = [*self._meant(call.replace(":", ".")), *((module, ALWAYS) for module in loaded or ())]
        while pending:
            module, name = pending.pop()
            if (loaded is None or module in loaded) and name not in reached.setdefault(module, set()):
                reached[module].add(name)
                if source := self._source(module):
                    pending += [
                        found for use in source[1].definitions[name].uses for found in self._meant(use)
                    ]
                    pending.append((module, ALWAYS))
        return reached

    def _data(self, module: str, folder: Path, strings: set[str]) -> list[Path]:
        """A data file counts if it lies beside the module, which has its name as a string. So does a folder of ours."""
        if folder not in self._beside:
            self._beside[folder] = {item.name for item in folder.iterdir()}
        named = [folder / name for name in strings & self._beside[folder]]
        folders = [item for item in named if is_ours(module) and not (item / "__init__.py").exists()]
        return sorted(filter(Path.is_file, [*named, *(file for item in folders for file in item.rglob("*"))]))

    def _digest(
        self, module: str, names: Collection[str] | None, place: str, written: Collection[str]
    ) -> str:
        if not (source := self._source(module, place)):
            return "missing"
        path, own = source
        counted = {name: part for name, part in own.definitions.items() if names is None or name in names}
        strings = {text for part in counted.values() for text in part.strings}
        data = self._data(module, path.parent, strings if is_ours(module) else strings - set(written))
        self.files |= {path, *data}
        parts = {name: part.digest for name, part in counted.items()}
        return value_digest([parts, own.imports if names is None else None, *map(file_digest, data)])[:16]

    def digests(
        self, call: str, loaded: Collection[str] | None, places: Places, written: Collection[str] = ()
    ) -> dict[str, str]:
        """By module. Without `loaded`, these are all of ours that the `call` could load.

        `written` names the files that a plug-in wrote, such as its log. They are not its data.
        """
        if (key := repr((call, loaded and sorted(loaded), places, written))) not in self._digests:
            reached = self._reached(call, None if loaded is None else set(filter(is_ours, loaded)))
            self._digests[key] = {
                module: self._digest(
                    module, None if places else reached[module], places.get(module, ""), written
                )
                for module in sorted({*reached, *places})
            }
        return self._digests[key]
