"""Tasks in workers, each cached as it ends."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from idcore.errors import IdcoreError
from idcore.parallel import in_processes, in_threads, worker_count
from idcore.progress import Progress
from idcore.study.cache import Cache
from idcore.study.provenance import digest

Name = TypeVar("Name")


class Task(NamedTuple):
    # All that the result depends on. Never a stage's key: an opened project's result can differ
    # from the one that this release would compute under that key.
    inputs: Any
    arguments: Callable[[], tuple[Any, ...]]  # called only if the result is not cached


@dataclass(frozen=True)
class Failure:
    """Why a task failed. It is never cached, as the cause may pass."""

    reason: str


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Turns an error into a result, so that the other tasks go on."""
    if failure := next((given for given in arguments if isinstance(given, Failure)), None):
        return failure
    try:
        return function(*arguments)
    except IdcoreError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("The machine ran out of memory.")
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class Workers:
    jobs: int | None
    cluster: str | None
    cache: Cache

    @property
    def count(self) -> int:
        return worker_count(self.jobs)

    def run(
        self,
        function: Callable[..., Any],
        tasks: Mapping[Name, Task],
        progress: Progress,
        message: str,
        quick: bool = False,
    ) -> Iterator[tuple[Name, Any]]:
        """Yield each task's name and result, computing those that are not cached.

        Results are cached as they arrive, so stopped work resumes, and workers need no disk.
        `quick` tasks run in this process, and wait neither for workers nor for other people.
        """
        missing = []
        for name, task in tasks.items():
            if (result := self.cached(function, task.inputs)) is None:
                missing.append(name)
            else:
                yield name, result
        work = [tasks[name].arguments() for name in missing]
        done: Iterable[tuple[int, Any]]
        if quick:
            progress(0, message)
            done = enumerate(in_threads(lambda arguments: function(*arguments), work, self.jobs))
        else:
            done = in_processes(function, work, self.jobs, progress, message, self.cluster)
        for position, result in done:
            parts = result.values() if isinstance(result, dict) else [result]
            if not any(isinstance(part, Failure) for part in parts):
                self.cache.put(_key(function, tasks[missing[position]].inputs), result)
            yield missing[position], result

    def each(
        self,
        function: Callable[..., Any],
        tasks: Mapping[Name, Task],
        progress: Progress,
        message: str,
        quick: bool = False,
    ) -> dict[Name, Any]:
        """As `run`, but all together and in the order of the tasks."""
        done = dict(self.run(function, tasks, progress, message, quick))
        return {name: done[name] for name in tasks}

    def cached(self, function: Callable[..., Any], inputs: Any) -> Any:
        return self.cache.get(_key(function, inputs))


def _key(function: Callable[..., Any], inputs: Any) -> str:
    return digest(function.__module__, function.__qualname__, inputs)
