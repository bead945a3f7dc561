"""Long work as generators that pause about once a second, so that it can be watched or dropped."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from idcore.parallel import in_threads, worker_count
from idcore.progress import Progress, silent

Item = TypeVar("Item")
Output = TypeVar("Output")
Report = TypeVar("Report")

# Yields the fraction done, and returns its result.
Steps = Generator[float, None, Output]

# Terms of a distance that one core sums in well under a second.
_ROUND = 1.5e10


def in_rounds(
    function: Callable[[Item], Output], items: Sequence[Item], terms_each: float, jobs: int | None
) -> Steps[list[Output]]:
    """Map in threads, pausing between rounds."""
    count = worker_count(jobs) * max(1, int(_ROUND / terms_each))
    results: list[Output] = []
    for start in range(0, len(items), count):
        if start:
            yield start / len(items)
        results += in_threads(function, items[start : start + count], jobs)
    return results


def reported(
    steps: Steps[Output], report: Callable[[float], Report]
) -> Generator[Report, None, Output]:
    """The same steps, with each fraction turned into a report."""
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        yield report(fraction)


def part(steps: Steps[Output], start: float, end: float) -> Steps[Output]:
    """The steps as the stretch from `start` to `end` of a larger piece of work."""
    yield start
    return (yield from reported(steps, lambda fraction: start + fraction * (end - start)))


def finish(steps: Steps[Output], progress: Progress = silent) -> Output:
    while True:
        try:
            progress(next(steps), "Measuring the dimension")
        except StopIteration as end:
            return end.value
