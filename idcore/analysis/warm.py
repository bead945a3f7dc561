"""Pay for imports, compiling and starting workers before anyone waits on them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from idcore.errors import IdcoreError
from idcore.parallel import in_processes, worker_count
from idcore.progress import Cancelled, Progress, silent


def warm_up() -> None:
    _load()
    _load_workers(None)


@contextmanager
def workers_loading(jobs: int | None) -> Iterator[None]:
    """The workers load while the body runs. If it fails, they are not waited for."""
    failed = threading.Event()

    def watch(fraction: float, message: str) -> None:
        if failed.is_set():
            raise Cancelled

    thread = threading.Thread(target=_load_workers, args=[jobs, watch])
    thread.start()
    try:
        yield
    except BaseException:
        failed.set()
        thread.join()
        raise


def _load_workers(jobs: int | None, progress: Progress = silent) -> None:
    # Real work reports any failure. If the program ends first, the pool refuses the tasks.
    if worker_count(jobs) > 1:
        with suppress(Cancelled, IdcoreError, RuntimeError):
            list(in_processes(_load, [()] * worker_count(jobs), jobs, progress))


def _load() -> None:
    import numpy as np

    import idcore.analysis.study  # noqa: F401
    from idcore.cohort.cleaning import clean_view
    from idcore.dimension import blocks
    from idcore.reduce.maps import map_2d

    view = clean_view(np.random.default_rng(0).normal(size=(12, 8)))
    blocks.warm_up()
    map_2d(view.to_numpy())
