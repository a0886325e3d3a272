"""How a tracker's table is laid out. gaze/readers/layouts.yaml has the built-in ones, and params.yaml may add more."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from pipeline.settings.section import Section


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# One name or several, of which the first that the file has is used.
Names = Annotated[list[str], BeforeValidator(_listed)]
Unit = Literal["s", "ms", "us", "ns"]


class Eye(Section):
    x: Names
    y: Names  # the same column as x if it holds both, as "(x, y)"
    valid: Names = []
    invalid: list[float] = []  # the values of `valid` that mean lost, in place of the layout's valid_range
    event: Names = []  # Fixation, Saccade or Blink
    in_saccade: Names = []  # 1 or 0, in place of an event column
    in_blink: Names = []


class Fixations(Section):
    """The tracker's own. Rows with one `id` are one fixation; without an id, each row is one."""

    id: Names = []
    start: Names = []
    end: Names = []
    duration: Names = []
    duration_unit: Unit | None = None
    x: Names = []
    y: Names = []
    valid: Names = []  # 0 in a row that is in no fixation


class Zones(Section):
    """Rows without gaze that each give an area's box, in the units of the gaze."""

    name: Names
    x: Names
    y: Names
    width: Names
    height: Names
    y_is: Literal["least", "most"] = "least"  # which of the box's two values of y is given
    skip: list[str] = []  # names of zones that are no areas


class Layout(Section):
    name: str
    needs: list[Names] = []  # further columns by which it is recognised
    time: Names = []
    time_unit: Unit | None = None  # null takes it from the column's name, or else from the rate
    eyes: list[Eye] = []  # those that the file has are averaged
    both_eyes: Eye | None = None  # for a file that has none of them
    valid_range: tuple[float, float] = (1, 1)  # the values of an eye's `valid` column that mean tracked
    # Gaze is lost where x and y both have one of these.
    lost: Annotated[list[float], BeforeValidator(_listed)] = [0, -1]
    position: Literal["pixels", "shares"] = "pixels"  # shares of the screen run from 0 to 1
    origin: Literal["top-left", "bottom-left", "centre"] = "top-left"  # from the last two, y runs up
    event: Names = []
    fixations: Fixations = Fixations()
    participant: Names = []
    trial: list[Names] = []  # a trial is one value of each of these
    showing: Names = []  # tells apart trials of one name
    trial_start: str = ""  # a row without gaze that begins a trial, by its first or second cell
    stimulus: Names = []
    resolution: list[Names] = []  # the screen's width and height, in one column or two
    message: list[Names] = []  # their cells, joined, are a message at the row's time
    message_separator: str = ""  # between the messages of one row
    variables: str = ""  # a pattern for the further columns that become trial variables
    zones: Zones | None = None
    area: Names = []  # in place of eyes: the name of the area that is looked at, or a column for each
    track_loss: Names = []  # true where such gaze is lost
    samples: dict[str, Names] = {}  # a column, and the values that it has in the rows with gaze
    message_after: Names = []  # in the other rows, the message is the cell after this column
    restarts: bool = False  # a start that goes back begins a new trial
    from_zero: bool = False  # the samples' times count from the trial's onset, and stand as given
    from_first: bool = False  # the starts are on the computer's clock, so a trial counts from its first
    frame: Names = []  # or from frame 0, by these columns with the number and the time of a video's frame
    frame_time: Names = []
    whole_ms: bool = False  # at 2 kHz, two samples share each time
    any_units: bool = False  # the positions are read only if they look like pixels
    unordered: bool = False  # the samples may be out of order
    live: bool = False  # written while recording, so the last line may be incomplete
    by_hand: bool = False  # may have passed through a spreadsheet
    on_picture: bool = False  # the positions are pixels of a reference image
    refusal: str = ""  # why such a file cannot be used

    @model_validator(mode="before")
    @classmethod
    def keep_the_centre(cls, values: Any) -> Any:
        """From the centre, (0, 0) is real gaze. The default is written out here, so that a job gets the same."""
        return (
            {"lost": [-1]} | values
            if isinstance(values, dict) and values.get("origin") == "centre"
            else values
        )

    @model_validator(mode="after")
    def check_it_has_gaze(self) -> Self:
        own = self.fixations
        try:
            re.compile(self.variables)
        except re.error as error:
            raise ValueError(f"variables is no regular expression ({error}); .* is every column") from None
        if not (
            (self.time or (own.start and (own.end or own.duration)))
            and (self.eyes or self.both_eyes or own.x or self.area)
        ):
            raise ValueError(
                "a layout needs time and eyes, or fixations with start, end or duration, x and y"
            )
        return self
