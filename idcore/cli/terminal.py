"""What commands print. Progress bars go to stderr, so that stdout holds only results."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer

from idcore.progress import Progress
from idcore.result import Result


def say(sentences: Iterable[str]) -> None:
    """Print a paragraph of results."""
    if paragraph := "".join(f"{sentence}\n" for sentence in sentences):
        typer.echo(paragraph)


def lines_of(result: Result, tables: bool = True) -> list[str]:
    """What the page and the report say of it."""
    shown = result.overviews() if tables else []
    return [
        *result.sentences(),
        *(table.to_string(na_rep="-", float_format="{:.3g}".format) for table in shown),
        *(f"  {caution}" for caution in result.cautions),
    ]


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description:<18}", markup=False),
        rich.BarColumn(bar_width=24),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        rich.TextColumn("{task.fields[message]}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1, message="")
        # A step may report 1 before its last touches, which would stop the bar's clock.
        yield lambda done, message: bar.update(task, completed=min(done, 0.99), message=message)
        bar.update(task, completed=1, message="")
