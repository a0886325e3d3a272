"""Settings of the screen and of fixation detection."""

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


class Placement(Section):
    scaling: Literal["none", "fit", "stretch"] = Field("none", description="How images were sized on screen")
    left_px: float | None = Field(None, description="Left edge of the image on screen; null centres it")
    top_px: float | None = Field(None, description="Top edge of the image on screen; null centres it")


class Detection(Section):
    min_duration_s: float = Field(0.04, ge=0, description="The shortest fixation that is detected")
