"""The auditor's changes, saved into the same files that a person could write, with undo."""

import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from pipeline import tables
from pipeline.audit.saved import SHEETS, marks, participants_of
from pipeline.audit.sheet_edits import edited
from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic, value_digest
from pipeline.corpus.corrections import NO_SHIFT, SHIFTS, Shift, listed_trials, read_shifts
from pipeline.corpus.tokens import MAX_WORDS, require_speakable, spoken_words
from pipeline.layout import ARTIFACTS, SCRATCH
from pipeline.reading.sheets import match_id, read_sheet
from pipeline.records.record import read_record, record_path
from pipeline.settings.project import Settings
from pipeline.speech.textgrid import (
    UNKNOWN_WORD,
    Span,
    corrected_files,
    file_stem,
    read_textgrid,
    textgrid_text,
)

Text = Annotated[str, Field(max_length=500)]
Number = Annotated[float, Field(ge=-100_000, le=100_000)]
Contents = dict[Path, bytes | None]
MAX_UNDO = 500


class Change(BaseModel):
    """What the page may ask for one trial. `pronunciation` is a word, its new IPA, and the IPA that this replaces.

    `versions` are those of the parts of `Editor.saved` that the change was made to.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    trial: str
    versions: dict[str, str] = {}
    words: Annotated[list[tuple[Text, Number, Number]], Field(max_length=MAX_WORDS)] | None = None
    pronunciation: tuple[Text, Text, Text] | None = None
    shift: tuple[Number, Number, Number] | None = None
    participant_shift: tuple[Number, Number, Number] | None = None
    checked: bool | None = None
    exclude: Text | None = None
    include: bool = False


def _spans(words: list[tuple[str, float, float]], audio_s: float) -> list[Span]:
    """An emptied word goes, and one that became several shares its time among them."""
    spans: list[Span] = []
    for label, start, end in words:
        if (parts := [label] if label == UNKNOWN_WORD else spoken_words(label)) and not 0 <= start < end:
            raise GazecapError(
                f"{label!r} would run from {start:g} to {end:g} s; a word starts before it ends"
            )
        if parts and end > audio_s + 1e-3:
            raise GazecapError(f"{label!r} would end at {end:g} s, but the audio ends at {audio_s:.3f} s")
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


def _shift_cells(shift: Shift) -> dict[str, str]:
    """With a fourth decimal, 1.250 cannot be taken for 1,250."""
    texts = (f"{value + 0.0:.4f}".rstrip("0").rstrip(".") for value in shift)
    return {
        name: text + "0" * (len(text.partition(".")[2]) == 3)
        for name, text in zip(SHIFTS, texts, strict=True)
    }


@lru_cache(1)
def _aligned_words(checksums: tuple[tuple[str, str], ...]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for row in tables.read_tables([Path(name) for name, _ in checksums], tables.WORDS).itertuples():
        found.setdefault(row.trial, []).append((row.word, row.start_s, row.end_s))
    return found


def _uncorrected(trial: str) -> list[Span]:
    """The built pages may still hold a correction that has been undone, so this goes back to the aligner's tables."""
    if not (record := read_record(record_path(ARTIFACTS / "aligned/words.parquet"))):
        raise GazecapError("The words have not been built; run `gazecap audit --edit` again")
    return _aligned_words(
        tuple((name, record["inputs"][name]) for name in record["arguments"]["shards"])
    ).get(trial, [])


def _inside(path: Path) -> Path:
    if not path.resolve().is_relative_to(Path.cwd().resolve()):
        raise GazecapError(
            f"{path} lies outside the project's folder, and the page only edits files inside it"
        )
    return path


