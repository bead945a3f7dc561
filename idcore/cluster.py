"""Tasks on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from idcore.errors import IdcoreError

CONNECT_SECONDS = 10
POLL_SECONDS = 0.05
COUNT_SECONDS = 1  # between looks at how many workers there are
WAITING = "Waiting for a worker to join the cluster"


def on_cluster(
    address: str, calls: Sequence[Callable[[], Any]], report: Callable[[bool], None]
) -> Iterator[Any]:
    """Yield each call's result as it ends. `report` is told often whether there are workers.

    Each call travels whole to the scheduler, which keeps it, so losing a worker loses no task.
    """
    waiting, running = list(calls)[::-1], list[Any]()
    threads, counted_at = 1, -float("inf")
    with _connected(address) as client:
        while waiting or running:
            if time.monotonic() > counted_at + COUNT_SECONDS:
                with _reaching(client, address):
                    had, threads = threads, sum(client.nthreads().values())
                counted_at = time.monotonic()
                if had and not threads:
                    logging.getLogger("idcore").warning("%s at %s.", WAITING, address)
            report(threads > 0)
            with _reaching(client, address):
                # A few at a time, since each can carry a whole cohort.
                while waiting and len(running) < 2 * threads:
                    running.append(client.submit(waiting.pop(), pure=False))
            for future in [future for future in running if future.done()]:
                running.remove(future)
                with _reaching(client, address):
                    error = future.exception()
                    result = None if error else future.result()
                if error:
                    raise _explained(error)
                yield result
            time.sleep(POLL_SECONDS)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise IdcoreError("A cluster needs Dask. Install idcore's `cluster` extra.") from None
    # Dask logs a traceback for each lost connection, and `_reaching` says it once.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise IdcoreError(
            f"No Dask scheduler answers at {address}. Start it, and give the address it prints."
        ) from error
    with client:
        yield client


@contextmanager
def _reaching(client: Any, address: str) -> Iterator[None]:
    lost = IdcoreError(
        f"The Dask scheduler at {address} was lost, so start it again and rerun to resume."
    )
    if client.status != "running":
        raise lost
    try:
        yield
    except Exception as error:
        raise lost from error


def _explained(error: BaseException) -> BaseException:
    from distributed import KilledWorker

    if isinstance(error, KilledWorker):
        return IdcoreError(
            "One task ended several of the cluster's workers, most likely for lack of memory. "
            "Give each worker more, then run this again."
        )
    return error
