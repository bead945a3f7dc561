"""`idcore predict`."""

from pathlib import Path
from typing import Annotated

import typer

from idcore.cli.flags import flag
from idcore.cli.inputs import FileFlags, ReadFlags
from idcore.cli.studies import MachineFlags, Project, opened
from idcore.cli.terminal import progress_bar, say
from idcore.errors import IdcoreError


def predict(
    project: Project,
    files: FileFlags,
    out: Annotated[Path, flag("The table of predictions.", "FILE.csv")],
    reading: ReadFlags,
) -> None:
    """Score new patients with a project's pipeline."""
    if out.resolve() == project.resolve() or out.is_dir():
        raise IdcoreError(f"--out cannot be {out}. Name a new table, such as predictions.csv.")
    sources = files.sources(reading)
    with progress_bar("Predicting") as progress:
        study = opened(project, MachineFlags())
        from idcore.io.atomic import write_files
        from idcore.report.tables import score_summary
        from idcore.report.text import csv_bytes
        from idcore.study.predictor import Predictor
        from idcore.transfer.new_samples import load_newcomers

        tables = load_newcomers(study.cohort, *sources)
        predictions = Predictor(study, progress).predict(*tables)
    write_files(out.parent, [(out.name, csv_bytes(predictions.patients))])
    say([predictions.summary, *predictions.notes])
    if len(predictions.validation):
        say([score_summary(predictions.validation).T.to_string()])
    if predictions.horizon:
        typer.echo(f"`risk` is the chance of the event within {predictions.horizon}.")
    typer.echo(f"Wrote {out}.")
