"""A cached step of a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, get_args

from idcore.parallel import in_processes, in_threads, one_blas_thread
from idcore.progress import Progress, silent
from idcore.study.provenance import digest

if TYPE_CHECKING:
    from idcore.study.study import Study

Result = TypeVar("Result")
Name = TypeVar("Name")


def unseen(partial: object) -> None:
    """The `show` of callers who want no partial results."""


class Stage(ABC, Generic[Result]):
    """Call it for its result. It is computed once for the same data and settings."""

    name: ClassVar[str]  # its attribute on a Study
    title: ClassVar[str]  # what it is called while it runs

    def __init__(self, study: "Study"):
        self.study = study
        self.cohort = study.cohort
        self.settings = study.settings

    @classmethod
    def kind(cls) -> Any:
        """The type of its result."""
        return get_args(vars(cls)["__orig_bases__"][0])[0]

    @abstractmethod
    def inputs(self) -> tuple[Any, ...]:
        """All that the result depends on. Quick: it never computes or hashes a view."""

    @abstractmethod
    def compute(self, progress: Progress, show: Callable[[Result], None]) -> Result:
        """`show` takes partial results."""

    def needs(self) -> list["Stage[Any]"]:
        """The stages that it builds on, earliest first. Calling it runs them too."""
        return []

    def seconds(self) -> float | None:
        """A rough time for it, where one is known. Ask once its `needs` are met."""
        return None

    @cached_property
    def key(self) -> str:
        return digest(self.name, self.inputs())

    def peek(self) -> Result | None:
        """The result if it is ready. Its key is its inputs, so it is never stale."""
        results = self.study.results
        if self.key not in results and (cached := self.study.cache.get(self.key)) is not None:
            results[self.key] = cached
        return results.get(self.key)

    def __call__(
        self, progress: Progress = silent, show: Callable[[Result], None] = unseen
    ) -> Result:
        if (result := self.peek()) is None:
            for earlier in self.needs():
                earlier(progress)
            with one_blas_thread():
                result = self.compute(progress, show)
            self.study.results[self.key] = result
            self.study.cache.put(self.key, result)
        return result

    def in_workers(
        self,
        function: Callable[..., Any],
        tasks: Mapping[Name, tuple[Any, tuple[Any, ...]]],
        progress: Progress,
        message: str,
        quick: bool = False,
    ) -> Iterator[tuple[Name, Any]]:
        """Yield each task's name and result, computing in workers those that are not cached.

        A task is what its result depends on, and the function's arguments. Results are cached as
        they arrive, so stopped work resumes, and workers need no disk. `quick` tasks run in this
        process, where they wait neither for workers to start nor for other people's work.
        """
        missing = []
        for name, (inputs, _) in tasks.items():
            if (result := self.from_cache(function, inputs)) is None:
                missing.append(name)
            else:
                yield name, result
        work = [tasks[name][1] for name in missing]
        jobs, cluster = self.study.jobs, self.study.cluster
        done: Iterable[tuple[int, Any]]
        if quick:
            progress(0, message)
            done = enumerate(in_threads(lambda task: function(*task), work, jobs))
        else:
            done = in_processes(function, work, jobs, progress, message, cluster)
        for position, result in done:
            name = missing[position]
            self.study.cache.put(_task_key(function, tasks[name][0]), result)
            yield name, result

    def from_cache(self, function: Callable[..., Any], inputs: Any) -> Any:
        """What `in_workers` already has for a task, or None."""
        return self.study.cache.get(_task_key(function, inputs))


def _task_key(function: Callable[..., Any], inputs: Any) -> str:
    return digest(function.__module__, function.__qualname__, inputs)
