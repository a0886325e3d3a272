"""Settings of the word vectors, the metrics and the statistics."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat

from pipeline.settings.section import Section

GREEN_WEIGHTS = (0.1, 0.2, 0.3, 0.4)


class Vectors(Section):
    file: Path | None = Field(
        None, description="Word vectors, for the SSD metric: a word2vec or fastText file; null trains them"
    )
    dimensions: int = Field(100, ge=2, le=1024, description="Size of the trained vectors")
    epochs: int = Field(10, ge=1, description="Passes over the training text")
    min_count: int = Field(2, ge=1, description="Rarer words get no vector")


class Scoring(Section):
    conventions: Literal["plain", "authors"] = Field(
        "plain", description="plain scores the text as it is; authors scores as the paper's scripts do"
    )
    green_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = Field(
        GREEN_WEIGHTS, description="The GREEN metric's weights for runs of 1, 2, 3 and 4 words"
    )


class Statistics(Section):
    seed: int = Field(0, ge=0, description="The random seed of the statistical tests")
    resamples: int = Field(
        10000, ge=100, le=1_000_000, description="Random samples behind each bootstrap interval"
    )
    permutations: int = Field(
        999, ge=19, le=100_000, description="Random shuffles behind each permutation test of Table 1"
    )


class Green(Section):
    draws: int = Field(5, ge=1, le=1000, description="Random sets of references for each point of the curve")
    vectors: Path | None = Field(None, description="English word vectors, to add SSD to the study")
