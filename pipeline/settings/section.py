"""The base of every group of settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict

# Marks a setting that still works, but stands in params.yaml only if it is not at its default.
RETIRED: dict[str, Any] = {"retired": True}


class Section(BaseModel):
    """Each field has a default and a one-line description, which becomes its comment in params.yaml."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
