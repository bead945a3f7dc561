"""`idcore compare`, and `idcore pool` for several cohorts' comparisons."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from idcore.cli.flags import flag, listed
from idcore.cli.methods import BlockFlags, ModelFlags, Seed
from idcore.cli.studies import InputFlags, Out, finish
from idcore.cli.terminal import say
from idcore.errors import IdcoreError
from idcore.io.atomic import write_files
from idcore.study.settings import Contest, Settings

if TYPE_CHECKING:
    from idcore.study.comparison import Comparison

CONTEST = Contest()
PROJECT = "comparison.idcore"
SHOWN = 10


@dataclass
class ContestFlags:
    select: Annotated[str, flag("The selections to try.", "A,B")] = ",".join(CONTEST.select)
    extract: Annotated[str, flag("The extractions to try.", "A,B")] = ",".join(CONTEST.extract)
    fuse: Annotated[str, flag("The fusions to try.", "A,B")] = ",".join(CONTEST.fuse)
    sizes: Annotated[str, flag("The sizes to try.", "blocks,hd1,hd2")] = "blocks"
    clinical_as: Annotated[str, flag("Ways to add covariates.", "append,view,none")] = "append"
    view_subsets: Annotated[bool, flag("Try subsets of views.", None, "--view-subsets")] = False
    protocol: Annotated[Literal["published", "strict"], flag("What holdouts may see.")] = (
        "published"
    )

    def settings(self) -> Contest:
        values = dict(vars(self))
        values["clinical"] = values.pop("clinical_as")
        lists = ("select", "extract", "fuse", "sizes", "clinical")
        values.update({name: listed(values[name]) for name in lists})
        return Contest(**values)


def compare(
    inputs: InputFlags,
    out: Out,
    contest: ContestFlags,
    blocks: BlockFlags,
    model: ModelFlags,
    seed: Seed = 0,
) -> None:
    """Screen every reduction with every fusion. Run it again to resume."""
    settings = Settings(
        blocks=blocks.settings(),
        evaluation=model.settings("strict"),
        contest=contest.settings(),
        seed=seed,
    )
    study = inputs.study(settings)
    study.evaluation.holdouts()
    out.mkdir(parents=True, exist_ok=True)
    from idcore.report.files import csv_files
    from idcore.report.tables import comparison_tables
    from idcore.study.project import save_project

    def write_so_far(comparison: "Comparison") -> None:
        write_files(out, csv_files([("leaderboard", comparison.leaderboard)]))

    comparison = finish(study.comparison, write_so_far)
    write_files(out, csv_files(comparison_tables(comparison)))
    save_project(study, out / PROJECT)
    columns = ["auc", "auc_low", "auc_high", "aucpr", "c_index", "ties_with_best"]
    say([comparison.leaderboard[columns].head(SHOWN).round(3).to_string()])
    say(f"{name} failed. {reason}" for name, reason in comparison.failures.items())
    typer.echo(f"See {out / 'leaderboard.csv'}, or open {out / PROJECT} in the app.")


def pool(
    comparisons: Annotated[
        list[Path], typer.Argument(help="Folders that `compare` wrote, or project files.")
    ],
    out: Out,
) -> None:
    """Pool several cohorts' comparisons, as the paper does."""
    import pandas as pd

    from idcore.evaluate.leaderboard import pooled_leaderboard
    from idcore.report.files import csv_files
    from idcore.report.tables import published_summaries
    from idcore.study.project import open_project

    parts = []
    for path in dict.fromkeys(comparisons):
        comparison = open_project(path / PROJECT if path.is_dir() else path).comparison.peek()
        if comparison is None:
            raise IdcoreError(f"{path} holds no finished comparison. Run `idcore compare` first.")
        parts.append(comparison.scores.assign(cohort=str(path)))
    scores = pd.concat(parts, ignore_index=True)
    board = pooled_leaderboard(scores)
    tables = [("leaderboard", board), *published_summaries(scores)]
    write_files(out, csv_files((f"pooled_{name}", table) for name, table in tables))
    say([board.drop(columns=["reduction", "fusion"]).head(SHOWN).round(3).to_string()])
