"""The stage that runs the Guarino workflow on the views that are set to it."""

from functools import partial
from typing import Any

import pandas as pd

from idcore.progress import Progress
from idcore.reduce.guarino import GuarinoResult, guarino_workflow
from idcore.result import ByView, by_view
from idcore.study.stage import Stage
from idcore.study.workers import Task


class GuarinoWorkflows(ByView[GuarinoResult]):
    """The Guarino workflow of each view that is set to it."""

    drawn_by = "idcore.plots.reduce:workflow_panels"
    file_names = ("guarino_steps.csv",)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"guarino_steps": by_view({view: found.steps for view, found in self.items()})}


class GuarinoStage(Stage[GuarinoWorkflows]):
    name = "guarino"
    title = "Guarino workflow"

    @property
    def views(self) -> list[str]:
        return [v for v in self.cohort.views if self.settings.reduction_of(v).preset == "guarino"]

    def inputs(self) -> tuple[Any, ...]:
        return {view: self.hashes.views[view] for view in self.views}, self.settings.seed

    def compute(self, progress: Progress, show: Any) -> GuarinoWorkflows:
        views, seed = self.views, self.settings.seed
        threads = max(1, self.workers.count // max(len(views), 1))

        def arguments(view: str) -> tuple[Any, ...]:
            return self.cohort.cleaned(view), seed, threads

        tasks = {v: Task((self.hashes.views[v], seed), partial(arguments, v)) for v in views}
        message = "Filtering, clustering and embedding (UMAP compiles for a minute on first use)"
        return GuarinoWorkflows(self.workers.each(_workflow, tasks, progress, message))


def _workflow(view: Any, seed: int, threads: int) -> GuarinoResult:
    return guarino_workflow(view, seed, threads, clean=False)
