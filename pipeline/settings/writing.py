"""Writing params.yaml. What is written there stands against a preset, so a file says no more than it has to."""

from pipeline.reading.yaml_text import inline
from pipeline.settings.load import fields, flat, with_defaults
from pipeline.settings.project import Settings

TO_LOOK_AT = {
    "didec": "corpus version preset device models seeds training.epochs training.learning_rate",
    "study": """corpus version language screen.width_px screen.height_px screen.width_cm screen.distance_cm
        study.sheet study.boxes study.area_roles study.image_onset study.image_offset study.audio_onset
        study.words_file study.image_scaling study.image_width_px study.image_height_px
        analysis.by analysis.aligned_to analysis.before_s analysis.after_s analysis.bin_s analysis.source
        analysis.denominator analysis.keep_if analysis.drop_if analysis.max_track_loss analysis.drop_participants
        analysis.windows analysis.contrasts""",
}
# The presets set these. They are listed without a value, since `dvc exp run -S` changes only what is listed.
LEFT_OPEN = ("models", "seeds", "training.epochs", "training.learning_rate")
SHORT = (
    "# A setting that is empty or not listed has its default, or its preset's value.\n"
    "# `gazecap init --all-settings DIR` writes a file with every setting.\n"
)


def params_text(settings: Settings, everything: bool = False) -> str:
    """The settings to look at, and those that differ from their default. Or `everything`, with its value."""
    values, known = flat(settings.model_dump(mode="json")), dict(fields())
    chosen = {"corpus": settings.corpus, "preset": settings.preset}
    usual = flat(with_defaults(chosen, "the defaults").model_dump(mode="json")) | {"preset": "none"}
    wanted = [name for name in known if everything or values[name] != usual[name]]
    sections: dict[str, list[str]] = {}
    for name in dict.fromkeys([*TO_LOOK_AT[settings.corpus].split(), *wanted]):
        (section, _, key), comment = name.rpartition("."), known[name].description
        entry = f"{'  ' * bool(section)}{key}:"
        if name in LEFT_OPEN and name not in wanted:
            comment = f"{comment}; by default {inline(usual[name])}"
        else:
            entry += f" {inline(values[name])}"
        sections.setdefault(section, [f"{section}:"] * bool(section)).append(f"{entry:34}  # {comment}")
    return SHORT * (not everything) + "\n".join("\n".join(lines) + "\n" for lines in sections.values())
