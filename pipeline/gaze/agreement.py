"""Whether a trial's gaze can belong to its picture and its audio. `gazecap check` and a run both ask."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pipeline.common.errors import TrialError
from pipeline.gaze.recording import GazeTrial, stimulus_name

# Without audio, only the words say when the trial was, and people look for a while before and after them.
AROUND_WORDS_S = 30.0


def named_pictures(row: Any, trial: GazeTrial) -> list[str]:
    """The pictures that the gaze file names for this trial. None, if the row itself chose one of them."""
    return [] if row.gaze_trial and stimulus_name(row.gaze_trial) in trial.pictures else trial.pictures


def in_every_trial(images: Iterable[str], named: Iterable[Collection[str]]) -> set[str]:
    """Pictures such as a fixation cross, which say nothing of a trial. Each trial has one of `images`."""
    own = {image.casefold() for image in images}
    return set.intersection(*map(set, named)) - own if len(own) > 1 else set()


def names_another_picture(image: str, pictures: Sequence[str], images: Collection[str]) -> bool:
    """`images` are the study's, in lower case. Naming one of those is an error; any other name may be a screenshot's."""
    if not len(pictures) or image.casefold() in pictures:
        return False
    if others := [name for name in pictures if name in images]:
        cause = f"its gaze file names the stimulus {others[0]}, but its row has {image}; check gaze and gaze_trial"
        raise TrialError("wrong_stimulus", cause)
    return True


def require_overlap(gaze: tuple[float, float], audio: tuple[float, float], what: str = "audio") -> None:
    slack = AROUND_WORDS_S * (what == "words")
    if gaze[0] >= audio[1] + slack or gaze[1] <= audio[0] - slack:
        cause = f"the gaze runs from {gaze[0]:.1f} to {gaze[1]:.1f} s, "
        cause += f"and the {what} from {audio[0]:.1f} to {audio[1]:.1f} s"
        raise TrialError("outside_audio", f"{cause}; check offset_s, which is in seconds")
