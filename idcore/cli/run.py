"""`idcore run`, and the commands that carry on from its project file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from idcore.cli import studies
from idcore.cli.compare import screened_in
from idcore.cli.flags import flag
from idcore.cli.inputs import existing
from idcore.cli.methods import BlockFlags, FusionFlags, ModelFlags, ReductionFlags, Seed
from idcore.cli.studies import InputFlags, MachineFlags, Out, Project
from idcore.cli.terminal import say
from idcore.report.folder import ResultFolder
from idcore.study.settings import Settings

if TYPE_CHECKING:
    from idcore.study.stage import Stage
    from idcore.study.study import Study


@dataclass
class ExplainFlags:
    subtypes: Annotated[int | None, flag("How many subtypes (as suggested).", "N")] = None
    names: Annotated[Path | None, flag("Feature IDs and names, for .rnk lists.", "FILE")] = None

    @property
    def paths(self) -> list[Path]:
        return [existing(self.names)] if self.names else []

    def table(self) -> dict[str, str] | None:
        if self.names is None:
            return None
        from idcore.explain.enrichment import read_names

        return read_names(self.paths[0])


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
    screened: Annotated[
        Path | None, flag("The comparison from which this pipeline was picked.", "DIR")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Size, reduce and fuse the views, and test the prediction."""
    reduction, exceptions = reductions.settings(inputs.files.views())
    settings = Settings(
        blocks=blocks.settings(),
        reduction=reduction,
        view_reductions=exceptions,
        fusion=fusion.settings(),
        evaluation=model.settings(protocol),
        screened=screened_in(screened) if screened else None,
        subtypes=explaining.subtypes,
        seed=seed,
    )
    folder = ResultFolder(out, inputs=[*inputs.paths, *explaining.paths])
    names, study = explaining.table(), inputs.study(settings)
    stages: list[Stage[Any]] = [study.evaluation, study.for_reviewers]
    if study.cohort.outcome is None:
        stages = [study.fused]
        say(["No --event was given, so nothing is predicted."])
    if explain or explaining.subtypes:
        stages += _explaining(study)
    studies.carry_out(study, stages, folder, names)


def explain(project: Project, out: Out, flags: ExplainFlags, machine: MachineFlags) -> None:
    """Rank a project's features and views, and find its subtypes."""
    folder = ResultFolder(out, inputs=flags.paths, project=project)
    with machine.workers_loading():
        names, study = flags.table(), studies.opened(project, machine)
    if flags.subtypes:
        study = study.with_settings(study.settings.replace(subtypes=flags.subtypes))
    studies.carry_out(study, _explaining(study), folder, names)


def export(project: Project, out: Out) -> None:
    """Write a project's report and tables, computing nothing."""
    folder = ResultFolder(out, project=project)
    studies.carry_out(studies.opened(project, MachineFlags(jobs=1)), [], folder)


def _explaining(study: "Study") -> list["Stage[Any]"]:
    if study.cohort.outcome is None:
        say(["Features and views can only be ranked against an outcome."])
        return [study.subtypes]
    return [study.subtypes, study.ranking, study.worth]
