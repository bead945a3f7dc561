"""What the commands that work on a study share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from idcore.analysis.settings import Settings
from idcore.cli.flags import flag
from idcore.cli.inputs import CleaningFlags, CohortFlags, FileFlags, ReadFlags
from idcore.cli.methods import Jobs
from idcore.cli.terminal import progress_bar

if TYPE_CHECKING:
    from idcore.analysis.stage import Stage
    from idcore.analysis.study import Study

LONG_SECONDS = 120

Out = Annotated[Path, flag("The folder for the results.", "DIR")]
Project = Annotated[Path, typer.Argument(help="A project file.")]


@dataclass
class MachineFlags:
    jobs: Jobs = None
    cluster: Annotated[str | None, flag("A Dask scheduler to send work to.", "ADDRESS")] = None


@dataclass
class InputFlags:
    files: FileFlags
    cohort: CohortFlags
    reading: ReadFlags
    cleaning: CleaningFlags
    machine: MachineFlags

    def study(self, settings: Settings) -> "Study":
        """Reads the files, and prints what was done to them."""
        views, clinical = self.files.sources(self.reading)
        cohort_settings = self.cohort.settings(self.cleaning.settings(views))
        with progress_bar("Reading the files") as progress:
            from idcore.analysis.loading import load_cohort
            from idcore.analysis.origins import Origins
            from idcore.analysis.study import Study
            from idcore.cohort.account import account

            cohort = load_cohort(views, clinical, cohort_settings, progress)
            origins = Origins.of(views, clinical)
            study = Study(cohort, settings, origins=origins, **vars(self.machine))
        say(account(cohort))
        return study


def say(sentences: Iterable[str]) -> None:
    typer.echo("".join(f"{sentence}\n" for sentence in sentences))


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


def export(study: "Study", out: Path, names: dict[str, str] | None = None) -> None:
    from idcore.report import files

    with progress_bar("Writing") as progress:
        files.export(study, out, names, progress)
    typer.echo(f"Open {out / 'report.html'}. The folder contains your patients' data.")


def _announce(stage: "Stage[Any]") -> None:
    from idcore.analysis.timing import in_words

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
