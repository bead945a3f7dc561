"""Rough waiting times, from the method tables."""

from collections.abc import Sequence

from idcore.dimension.result import BlockAnalysis
from idcore.model.plan import Step
from idcore.reduce import STEPS

QUICK_SECONDS = 1.5


def reduction_seconds(steps: Sequence[Step], blocks: BlockAnalysis) -> float:
    """One fit of one view's steps, on one core."""
    seconds, width = 0.0, blocks.features
    for step in steps:
        seconds += STEPS[step.method].seconds(blocks.samples, width, step.size)
        width = min(width, step.size)
    return seconds


def is_quick(seconds: float, samples: int, maps: int) -> bool:
    """Whether fits of `seconds`, with their maps of the patients, end before Cancel is missed."""
    return seconds + maps * 6e-7 * samples**2 < QUICK_SECONDS


def in_words(seconds: float) -> str:
    if seconds < 7:
        return "a few seconds"
    if seconds < 90:
        return f"about {5 * round(seconds / 5)} seconds"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600)} hours"
