"""The auditor's changes, saved into the same files that a person could write, with undo and redo."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from pipeline import tables
from pipeline.audit.saved import SHEETS, participants_of, read_saved
from pipeline.audit.sheet_edits import edited
from pipeline.audit.words import checked_spans, uncorrected
from pipeline.common.errors import GazecapError
from pipeline.common.files import write_bytes
from pipeline.corpus.corrections import SHIFTS, Shift
from pipeline.corpus.tokens import MAX_WORDS, require_speakable, spoken_words
from pipeline.layout import ARTIFACTS, SCRATCH
from pipeline.reading.sheets import match_id
from pipeline.settings.project import Settings
from pipeline.speech.textgrid import Span, corrected_files, file_stem, read_textgrid, textgrid_text

Text = Annotated[str, Field(max_length=500)]
Number = Annotated[float, Field(ge=-100_000, le=100_000)]
Contents = dict[Path, bytes | None]
MAX_UNDO = 500


class Parts(BaseModel):
    """New values for some of the parts of `read_saved`, or for the words. Null takes a correction away."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    words: Annotated[list[tuple[Text, Number, Number]], Field(max_length=MAX_WORDS)] = []
    transcript: Annotated[str, Field(max_length=50_000)] | None = None
    pronunciation: Annotated[list[Text], Field(max_length=100)] | None = None
    shift: tuple[Number, Number, Number] | None = None
    participant_shift: tuple[Number, Number, Number] | None = None
    checked: bool | None = None
    reason: Text | None = None


class Change(BaseModel):
    """What the page asks for one trial, or for the pronunciation of one `word`. It believes each part `was` so."""

    model_config = ConfigDict(extra="forbid")
    trial: str
    word: Text = ""
    new: Parts
    was: dict[str, Any]


class Step(NamedTuple):
    trial: str
    before: Contents
    after: Contents


def _shift_cells(shift: Shift) -> dict[str, str]:
    """With a fourth decimal, 1.250 cannot be taken for 1,250."""
    texts = (f"{value + 0.0:.4f}".rstrip("0").rstrip(".") for value in shift)
    return {
        name: text + "0" * (len(text.partition(".")[2]) == 3)
        for name, text in zip(SHIFTS, texts, strict=True)
    }


def _inside(path: Path) -> Path:
    if not path.resolve().is_relative_to(Path.cwd().resolve()):
        raise GazecapError(
            f"{path} lies outside the project's folder, and the page only edits files inside it"
        )
    return path


