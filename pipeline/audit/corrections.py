"""The auditor's changes, saved into the same files that a person could write, with undo."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from pipeline.common import tables
from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic
from pipeline.common.sheet_edits import edited
from pipeline.common.sheets import match_id, read_sheet
from pipeline.corpora.corrections import SHIFTS, listed_trials, read_shifts
from pipeline.corpora.tokens import MAX_WORDS, require_speakable, spoken_words
from pipeline.layout import ARTIFACTS, SCRATCH
from pipeline.settings.corpus import Corrections
from pipeline.settings.project import Settings
from pipeline.speech.textgrid import Span, corrected_files, file_stem, read_textgrid, textgrid_text

Text = Annotated[str, Field(max_length=500)]
Number = Annotated[float, Field(ge=-100_000, le=100_000)]
Contents = dict[Path, bytes | None]
MAX_UNDO = 500


class Change(BaseModel):
    """What the page may ask for one trial."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    trial: str
    words: Annotated[list[tuple[Text, Number, Number]], Field(max_length=MAX_WORDS)] | None = None
    pronunciation: tuple[Text, Text] | None = None
    shift: tuple[Number, Number, Number] | None = None
    checked: bool | None = None
    exclude: Text | None = None
    include: bool = False


def marks(files: Corrections, trials: set[str]) -> dict[str, list[str]]:
    """The trials that are checked, corrected and excluded."""
    corrected = {*read_shifts(files.gaze, trials), *corrected_files(files.textgrids, trials)}
    listed = {"checked": files.checked, "excluded": files.exclude}
    return {name: sorted(t for t, _ in listed_trials(path, trials)) for name, path in listed.items()} | {
        "corrected": sorted(corrected)
    }


def _spans(words: list[tuple[str, float, float]]) -> list[Span]:
    """An emptied word goes, and one that became several shares its time among them."""
    spans: list[Span] = []
    for label, start, end in words:
        if (parts := spoken_words(label)) and not 0 <= start < end:
            raise GazecapError(
                f"{label!r} would run from {start:g} to {end:g} s; a word starts before it ends"
            )
        step = (end - start) / max(len(parts), 1)
        spans += [
            (word, round(start + n * step, 6), round(start + (n + 1) * step, 6))
            for n, word in enumerate(parts)
        ]
    require_speakable([word for word, _, _ in spans])
    for (word, _, end), (following, start, _) in pairwise(spans):
        if end > start + 1e-6:
            raise GazecapError(f"{word!r} would end after {following!r} starts")
    return spans


