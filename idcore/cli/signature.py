"""`idcore signature`."""

from pathlib import Path
from typing import Annotated

from idcore.cli import studies
from idcore.cli.flags import flag, listed
from idcore.cli.inputs import ReadFlags, existing
from idcore.cli.new_files import NewFileFlags
from idcore.cli.studies import MachineFlags, Out, Project
from idcore.cli.terminal import say
from idcore.errors import IdcoreError
from idcore.report.folder import ResultFolder


def signature(
    project: Project,
    out: Out,
    machine: MachineFlags,
    reading: ReadFlags,
    size: Annotated[int, flag("The most features that it may have.", "N")] = 15,
    views: Annotated[str | None, flag("The views to pick from (the fused ones).", "A,B")] = None,
    planned: Annotated[
        int | None, flag("The size set beforehand, if you picked --size from the curve.", "N")
    ] = None,
    among: Annotated[
        list[str] | None, flag("Pick only what this second cohort's table has.", "NAME=FILE")
    ] = None,
    names: Annotated[Path | None, flag("That table's probes and their genes.", "FILE")] = None,
) -> None:
    """Find a few features that a lab could measure, with their formula."""
    from idcore.signature.settings import SignatureSettings

    wanted = SignatureSettings(size=size, views=listed(views), planned=planned)
    if names and not among:
        raise IdcoreError("--names is for the table of --among. Give that too.")
    if unnamed := [own for own in among or () if "=" not in own.strip("=")]:
        raise IdcoreError(f"Name the view, as in --among mrna={unnamed[0].strip('=')}.")
    files = NewFileFlags(among)
    inputs = [*(files.paths() if among else ()), *([existing(names)] if names else ())]
    folder = ResultFolder(out, inputs=inputs, project=project)
    study = studies.opened(project, machine)
    if among:
        from idcore.genes.own_files import read_names
        from idcore.transfer.loading import load_new_samples

        known = study.settings.genes.names | (read_names(names) if names else {})
        sources = files.sources(reading)[0]
        tables = load_new_samples(study.cohort, sources, None, known)[0]
        wanted = wanted.replace(
            among=study.signature.shared_with(tables, names).replace(files=among)
        )
    study = study.with_settings(study.settings.replace(signature=wanted))
    studies.carry_out(study, [study.signature], folder)
    cohorts = study.validations.cohorts
    say(f"{name}: {own.signature_note}" for name, own in cohorts.items() if own.signature_note)