class Editor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._files = settings, settings.corrections
        self.done, self.undone = list[Step](), list[Step]()
        kept, dropped, quality = (
            tables.read_table(ARTIFACTS / f"aligned/{name}.parquet")
            for name in ("trials", "exclusions", "alignment_quality")
        )
        self._participant_of = participants_of(kept, dropped)
        self._audio_s = quality.set_index("trial").audio_s.dropna().to_dict()
        self.state(None)

    def _grid(self, trial: str) -> Path:
        folder = self._files.textgrids
        return _inside(
            corrected_files(folder, self._participant_of).get(trial, folder / f"{file_stem(trial)}.TextGrid")
        )

    def state(self, trial: str | None) -> dict[str, Any]:
        """What the files say now: all the corrections, and the words of that trial."""
        for _, path in self._files:
            _inside(path)
        saved = read_saved(self._files, self._participant_of, self._settings.language)
        if trial is None:
            return saved
        if trial not in self._participant_of:
            raise GazecapError(f"There is no trial {trial!r}")
        grid = self._grid(trial)
        return saved | {"words": {trial: read_textgrid(grid) if grid.exists() else uncorrected(trial)}}

    def _row(
        self, sheet: str, is_it: Callable[[Mapping[str, str]], bool], values: dict[str, str] | None
    ) -> tuple[Path, str]:
        path = getattr(self._files, sheet)
        return path, edited(path, SHEETS[sheet], is_it, values)

    def _own_row(self, sheet: str, trial: str, cells: dict[str, str] | None) -> tuple[Path, str]:
        def is_it(row: Mapping[str, str]) -> bool:
            return bool(row["trial"]) and match_id(row["trial"], self._participant_of) == trial

        return self._row(sheet, is_it, None if cells is None else {"trial": trial} | cells)

    def _words(self, trial: str, words: list[Span], now: list[Span]) -> tuple[Path, str]:
        if trial not in set(tables.read_table(ARTIFACTS / "corpus/trials.parquet", ["trial"]).trial):
            raise GazecapError("this trial needs a transcript first. Give it one, and wait for the rebuild")
        audio_s, grid = (
            max([self._audio_s.get(trial, math.inf), *(end for *_, end in now)]),
            self._grid(trial),
        )
        return grid, textgrid_text(checked_spans(words, audio_s), 0, grid if grid.exists() else None)

    def _transcript(self, trial: str, text: str | None) -> tuple[Path, str]:
        if self._grid(trial).exists():
            raise GazecapError(
                f"this trial's words are those of {self._grid(trial)}; change the words instead"
            )
        if text is not None:
            require_speakable(spoken_words(text))
        return self._own_row("transcripts", trial, None if text is None else {"transcript": text})

    def _shift(self, trial: str, part: str, shift: Shift | None) -> tuple[Path, str]:
        if self._settings.gaze != "samples":
            raise GazecapError("this gaze has no times or positions to move")
        cells, who = _shift_cells(shift) if shift else None, self._participant_of[trial]
        if part == "shift":
            return self._own_row("gaze", trial, cells)

        def is_it(row: Mapping[str, str]) -> bool:
            return (
                not row["trial"] and match_id(row["participant"], set(self._participant_of.values())) == who
            )

        return self._row("gaze", is_it, cells and {"participant": who} | cells)

    def _pronunciation(self, word: str, variants: list[str], now: list[str]) -> tuple[Path, str]:
        """One variant is added, replaced or removed, and only its row changes."""
        from pipeline.speech.acoustic import AcousticModel
        from pipeline.speech.lexicon import read_overrides

        former = next((ipa for ipa in now if ipa not in variants), "")
        ipa = next((ipa for ipa in variants if ipa not in now), "")

        def is_it(row: Mapping[str, str]) -> bool:
            applies = row["language"] in ("", self._settings.language)
            return applies and spoken_words(row["word"]) == [word] and row["ipa"] == former != ""

        path, text = self._row(
            "pronunciations", is_it, {"word": word, "ipa": ipa, "phones": ""} if ipa else None
        )
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            (copy := Path(folder, path.name)).write_text(text, encoding="utf-8")
            try:
                read_overrides(copy, AcousticModel(self._settings.speech, self._settings.language), {word})
            except GazecapError as error:
                raise GazecapError(str(error).replace(str(copy), str(path))) from error
        return path, text

    def _new_texts(self, change: Change, now: dict[str, Any]) -> Iterator[tuple[Path, str]]:
        trial, new = change.trial, change.new
        if "checked" in now:
            yield self._own_row("checked", trial, {} if new.checked else None)
        if "reason" in now:
            yield self._own_row("exclude", trial, None if new.reason is None else {"reason": new.reason})
        if "words" in now:
            yield self._words(trial, new.words, now["words"])
        if "transcript" in now:
            yield self._transcript(trial, new.transcript)
        if "pronunciation" in now:
            yield self._pronunciation(change.word, new.pronunciation or [], now["pronunciation"] or [])
        for part in now.keys() & {"shift", "participant_shift"}:
            yield self._shift(trial, part, getattr(new, part))

    def save(self, change: Change) -> bool:
        """Saves nothing and returns false if the files are not as the page believes."""
        saved, new = self.state(change.trial), change.new.model_dump(mode="json", exclude_unset=True)
        keys = {"participant_shift": self._participant_of[change.trial], "pronunciation": change.word}
        now = json.loads(json.dumps({part: saved[part].get(keys.get(part, change.trial)) for part in new}))
        if now == new:  # as when a page asks again, since the answer was lost
            return True
        if now != change.was:
            return False
        after: Contents = {path: text.encode() for path, text in self._new_texts(change, now)}
        step = Step(change.trial, _read(after), after)
        _write(after)
        self.done, self.undone = [*self.done[-MAX_UNDO:], step], []
        return True

    def retrace(self, action: str) -> str:
        """Undoes or redoes a change, to the files' exact bytes. Returns the trial that it was to."""
        source, target = (self.done, self.undone) if action == "undo" else (self.undone, self.done)
        if not source:
            raise GazecapError(f"there is nothing to {action}")
        trial, before, after = source[-1]
        if changed := [path for path, content in _read(after).items() if content != after[path]]:
            raise GazecapError(f"{changed[0]} has been changed by another program since")
        _write(before)
        source.pop()
        target.append(Step(trial, after, before))
        return trial


def _read(files: Contents) -> Contents:
    return {path: _inside(path).read_bytes() if _inside(path).exists() else None for path in files}


def _write(files: Contents) -> None:
    for path, content in files.items():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write_bytes(path.resolve(), content)
