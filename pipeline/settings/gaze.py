"""Settings of the screen, of fixation detection and of the saliency maps."""

import math
from typing import Literal

from pydantic import Field

from pipeline.settings.section import Section


class Screen(Section):
    width_px: int = Field(1680, gt=0, description="Horizontal resolution")
    height_px: int = Field(1050, gt=0, description="Vertical resolution")
    width_cm: float = Field(47.4, gt=0, description="Width of the display area")
    distance_cm: float = Field(70.0, gt=0, description="From the eyes to the screen")

    @property
    def px_per_degree(self) -> float:
        return self.distance_cm * math.tan(math.radians(1)) * self.width_px / self.width_cm


class Detection(Section):
    max_speed_deg_s: float = Field(
        30.0, gt=0, description="Faster gaze is a saccade, in files that do not mark fixations"
    )
    min_duration_s: float = Field(0.04, ge=0, description="The shortest fixation, in such files")
    max_gap_s: float = Field(
        0.075, ge=0, le=1, description="A fixation goes on through lost gaze up to this long"
    )
    one_eye_is_enough: bool = Field(False, description="While one eye is lost, use the other eye's fixations")
    first_fixation: Literal["drop", "trim"] = Field(
        "drop", description="A fixation that began before image_onset is left out, or cut to start there"
    )
    time_unit: Literal["s", "ms", "us", "ns"] | None = Field(
        None, description="s, ms, us or ns, for a file whose column names give no unit; null infers it"
    )


class Saliency(Section):
    sigma_deg: float = Field(
        1.0, gt=0, description="How far a fixation is blurred in a gaze map, in degrees of visual angle"
    )
    sigma_px: float | None = Field(
        44.0, gt=0, description="The same in screen pixels; null works it out from the screen"
    )
