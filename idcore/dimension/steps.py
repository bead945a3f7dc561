"""Long work as generators that pause about once a second, so that it can be watched or dropped."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from idcore.parallel import in_threads, worker_count
from idcore.progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")
Report = TypeVar("Report")

# Yields the fraction done, and returns its result.
Steps = Generator[float, None, Result]

# Terms of a distance that one core sums in well under a second.
_ROUND = 1.5e10


def in_rounds(
    function: Callable[[Item], Result], items: Sequence[Item], terms_each: float, jobs: int | None
) -> Steps[list[Result]]:
    """Map in threads, pausing between rounds."""
    count = worker_count(jobs) * max(1, int(_ROUND / terms_each))
    results: list[Result] = []
    for start in range(0, len(items), count):
        if start:
            yield start / len(items)
        results += in_threads(function, items[start : start + count], jobs)
    return results


def reported(
    steps: Steps[Result], report: Callable[[float], Report]
) -> Generator[Report, None, Result]:
    """The same steps, with each fraction turned into a report."""
    while True:
        try:
            fraction = next(steps)
        except StopIteration as end:
            return end.value
        yield report(fraction)


def part(steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """The steps as the stretch from `start` to `end` of a larger piece of work."""
    yield start
    return (yield from reported(steps, lambda fraction: start + fraction * (end - start)))


def finish(steps: Steps[Result], progress: Progress = silent) -> Result:
    while True:
        try:
            progress(next(steps), "Measuring the dimension")
        except StopIteration as end:
            return end.value
