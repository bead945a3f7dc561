"""`idcore run`, and the commands that carry on from its project file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from idcore.cli import studies
from idcore.cli.flags import flag
from idcore.cli.inputs import files_at
from idcore.cli.methods import BlockFlags, FusionFlags, ModelFlags, ReductionFlags, Seed
from idcore.cli.studies import InputFlags, MachineFlags, Out, Project, finish
from idcore.cli.terminal import say, transcript
from idcore.study.settings import Settings

if TYPE_CHECKING:
    from idcore.study.study import Study


@dataclass
class ExplainFlags:
    subtypes: Annotated[int | None, flag("How many subtypes (as suggested).", "N")] = None
    names: Annotated[Path | None, flag("Feature IDs and names, for .rnk lists.", "FILE")] = None

    def table(self) -> dict[str, str] | None:
        if self.names is None:
            return None
        from idcore.explain.enrichment import read_names

        return read_names(files_at(self.names)[0])


def run(
    inputs: InputFlags,
    out: Out,
    blocks: BlockFlags,
    reductions: ReductionFlags,
    fusion: FusionFlags,
    model: ModelFlags,
    explaining: ExplainFlags,
    protocol: Annotated[Literal["strict", "published"], flag("What holdouts may see.")] = "strict",
    explain: Annotated[bool, flag("Also do what `explain` does.", None, "--explain")] = False,
    seed: Seed = 0,
) -> None:
    """Size, reduce and fuse the views, and test the prediction."""
    reduction, exceptions = reductions.settings(inputs.files.paths())
    settings = Settings(
        blocks=blocks.settings(),
        reduction=reduction,
        view_reductions=exceptions,
        fusion=fusion.settings(),
        evaluation=model.settings(protocol),
        subtypes=explaining.subtypes,
        seed=seed,
    )
    from idcore.study.cache import Cache
    from idcore.study.provenance import digest

    names, explain = explaining.table(), explain or bool(explaining.subtypes)
    cache, key = Cache(), digest("run", inputs.fingerprint, settings, names, explain)
    if earlier := cache.get(key):  # which spares even the import of the libraries
        paragraphs, files = earlier
        typer.echo("\n".join(paragraphs))
        studies.deliver(files, out)
        return
    with transcript() as paragraphs:
        study = inputs.study(settings)
        out.mkdir(parents=True, exist_ok=True)  # better to fail before the work than after it
        _analyse(study)
        if explain:
            _explain(study)
    files = studies.result_files(study, names)
    with ThreadPoolExecutor(1) as aside:
        aside.submit(cache.put, key, (paragraphs, files))
        studies.deliver(files, out)


def explain(project: Project, out: Out, flags: ExplainFlags, machine: MachineFlags) -> None:
    """Rank a project's features and views, and find its subtypes."""
    with machine.workers_loading():
        names, study = flags.table(), studies.opened(project, machine)
    if flags.subtypes:
        study = study.with_settings(study.settings.replace(subtypes=flags.subtypes))
    _explain(study)
    studies.deliver(studies.result_files(study, names), out)


def export(project: Project, out: Out) -> None:
    """Write a project's report and tables, computing nothing."""
    studies.deliver(studies.result_files(studies.opened(project, MachineFlags(jobs=1))), out)


def _analyse(study: "Study") -> None:
    from idcore.report.tables import score_summary

    if study.cohort.outcome is None:
        finish(study.fused)
        say(["No --event was given, so nothing was predicted."])
    else:
        study.evaluation.holdouts()
        say([score_summary(finish(study.evaluation)).T.to_string()])


def _explain(study: "Study") -> None:
    finish(study.subtypes)
    if study.cohort.outcome is None:
        say(["Features and views can only be ranked against an outcome."])
    else:
        finish(study.ranking)
        finish(study.worth)
