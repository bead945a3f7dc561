"""`idcore predict`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from idcore.cli.flags import flag
from idcore.cli.inputs import ReadFlags
from idcore.cli.new_files import NewFileFlags
from idcore.cli.studies import MachineFlags, Project, opened
from idcore.cli.terminal import lines_of, progress_bar, say
from idcore.errors import IdcoreError
from idcore.io.atomic import write_atomically
from idcore.report.folder import is_among, require_writable


def predict(
    project: Project,
    files: NewFileFlags,
    out: Annotated[Path, flag("The table of predictions.", "FILE.csv")],
    reading: ReadFlags,
) -> None:
    """Score new patients with a project's pipeline."""
    sources = files.sources(reading)
    _check_out(out, [project, *files.paths()])
    with progress_bar("Predicting") as progress:
        study = opened(project, MachineFlags())
        from idcore.io.text import csv_bytes
        from idcore.study.predictor import Predictor
        from idcore.transfer.loading import load_new_samples

        tables = load_new_samples(study.cohort, *sources, study.settings.genes.names)
        predictions = Predictor(study, progress).predict(*tables)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, csv_bytes(predictions.patients))
    say([*lines_of(predictions), *predictions.legend()])
    typer.echo(f"Wrote {out}.")


def _check_out(out: Path, inputs: list[Path]) -> None:
    """Only an earlier table of predictions is replaced."""
    require_writable(out.parent)
    why = ""
    if out.is_dir():
        why = "is a folder"
    elif is_among(out, inputs):
        why = "is one of your input files"
    elif out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            ours = re.fullmatch(rb'"sample",.*"warnings".*\n', file.readline(1 << 16))
        why = "" if ours else "exists, and is not a table of idcore's predictions"
    if why:
        advice = "Name a new table, such as predictions.csv."
        raise IdcoreError(f"--out cannot be {out}, which {why}. {advice}", file=out.name)