class Editor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._files = settings, settings.corrections
        self._history: list[tuple[str, Contents, Contents]] = []
        kept, dropped, quality = (
            tables.read_table(ARTIFACTS / f"aligned/{name}.parquet")
            for name in ("trials", "exclusions", "alignment_quality")
        )
        self._participant_of = participants_of(kept, dropped)
        self._audio_s = quality.set_index("trial").audio_s.dropna().to_dict()
        self._require_inside()

    def _require_inside(self) -> None:
        for _, path in self._files:
            _inside(path)

    def _grid(self, trial: str) -> Path:
        folder = self._files.textgrids
        return _inside(
            corrected_files(folder, self._participant_of).get(trial, folder / f"{file_stem(trial)}.TextGrid")
        )

    def _applies(self, language: str) -> bool:
        return language in ("", self._settings.language)

    def saved(self, trial: str) -> dict[str, Any]:
        """What the files say of a trial. `words` is null if it has no corrected TextGrid."""
        if trial not in self._participant_of:
            raise GazecapError(f"There is no trial {trial!r}")
        self._require_inside()
        files, grid = self._files, self._grid(trial)
        shifts = read_shifts(files.gaze, self._participant_of)
        reasons = {
            name: row["reason"]
            for name, row in listed_trials(files.exclude, self._participant_of, {"reason": []})
        }
        sounds = (
            read_sheet(files.pronunciations, {"word": []}, SHEETS["pronunciations"])
            if files.pronunciations.exists()
            else []
        )
        return {
            "words": read_textgrid(grid) if grid.exists() else None,
            "shift": shifts.trials.get(trial, NO_SHIFT),
            "participant_shift": shifts.participants.get(self._participant_of[trial], NO_SHIFT),
            "reason": reasons.get(trial),
            "pronunciations": [
                (" ".join(spoken_words(row["word"])), row["ipa"])
                for row in sounds
                if row["ipa"] and self._applies(row["language"])
            ],
        }

    def state(self, trial: str | None) -> dict[str, Any]:
        self._require_inside()
        found = {"trial": trial, "marks": marks(self._files, self._participant_of)}
        if trial is None:
            return found
        saved = self.saved(trial)
        versions = {part: value_digest(value) for part, value in saved.items()}
        return found | {"saved": saved | {"uncorrected": _uncorrected(trial)}, "versions": versions}

    def _row(
        self, sheet: str, is_it: Callable[[Mapping[str, str]], bool], values: dict[str, str] | None
    ) -> tuple[Path, str]:
        path = getattr(self._files, sheet)
        return path, edited(path, SHEETS[sheet], is_it, values)

    def _new_texts(self, change: Change, saved: dict[str, Any]) -> Iterator[tuple[Path, str]]:
        trial, who = change.trial, self._participant_of[change.trial]

        def is_trial(row: Mapping[str, str]) -> bool:
            return bool(row["trial"]) and match_id(row["trial"], self._participant_of) == trial

        def is_participant(row: Mapping[str, str]) -> bool:
            return (
                not row["trial"] and match_id(row["participant"], set(self._participant_of.values())) == who
            )

        if change.words is not None:
            ends = [
                self._audio_s.get(trial, math.inf),
                *(end for *_, end in saved["words"] or _uncorrected(trial)),
            ]
            grid = self._grid(trial)
            yield grid, textgrid_text(_spans(change.words, max(ends)), 0, grid if grid.exists() else None)
        if change.checked is not None:
            yield self._row("checked", is_trial, {"trial": trial} if change.checked else None)
        if change.exclude is not None or change.include:
            if not (reason := " ".join((change.exclude or "").split())) and not change.include:
                raise GazecapError("give a reason for excluding this trial")
            yield self._row(
                "exclude", is_trial, None if change.include else {"trial": trial, "reason": reason}
            )
        for shift, is_it, whose in (
            (change.shift, is_trial, {"trial": trial}),
            (change.participant_shift, is_participant, {"participant": who}),
        ):
            if shift is not None:
                if self._settings.gaze != "samples":
                    raise GazecapError("this gaze has no times or positions to move")
                yield self._row("gaze", is_it, whose | _shift_cells(shift) if any(shift) else None)
        if change.pronunciation is not None:
            yield self._pronunciations(*change.pronunciation)

    def _pronunciations(self, word: str, ipa: str, former: str) -> tuple[Path, str]:
        """Only the row of that variant changes."""
        from pipeline.speech.acoustic import AcousticModel
        from pipeline.speech.lexicon import read_overrides

        def is_it(row: Mapping[str, str]) -> bool:
            return (
                spoken_words(row["word"]) == [word]
                and row["ipa"] == (former or ipa) != ""
                and self._applies(row["language"])
            )

        ipa = " ".join(ipa.split())
        path, text = self._row(
            "pronunciations", is_it, {"word": word, "ipa": ipa, "phones": ""} if ipa else None
        )
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            (trial_copy := Path(folder, path.name)).write_text(text, encoding="utf-8")
            try:
                read_overrides(
                    trial_copy, AcousticModel(self._settings.speech, self._settings.language), {word}
                )
            except GazecapError as error:
                raise GazecapError(str(error).replace(str(trial_copy), str(path))) from error
        return path, text

    def save(self, change: Change) -> None:
        saved = self.saved(change.trial)
        after: Contents = {path: text.encode() for path, text in self._new_texts(change, saved)}
        if (before := _read(after)) == after:  # as when a page asks again, since the answer was lost
            return
        if any(value_digest(saved.get(part)) != version for part, version in change.versions.items()):
            raise GazecapError("another tab or program has changed this since. The page shows what is saved")
        _write(after)
        self._history = [*self._history[-MAX_UNDO:], (change.trial, before, after)]

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> str:
        """Puts back the files' exact bytes, and returns the trial that the change was to."""
        if not self._history:
            raise GazecapError("There is nothing to undo")
        trial, before, after = self._history[-1]
        if _read({_inside(path): None for path in after}) != after:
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
