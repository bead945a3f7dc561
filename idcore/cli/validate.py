"""`idcore validate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from idcore.cli import studies
from idcore.cli.flags import flag, listed
from idcore.cli.inputs import ReadFlags, existing
from idcore.cli.new_files import NewFileFlags
from idcore.cli.studies import MachineFlags, Out, Project
from idcore.cli.terminal import lines_of, progress_bar, say
from idcore.errors import IdcoreError
from idcore.report.folder import ResultFolder
from idcore.transfer.settings import ValidationSettings

Pairs = list[str] | None


@dataclass
class SecondCohortFlags:
    event: Annotated[str | None, flag("The outcome's column.", "COL", "--event", "--outcome")] = (
        None
    )
    event_value: Annotated[str | None, flag("Its values that are the event.", "A[,B]")] = None
    time: Annotated[str | None, flag("The follow-up time's column, or two.", "COL[,COL]")] = None
    time_unit: Annotated[str | None, flag("Its unit.", "days|weeks|months|years")] = None
    start: Annotated[str | None, flag("If times are dates: the first date.", "COL")] = None
    date_order: Annotated[str, flag("As in 03/04/2021.", "auto|day_first|month_first")] = "auto"
    covariates: Annotated[Pairs, flag("Where the model's covariates are.", "NAME=COL,...")] = None
    classes: Annotated[Pairs, flag("Which class a value means.", "VALUE=CLASS,...")] = None
    platform: Annotated[str, flag("Is it the training platform?", "auto|same|other")] = "auto"
    names: Annotated[Path | None, flag("Its probes' IDs and their genes.", "FILE")] = None
    patient: Annotated[str | None, flag("Says which samples share a patient.", "COL")] = None
    exclude: Annotated[str | None, flag("Samples to leave out.", "ID,ID")] = None
    subset: Annotated[Pairs, flag("Keep only these samples.", "COL=A,B")] = None

    def settings(self) -> ValidationSettings:
        from idcore.genes.own_files import read_names

        def pairs(values: Pairs) -> list[str]:
            return [pair for value in values or () for pair in listed(value)]

        subset = _split(self.subset or [], "--subset grade=III,IV")
        parsed: dict[str, Any] = {
            **{name: listed(vars(self)[name]) for name in ("event_value", "time", "exclude")},
            "covariates": _split(pairs(self.covariates), "--covariates sex=Gender"),
            "classes": _split(pairs(self.classes), "--classes CR=responder"),
            "names": read_names(existing(self.names)) if self.names else {},
            "subset": {column: listed(values) for column, values in subset.items()},
        }
        return ValidationSettings(**vars(self) | parsed)


def validate(
    project: Project,
    files: NewFileFlags,
    out: Out,
    cohort: SecondCohortFlags,
    reading: ReadFlags,
    machine: MachineFlags,
    name: Annotated[str | None, flag("What to call the cohort (its folder).", "NAME")] = None,
) -> None:
    """Test a project's model in a second cohort, on any platform."""
    sources, settings = files.sources(reading), cohort.settings()
    if not files.clinical:
        raise IdcoreError("Give the second cohort's outcomes, as in --clinical clinical.csv.")
    inputs = [*files.paths(), *filter(None, [cohort.names])]
    folder = ResultFolder(out, inputs=inputs, project=project)
    with progress_bar("Validating") as progress:
        with machine.workers_loading():
            study = studies.opened(project, machine)
            from idcore.transfer.loading import load_new_samples

            studies.check_folder(study, [study.validations], folder)
            names = study.settings.genes.names | settings.names
            tables = load_new_samples(study.cohort, *sources, names)
        suggested = files.clinical[0].resolve().parent.name or "second cohort"
        found = study.validations.add(*tables, settings, name, progress, suggested_name=suggested)
    say([*lines_of(found), *found.legend()])
    studies.carry_out(study, [], folder, checked=True)


def _split(pairs: list[str], example: str) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs]
    if not all(left and right for left, _, right in parts):
        raise IdcoreError(f"Give both sides of an equals sign, as in {example}.")
    return {left.strip(): right.strip() for left, _, right in parts}
