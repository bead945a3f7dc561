"""`idcore signature`."""

from typing import Annotated

from idcore.cli import studies
from idcore.cli.flags import flag, listed
from idcore.cli.studies import MachineFlags, Out, Project
from idcore.cli.terminal import say
from idcore.report.folder import ResultFolder


def signature(
    project: Project,
    out: Out,
    machine: MachineFlags,
    size: Annotated[int, flag("The most features that it may have.", "N")] = 15,
    views: Annotated[str | None, flag("The views to pick from (the fused ones).", "A,B")] = None,
    planned: Annotated[
        int | None, flag("The size set beforehand, if you picked --size from the curve.", "N")
    ] = None,
) -> None:
    """Find a few features that a lab could measure, with their formula."""
    from idcore.signature.settings import SignatureSettings

    wanted = SignatureSettings(size=size, views=listed(views), planned=planned)
    folder, study = ResultFolder(out, project=project), studies.opened(project, machine)
    study = study.with_settings(study.settings.replace(signature=wanted))
    studies.carry_out(study, [study.signature], folder)
    cohorts = study.validations.cohorts
    say(f"{name}: {own.signature_note}" for name, own in cohorts.items() if own.signature_note)
