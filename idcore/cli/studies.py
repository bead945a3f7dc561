"""What the commands that work on a study share."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from idcore.cli.flags import flag
from idcore.cli.inputs import CleaningFlags, CohortFlags, FileFlags, ReadFlags, files_at
from idcore.cli.methods import Jobs
from idcore.cli.terminal import progress_bar, say
from idcore.imports import uncollected
from idcore.io.atomic import write_files
from idcore.progress import span
from idcore.study.settings import Settings

if TYPE_CHECKING:
    from idcore.cohort.cohort import Cohort
    from idcore.study.stage import Stage
    from idcore.study.study import Study

LONG_SECONDS = 120

Out = Annotated[Path, flag("The folder for the results.", "DIR")]
Project = Annotated[Path, typer.Argument(help="A project file.")]


@dataclass
class MachineFlags:
    jobs: Jobs = None
    cluster: Annotated[str | None, flag("A Dask scheduler to send work to.", "ADDRESS")] = None

    def workers_loading(self) -> AbstractContextManager[object]:
        from idcore.study.warm_up import workers_loading

        return workers_loading(1 if self.cluster else self.jobs)


@dataclass
class InputFlags:
    files: FileFlags
    cohort: CohortFlags
    reading: ReadFlags
    cleaning: CleaningFlags
    machine: MachineFlags

    @cached_property
    def fingerprint(self) -> str:
        """Of the files and all that decides the cohort."""
        from idcore.io.limits import check_size
        from idcore.study.provenance import digest

        paths = [path for own in self.files.paths().values() for path in own]
        paths += files_at(self.files.clinical) if self.files.clinical else ()
        for path in paths:
            check_size(path.name, path.stat().st_size)
        flags = self.files.view, self.cohort, self.reading, self.cleaning
        return digest("cohort", paths, list(map(str, paths)), flags)

    def study(self, settings: Settings) -> "Study":
        """Reads the files, and prints what was done to them."""
        cohort_settings = self.cohort.settings(self.cleaning.settings(self.files.paths()))
        with progress_bar("Reading the files") as progress, self.machine.workers_loading():
            with uncollected():
                from idcore.cohort.account import account
                from idcore.cohort.build import build_cohort
                from idcore.io.inputs import load_inputs
                from idcore.study.cache import Cache
                from idcore.study.origins import Origins
                from idcore.study.study import Study
            views, clinical = self.files.sources(self.reading)

            def read() -> "Cohort":
                tables = load_inputs(views, clinical, span(progress, 0, 0.7), self.machine.jobs)
                return build_cohort(*tables, cohort_settings, span(progress, 0.7, 1))

            cohort = Cache().remember(self.fingerprint, read)
            origins = Origins.of(views, clinical)
            study = Study(cohort, settings, origins=origins, **vars(self.machine))
        say(account(cohort))
        return study


def opened(project: Path, machine: MachineFlags) -> "Study":
    with uncollected():
        from idcore.study.project import open_project
    return open_project(project, **vars(machine))


def finish(stage: "Stage[Any]", *show: Any) -> Any:
    """Run a stage and those before it, each with a progress bar, and print what they found."""
    for step in (*stage.needs(), stage):
        if step.key in stage.study.results:
            continue
        if step.peek() is None:
            _announce(step)
            with progress_bar(step.title) as progress:
                step(progress, *show if step is stage else ())
        say(_findings(step()))
    return stage()


def result_files(study: "Study", names: dict[str, str] | None = None) -> dict[str, bytes]:
    with progress_bar("Writing") as progress:
        with uncollected():
            from idcore.report import files
        return dict(files.result_files(study, names, progress))


def deliver(files: dict[str, bytes], out: Path) -> None:
    write_files(out, files.items())
    typer.echo(f"Open {out / 'report.html'}. The folder contains your patients' data.")


def _announce(stage: "Stage[Any]") -> None:
    from idcore.study.timing import in_words

    if (seconds := stage.seconds() or 0) > LONG_SECONDS:
        wait = in_words(seconds)
        typer.echo(f"{stage.title} will take {wait}. Ctrl-C stops it; a rerun resumes.", err=True)


def _findings(result: Any) -> list[str]:
    if not isinstance(result, dict):
        return [result.summary, *getattr(result, "notes", ())]
    lines = []
    for view, own in result.items():
        lines += [f"{view} {own.summary}.", *(f"  {note}" for note in own.notes)]
    return lines