class Editor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._files = settings, settings.corrections
        self._history: list[tuple[str, Contents, Contents]] = []
        kept, dropped = (
            tables.read_table(ARTIFACTS / f"aligned/{name}.parquet") for name in ("trials", "exclusions")
        )
        self.trials = {*kept.trial, *dropped.trial}
        for _, path in self._files:
            self._inside(path)

    @staticmethod
    def _inside(path: Path) -> Path:
        if not path.resolve().is_relative_to(Path.cwd().resolve()):
            raise GazecapError(
                f"{path} lies outside the project's folder, and the page only edits files inside it"
            )
        return path

    def _grid(self, trial: str) -> Path:
        folder = self._inside(self._files.textgrids)
        return self._inside(
            corrected_files(folder, self.trials).get(trial, folder / f"{file_stem(trial)}.TextGrid")
        )

    def state(self, trial: str | None) -> dict[str, Any]:
        for _, path in self._files:
            self._inside(path)
        found = {
            "trial": trial,
            "marks": marks(self._files, self.trials),
            "timed": self._settings.gaze == "samples",
        }
        if trial is None:
            return found
        files, grid = self._files, self._grid(self._known(trial))
        reasons = {
            name: row["reason"] for name, row in listed_trials(files.exclude, self.trials, {"reason": []})
        }
        sounds = (
            read_sheet(files.pronunciations, {"word": []}, {"ipa": []})
            if files.pronunciations.exists()
            else []
        )
        saved = {
            "words": read_textgrid(grid) if grid.exists() else None,
            "shift": read_shifts(files.gaze, self.trials).get(trial, (0, 0, 0)),
            "checked": trial in found["marks"]["checked"],  # type: ignore[index]
            "reason": reasons.get(trial),
            "pronunciations": [(row["word"].lower(), row["ipa"]) for row in sounds],
        }
        return found | {"saved": saved}

    def _known(self, trial: str) -> str:
        if trial not in self.trials:
            raise GazecapError(f"There is no trial {trial!r}")
        return trial

    def _new_texts(self, change: Change) -> Iterator[tuple[Path, str]]:
        files, trial = self._files, self._known(change.trial)

        def row(path: Path, columns: dict[str, list[str]], values: dict[str, str] | None) -> tuple[Path, str]:
            own = None if values is None else {"trial": trial} | values
            return path, edited(
                self._inside(path),
                {"trial": []} | columns,
                lambda name: match_id(name, self.trials) == trial,
                own,
            )

        if change.words is not None:
            yield (
                (grid := self._grid(trial)),
                textgrid_text(_spans(change.words), 0, grid if grid.exists() else None),
            )
        if change.checked is not None:
            yield row(files.checked, {}, {} if change.checked else None)
        if change.exclude is not None or change.include:
            if not (reason := " ".join((change.exclude or "").split())) and not change.include:
                raise GazecapError("give a reason for excluding this trial")
            yield row(files.exclude, {"reason": []}, None if change.include else {"reason": reason})
        if change.shift is not None:
            if self._settings.gaze != "samples":
                raise GazecapError("this gaze has no times or positions to move")
            values = {
                name: f"{value:.4f}".rstrip("0").rstrip(".")
                for name, value in zip(SHIFTS, change.shift, strict=True)
            }
            # With a fourth decimal, 1.250 cannot be taken for 1,250.
            values = {name: text + "0" * (len(text.partition(".")[2]) == 3) for name, text in values.items()}
            yield row(files.gaze, SHIFTS, values if any(change.shift) else None)
        if change.pronunciation is not None:
            yield files.pronunciations, self._pronunciations(*change.pronunciation)

    def _pronunciations(self, word: str, ipa: str) -> str:
        from pipeline.speech.acoustic import AcousticModel
        from pipeline.speech.lexicon import read_overrides

        path, ipa = self._inside(self._files.pronunciations), " ".join(ipa.split())
        values = {"word": word, "ipa": ipa, "phones": ""} if ipa else None
        text = edited(
            path, {"word": [], "ipa": [], "phones": []}, lambda name: spoken_words(name) == [word], values
        )
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            (trial_copy := Path(folder, path.name)).write_text(text, encoding="utf-8")
            try:
                read_overrides(
                    trial_copy, AcousticModel(self._settings.speech, self._settings.language), {word}
                )
            except GazecapError as error:
                raise GazecapError(str(error).replace(str(trial_copy), str(path))) from error
        return text

    def save(self, change: Change) -> None:
        after: Contents = {path: text.encode() for path, text in self._new_texts(change)}
        self._history = [*self._history[-MAX_UNDO:], (change.trial, _read(after), after)]
        _write(after)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> str:
        """Puts back the files' exact bytes, and returns the trial that the change was to."""
        if not self._history:
            raise GazecapError("There is nothing to undo")
        trial, before, after = self._history[-1]
        if _read({self._inside(path): None for path in after}) != after:
            raise GazecapError(
                f"{next(iter(after))} was changed by something else since, so this is not undone"
            )
        _write(before)
        self._history.pop()
        return trial


def _read(files: Contents) -> Contents:
    return {path: path.read_bytes() if path.exists() else None for path in files}


def _write(files: Contents) -> None:
    for path, content in files.items():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            with atomic(path.resolve()) as partial:
                partial.write_bytes(content)
