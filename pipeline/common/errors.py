"""The one error type that bad input may raise."""


class GazecapError(Exception):
    """A fault that the user can mend. Its message names the file, the place and the remedy."""


class TrialError(GazecapError):
    """A fault that costs one trial. `reason` is the short code listed in the exclusions."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def describe(error: GazecapError | OSError) -> str:
    """As one line."""
    if isinstance(error, GazecapError):
        return str(error)
    cause = error.strerror or str(error)
    remedy = "; free some disk space and run the same command again" if "No space left" in cause else ""
    return f"{error.filename}: {cause}{remedy}" if error.filename else cause + remedy
