"""Importing the heavy libraries in a process that is idcore's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Hide what the body makes from the garbage collector, now and for good.

    Modules never become garbage, and searching them costs a fifth of their import time and a pause
    in every full collection.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
