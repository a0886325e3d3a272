"""Reading, checking and writing params.yaml."""

import difflib
import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from pipeline.common.errors import GazecapError
from pipeline.common.userfiles import MB, read_text
from pipeline.layout import PARAMS, WORKFLOW
from pipeline.settings import older
from pipeline.settings.project import Settings
from pipeline.settings.section import RETIRED

log = logging.getLogger(__name__)
COW_ARCHIVE = Path("data/cow-big.tar.gz")
PRESETS = ("paper", "protocol")
COMMON: dict[str, tuple[str, ...]] = {
    "didec": ("corpus", "models", "seeds", "device"),
    "study": ("corpus", "language", "screen", "study", "analysis"),
}
# What `gazecap init` writes for a study.
FOR_A_LAB = [
    "corpus",
    "version",
    "language",
    "screen",
    "study.sheet",
    "study.boxes",
    "study.area_roles",
    "study.image_onset",
    "study.image_offset",
    "study.audio_onset",
    "study.words_file",
    "study.image_scaling",
    "study.image_width_px",
    "study.image_height_px",
    "analysis.by",
    "analysis.aligned_to",
    "analysis.before_s",
    "analysis.after_s",
    "analysis.bin_s",
    "analysis.source",
    "analysis.denominator",
    "analysis.keep_if",
    "analysis.drop_if",
    "analysis.max_track_loss",
    "analysis.drop_participants",
    "analysis.windows",
    "analysis.contrasts",
]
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
    """What params.yaml calls the value that a step gets as this argument."""
    sections = {type(field.default): name for name, field in Settings.model_fields.items()}
    if isinstance(value, BaseModel):
        return sections.get(type(value), argument)
    alike = [name for name, _ in fields() if name.rpartition(".")[2] == argument]
    return alike[0] if len(alike) == 1 else argument


def build(values: Mapping[str, Any], origin: object) -> Settings:
    """Settings from dotted names, or one error that lists all that is wrong with them."""
    known = dict(fields())
    problems = [f"{name} is not a setting{_suggestion(name, known)}" for name in values if name not in known]
    kept = values["keep"] if isinstance(values.get("keep"), list) else []
    problems += [
        f"keep: {n} is not a setting{_suggestion(str(n), known)}" for n in kept if str(n) not in known
    ]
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
    return flat(_read_yaml(WORKFLOW / "presets" / f"{name}.yaml"))


def load_settings(path: Path = PARAMS, overrides: Mapping[str, Any] | None = None) -> Settings:
    """A preset replaces the defaults. Values that the file changes or keeps stand, and `overrides` come last."""
    if not path.exists():
        raise GazecapError(
            f"{path} does not exist; go to a project's folder, or make one with `gazecap init`"
        )
    values, extra = flat(_read_yaml(path)), flat(overrides or {})
    if isinstance(values.get("user"), dict) and isinstance(extra.get("user"), dict):
        extra["user"] = values["user"] | extra["user"]
    version = values.get("version", 1)
    if (name := (values | extra).get("preset")) in PRESETS:
        defaults = flat(Settings().model_dump(mode="json")) | older.defaults(version)
        values = older.implied(version, {"corpus": None}) | _under_preset(name, values, extra, defaults, path)
    else:
        values = older.implied(version, values | extra) | values
    if version not in (1, 2) and values.get("corpus") == "study":
        values = preset("study") | values
    return build(values | extra, f"{path} with --config" if extra else path)


def _under_preset(
    title: str, stated: dict[str, Any], extra: Mapping[str, Any], defaults: Mapping[str, Any], path: Path
) -> dict[str, Any]:
    """params.yaml lists every setting, so a default in it counts as no choice unless `keep` names it."""
    values, keep = preset(title), {**stated, **extra}.get("keep")
    if "vectors.file" in values and not Path(values["vectors.file"]).exists() and COW_ARCHIVE.exists():
        values["vectors.file"] = str(COW_ARCHIVE)
    chosen = {*extra, *map(str, keep if isinstance(keep, list) else [])}
    replaced = [
        name
        for name, value in stated.items()
        if name in values and name not in chosen and value == defaults[name] != values[name]
    ]
    if replaced:
        log.warning(
            "The %s preset replaces these values of %s, since they are gazecap's defaults. To hold on to one, "
            "list its name under `keep`.\n%s",
            title,
            path,
            "\n".join(f"  {name}: {inline(stated[name])} → {inline(values[name])}" for name in replaced),
        )
    return values | {name: value for name, value in stated.items() if name not in replaced}


def settings_for_command(options: Mapping[str, Any]) -> Settings:
    """The project's settings if this folder has any, under the options that were given."""
    is_project = (
        PARAMS.exists() and Path("Snakefile").exists() and "pipeline.layout" in read_text(Path("Snakefile"))
    )
    given = {name: value for name, value in options.items() if value is not None}
    return changed(load_settings() if is_project else Settings(), given, "the options")


class _Loader(yaml.SafeLoader):
    """Refuses a key that stands twice; YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> Mapping[str, Any]:
    try:
        content = yaml.load(read_text(path, MB), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise GazecapError(f"{path}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise GazecapError(f"{path}: not valid YAML ({' '.join(str(error).split())})") from error
    if not isinstance(content, dict | None):
        raise GazecapError(f"{path}: expected lines of the form `name: value`")
    return content or {}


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
    name = next(n for n in (".".join(map(str, detail["loc"][:2])), detail["loc"][0]) if n in known)
    rule = detail["msg"].replace("Input should", "it should")
    rule = rule.removeprefix("Value error, ")
    if name in ("own_models", "own_captions", "trackers", "analysis.contrasts", "analysis.windows"):
        return f"{'.'.join(map(str, detail['loc']))}: {rule} ({known[name].description})"
    if limits := allowed_range(known[name]):
        rule = f"it should be {'a whole' if 'int' in str(known[name].annotation) else 'a'} number, {limits}"
    return f"{name} is {repr(detail['input'])[:60]}, but {rule}"


def inline(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, width=1000, allow_unicode=True, sort_keys=False)
    return json.dumps(value) if "\n" in text.strip() else text.strip()[1:-1]


def _commented(names: list[str], values: Mapping[str, Any]) -> list[str]:
    known, lines, current = dict(fields()), [], ""
    for name in names:
        section, _, key = name.rpartition(".")
        if section != current:
            lines += ["", f"{section}:"] if section else [""]
            current = section
        entry = f"{'  ' * bool(section)}{key}: {inline(values[name])}"
        lines.append(f"{entry:34}  # {known[name].description}")
    return lines


def params_text(settings: Settings) -> str:
    """params.yaml: every setting with its comment, the common ones first. A retired one stands only if it is in use."""
    values = flat(settings.model_dump(mode="json"))
    names = [n for n, field in fields() if field.json_schema_extra != RETIRED or values[n] != field.default]
    common = [name for group in COMMON[settings.corpus] for name in names if name.partition(".")[0] == group]
    lines = [
        "# The settings that most projects change",
        *_commented(common, values),
        "",
        "# The rest can usually stay as it is. docs/settings.md explains the groups.",
        *_commented([name for name in names if name not in common], values),
    ]
    return "\n".join(lines) + "\n"


def new_study_text() -> str:
    """A new study's params.yaml. What it leaves out comes from the preset `study`."""
    values = flat(build(preset("study"), "the preset").model_dump(mode="json"))
    names = [name for own in FOR_A_LAB for name in values if own in (name, name.partition(".")[0])]
    title = (
        "# The settings that a study has to look at. `gazecap init --all-settings DIR` writes the others too."
    )
    return "\n".join([title, *_commented(names, values)]) + "\n"
