"""Which of a gaze file's trials a row of the sample sheet means."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.common.errors import TrialError
from pipeline.gaze.account import GazeAccount
from pipeline.gaze.recording import GazeTrial, bad_gaze, by_participant, stimulus_name
from pipeline.reading.sheets import loosely, match_id

LISTED = 12


def _key(name: str) -> str:
    return "/".join(map(loosely, name.split("/")))


class _Named:
    """Some trials, by what they may be called. A spreadsheet turns 003 into 3, and 3 into 3.0."""

    def __init__(self, trials: list[GazeTrial]) -> None:
        self.trials, self._alike = trials, dict[str, list[GazeTrial]]()
        for trial in trials:
            for key in dict.fromkeys(map(_key, (trial.name, *trial.aliases))):
                self._alike.setdefault(key, []).append(trial)

    def _showings(self, stimulus: str) -> Iterator[GazeTrial]:
        for trial in self.trials:
            ends = [moment for _, moment in trial.stimuli[1:]] + [np.inf]
            for (name, start), end in zip(trial.stimuli, ends, strict=False):
                if name and stimulus_name(name) == stimulus:
                    yield replace(trial.between(start, end), stimuli=((name, 0.0),))

    def _called(self, image: str) -> list[GazeTrial]:
        """By their name, or by a table's column of images. A number could as well be the trial's place in the order."""
        if image.isdecimal():
            return []
        return self._alike.get(image) or [
            t for t in self.trials if any(m.casefold() == image for _, m in t.messages)
        ]

    def _all(self, wanted: str, image: str) -> list[GazeTrial]:
        trials, stimulus = self.trials, stimulus_name(wanted or image)
        if not wanted and len(trials) == 1 and len({name for name, _ in trials[0].stimuli if name}) <= 1:
            return trials
        alike = self._alike.get(_key(wanted), [])
        return (
            [trial for trial in alike if wanted == trial.name]
            or [trial for trial in alike if wanted in trial.aliases]
            or alike
            or list(self._showings(stimulus))
            or [trial for trial in trials if not trial.stimuli and stimulus in trial.pictures]
            or ([] if wanted else self._called(stimulus))
        )

    def matching(self, wanted: str, image: str) -> list[GazeTrial]:
        found, (name, mark, attempt) = self._all(wanted, image), wanted.rpartition("#")
        if not found and mark and attempt.isdecimal() and len(attempt) < 9 and int(attempt):
            return self._all(name, image)[int(attempt) - 1 : int(attempt)]
        return found


class GazeFile:
    def __init__(self, trials: list[GazeTrial], path: Path) -> None:
        people = by_participant(trials)
        self._path, self._everyone = path, _Named(trials)
        self._people = {name: _Named(own) for name, own in people.items()} if len(people) > 1 else {}
        self.account = trials[0].account or GazeAccount()
        self.trial_names = [trial.name for trial in trials]
        self.chosen: set[str] = set()  # the names of those that were selected so far

    def select(self, wanted: str, image: str, participant: str = "") -> GazeTrial:
        """The participant's trial or stimulus named `wanted`. Unnamed: their only trial, or else the image's showing.

        Of several with one name, `name#2` is the second. `who/name` is a trial of the file's participant `who`.
        """
        who, slash, _ = wanted.partition("/")
        found = self._everyone.matching(wanted, image) if slash else []
        if len(found) == 1 and loosely(found[0].participant) == loosely(who):
            return self._usable(replace(found[0], participant=""))  # the row has said whose it is
        person = match_id(participant, self._people)
        among = self._everyone if person is None else self._people[person]
        found = among.matching(wanted, image)
        if not found and (named := match_id(wanted, self._people)) and person in (None, named):
            return self.select("", image, named)
        if person is None and self._people and len({trial.participant for trial in found}) != 1:
            first = self._everyone.trials[0]
            cause = (
                f"holds the participants {', '.join(list(self._people)[:LISTED])}, but not {participant!r}"
            )
            raise bad_gaze(self._path, f"{cause}; spell them alike, or give gaze_trial as in {first.name}")
        whose = "its" if person is None else f"{person}'s"
        if len(found) > 1:
            choices = " or ".join(f"{wanted or image}#{n}" for n in range(1, min(len(found), LISTED) + 1))
            cause = f"{len(found)} of {whose} trials and stimuli match {wanted or image!r}"
            raise bad_gaze(self._path, f"{cause}; to choose one by its order, set gaze_trial to {choices}")
        if not found:
            names = [trial.name.removeprefix(f"{person}/") for trial in among.trials]
            names += [name for trial in among.trials for name, _ in trial.stimuli if name]
            cause = f"none of {whose} trials and stimuli match {wanted or image!r}"
            known = ", ".join(list(dict.fromkeys(names))[:LISTED])
            raise bad_gaze(self._path, f"{cause}; set gaze_trial to one of {known}")
        return self._usable(found[0])

    def _usable(self, trial: GazeTrial) -> GazeTrial:
        self.chosen.add(trial.name)
        if trial.fault:
            raise TrialError("bad_gaze", trial.fault)
        return trial
