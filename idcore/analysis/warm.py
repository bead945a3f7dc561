"""Pay for compiling and for starting workers before anyone waits on them."""

from idcore.dimension import blocks
from idcore.parallel import in_processes, worker_count


def warm_up() -> None:
    blocks.warm_up()
    list(in_processes(_load, [()] * worker_count(None)))


def _load() -> None:
    import idcore.analysis.study  # noqa: F401

    blocks.warm_up()
