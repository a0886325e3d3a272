"""Reading and checking params.yaml."""

import difflib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from pipeline.common.errors import GazecapError
from pipeline.layout import PARAMS, WORKFLOW
from pipeline.reading.encodings import expect_text
from pipeline.reading.userfiles import MB, read_text
from pipeline.reading.yaml_text import parse_yaml, with_numbers
from pipeline.settings.project import Settings
from pipeline.settings.section import Excerpt

log = logging.getLogger(__name__)
COW_ARCHIVE = Path("data/cow-big.tar.gz")
PRESETS = ("paper", "protocol")
UNTYPED = ("user", "sweep.grid")
BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def fields(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting, by its dotted name."""
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from fields(type(field.default), f"{name}.")
        else:
            yield prefix + name, field


def flat(values: Mapping[str, Any]) -> dict[str, Any]:
    """Sections opened into dotted names."""
    sections = {name for name, field in Settings.model_fields.items() if isinstance(field.default, BaseModel)}
    opened: dict[str, Any] = {}
    for name, value in values.items():
        if name in sections and isinstance(value, Mapping | None):
            opened |= {f"{name}.{key}": inner for key, inner in (value or {}).items()}
        else:
            opened[str(name)] = value
    return opened


def setting_name(argument: str, value: Any) -> str:
    """What params.yaml calls the value that a step gets as this argument. An excerpt's fields name themselves."""
    sections = {type(field.default): name for name, field in Settings.model_fields.items()}
    if isinstance(value, Excerpt):
        return ""
    if isinstance(value, BaseModel):
        return sections.get(type(value), argument)
    alike = [name for name, _ in fields() if name.rpartition(".")[2] == argument]
    return alike[0] if len(alike) == 1 else argument


def build(values: Mapping[str, Any], origin: object) -> Settings:
    """Settings from dotted names, or one error that lists all that is wrong with them."""
    known = dict(fields())
    problems = [f"{name} is not a setting{_suggestion(name, known)}" for name in values if name not in known]
    nested: dict[str, Any] = {}
    for name in known.keys() & values.keys():
        section, _, key = name.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[key] = values[name]
    try:
        settings = Settings(**nested)
    except ValidationError as error:
        problems += [_explain(detail, known) for detail in error.errors()]
    if problems:
        raise GazecapError(f"{origin}: " + "; ".join(dict.fromkeys(problems)))
    return settings


def changed(settings: Settings, values: Mapping[str, Any], origin: object) -> Settings:
    return build(flat(settings.model_dump(mode="json")) | dict(values), origin)


def preset(name: str) -> dict[str, Any]:
    return read_values(WORKFLOW / "presets" / f"{name}.yaml")


def read_values(path: Path) -> dict[str, Any]:
    """What a file states, by dotted name."""
    if not isinstance(content := parse_yaml(read_text(path, MB), path), dict | None):
        raise GazecapError(f"{path}: expected lines of the form `name: value`")
    return flat(content or {})


def as_stated(values: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that cannot be null is not stated if it is left empty."""
    needs_value = {name for name, field in fields() if type(None) not in get_args(field.annotation)}
    return {
        name: with_numbers(value) if name in UNTYPED else value
        for name, value in values.items()
        if value is not None or name not in needs_value
    }


def with_defaults(stated: Mapping[str, Any], origin: object) -> Settings:
    """What is not stated comes from the preset, or else from the defaults of the corpus."""
    values = preset("study") if stated.get("corpus") == "study" else {}
    if stated.get("preset") in PRESETS:
        values |= preset(stated["preset"])
    if "vectors.file" in values and not Path(values["vectors.file"]).exists() and COW_ARCHIVE.exists():
        values["vectors.file"] = str(COW_ARCHIVE)
    return build(values | dict(stated), origin)


def load_settings(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Settings:
    """From weakest to strongest: the defaults, the preset, the file, and `overrides`.

    From here on, the project's text files are read in its language or its encoding.
    """
    if not path.exists():
        raise GazecapError(
            f"{path} does not exist; go to a project's folder, or make one with `gazecap init`"
        )
    expect_text()
    values, extra = as_stated(read_values(path)), as_stated(flat(overrides or {}))
    if values.get("version") in range(1, Settings().version):
        raise GazecapError(f"{path} is of an earlier gazecap; run `gazecap migrate` once in this folder")
    if isinstance(values.get("user"), dict) and isinstance(extra.get("user"), dict):
        extra["user"] = values["user"] | extra["user"]
    title = (values | extra).get("preset")
    of_preset = preset(title) if title in PRESETS else {}
    settings = with_defaults(values | extra, f"{path} with --config" if extra else path)
    if own := [name for name in of_preset if values.get(name, of_preset[name]) != of_preset[name]]:
        log.warning("%s has its own %s, so the %s preset leaves those alone", path, ", ".join(own), title)
    expect_text(settings.language, settings.encoding)
    return settings


def in_project() -> bool:
    snakefile = Path("Snakefile")
    return PARAMS.exists() and snakefile.exists() and "pipeline.layout" in read_text(snakefile)


def settings_for_command(options: Mapping[str, Any]) -> Settings:
    """The project's settings if this folder has any, under the options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    return changed(load_settings() if in_project() else Settings(), given, "the options")


def _suggestion(name: str, known: Mapping[str, FieldInfo]) -> str:
    if inside := [other for other in known if other.startswith(f"{name}.")]:
        return f" but a section, with settings such as {inside[0]}"
    elsewhere = [other for other in known if other.rpartition(".")[2] == name.rpartition(".")[2]]
    close = difflib.get_close_matches(name, elsewhere or known, 1, 0 if elsewhere else 0.6)
    own = (
        ""
        if "." in name
        else f"; a value for your own rules goes under user, as in --config user='{{{name}: 1}}'"
    )
    return (f" (did you mean {close[0]}?)" if close else "") + own


def allowed_range(field: FieldInfo) -> str:
    limits = [
        f"{text} {getattr(m, key)}" for m in field.metadata for key, text in BOUNDS.items() if hasattr(m, key)
    ]
    return " and ".join(limits)


def _explain(detail: Any, known: Mapping[str, FieldInfo]) -> str:
    if not detail["loc"]:
        return detail["msg"].removeprefix("Value error, ")
    place = detail["loc"]
    name = next((n for n in (".".join(map(str, place[:2])), place[0]) if n in known), None)
    rule = detail["msg"].replace("Input should", "it should").removeprefix("Value error, ")
    if name is None:  # of a whole section
        return f"{place[0]}: {rule}"
    if name in ("own_models", "own_captions", "trackers", "analysis.contrasts", "analysis.windows"):
        return f"{'.'.join(map(str, detail['loc']))}: {rule} ({known[name].description})"
    if limits := allowed_range(known[name]):
        rule = f"it should be {'a whole' if 'int' in str(known[name].annotation) else 'a'} number, {limits}"
    return f"{name} is {repr(detail['input'])[:60]}, but {rule}"
