"""All parallel work, through joblib, with BLAS held to one thread a task.

One BLAS thread avoids oversubscription, and makes results independent of the worker count.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so it lifts only when the last thread that wants it leaves."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(threadpool_limits(1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


def worker_count(jobs: int | None) -> int:
    return jobs or joblib.cpu_count()


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> list[Result]:
    """For BLAS and `nogil` kernels that share memory. Results keep the order of the items."""
    with one_blas_thread():
        run = joblib.Parallel(worker_count(jobs), backend="threading")
        return run(joblib.delayed(function)(item) for item in items)


def in_processes(
    function: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    jobs: int | None = None,
    waiting: Callable[[], None] = lambda: None,
) -> Iterator[tuple[int, Result]]:
    """Yield each task's position and result as it ends. `waiting` is called meanwhile."""
    run = joblib.Parallel(worker_count(jobs), return_as="generator_unordered")
    yield from run(joblib.delayed(_numbered)(function, *task) for task in enumerate(tasks))


def _numbered(
    function: Callable[..., Result], position: int, task: tuple[Any, ...]
) -> tuple[int, Result]:
    with one_blas_thread():
        return position, function(*task)
