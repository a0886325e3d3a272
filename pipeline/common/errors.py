"""The one error type that bad input may raise."""

from collections.abc import Iterator
from contextlib import contextmanager


class GazecapError(Exception):
    """A fault that the user can mend. Its message names the file, the place and the remedy."""


class TrialError(GazecapError):
    """A fault that costs one trial. `reason` is the short code listed in the exclusions."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@contextmanager
def costing_the_trial(reason: str) -> Iterator[None]:
    """A fault in here excludes one trial, and does not stop the run."""
    try:
        yield
    except TrialError:
        raise
    except GazecapError as error:
        raise TrialError(reason, str(error)) from error


def describe(error: GazecapError | OSError) -> str:
    """As one line."""
    if isinstance(error, GazecapError):
        return str(error)
    cause = error.strerror or str(error)
    remedy = "; free some disk space and run the same command again" if "No space left" in cause else ""
    return f"{error.filename}: {cause}{remedy}" if error.filename else cause + remedy
