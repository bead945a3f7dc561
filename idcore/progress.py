"""How long work tells its caller where it is, and how the caller stops it."""

from collections.abc import Callable

# Called with the fraction done and what is happening. It may raise Cancelled.
Progress = Callable[[float, str], None]


class Cancelled(BaseException):
    """Stops work from inside a progress callback. Like Ctrl-C, it passes `except Exception`."""


def silent(fraction: float, message: str) -> None:
    """The progress callback of callers who do not watch."""


def span(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own 0 to 1 as the stretch from `start` to `end` of the whole."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)
