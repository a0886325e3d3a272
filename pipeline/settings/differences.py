"""How a run's settings differ from the paper's experiment, which is the `paper` preset."""

from pathlib import Path
from typing import Any

from pipeline.reading.yaml_text import inline
from pipeline.settings.load import build, flat, preset
from pipeline.settings.project import Settings

# These cannot change a model's scores: they say where files lie, what runs are made, or how reports are drawn.
# Every other setting is compared, so a new one needs no entry.
IRRELEVANT = {
    *("version", "preset", "encoding", "mirrors", "max_excluded_share", "device", "models", "control_model"),
    *("neighbours", "ssd_pair", "didec.gaze_archive", "didec.audio", "study", "corrections", "suspects"),
    *("own_models", "own_captions", "user", "analysis", "figures"),
    *(
        "pretraining.threads",
        "training.threads",
        "statistics",
        "green",
        "effect",
        "sweep",
        "saliency.sigma_deg",
    ),
}


def _values(settings: Settings) -> dict[str, Any]:
    def by_name(value: Any) -> Any:
        """The same file may lie anywhere."""
        if isinstance(value, list | tuple):
            return list(map(by_name, value))
        return value.name.replace(".tar.gz", ".txt") if isinstance(value, Path) else value

    values = flat(settings.model_dump())
    if settings.screen.has_degrees:
        values["saliency.sigma_px"] = round(settings.sigma_px, 1)
    values["prior.with_gaze"] = bool(settings.prior.model) and settings.prior.with_gaze
    return {
        n: by_name(value) for n, value in values.items() if IRRELEVANT.isdisjoint([n, n.partition(".")[0]])
    }


def differences(settings: Settings) -> list[str]:
    """A line for each section of params.yaml that differs, with this run's values and then the paper's."""
    paper, sections = _values(build(preset("paper"), "the paper preset")), dict[str, list[str]]()
    for name, value in _values(settings).items():
        if value != paper[name]:
            difference = f"{name} is {inline(value)} (paper: {inline(paper[name])})"
            sections.setdefault(name.rpartition(".")[0], []).append(difference)
    return ["; ".join(found) + "." for found in sections.values()]
