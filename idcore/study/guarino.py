"""The stage that runs the Guarino workflow on the views that are set to it."""

from typing import Any

from idcore.parallel import worker_count
from idcore.progress import Progress
from idcore.reduce.guarino import GuarinoResult, guarino_workflow
from idcore.study.stage import Stage


class GuarinoStage(Stage[dict[str, GuarinoResult]]):
    name = "guarino"
    title = "Guarino workflow"

    @property
    def views(self) -> list[str]:
        return [v for v in self.cohort.views if self.settings.reduction_of(v).preset == "guarino"]

    def inputs(self) -> tuple[Any, ...]:
        return {view: self.study.view_hashes[view] for view in self.views}, self.settings.seed

    def compute(self, progress: Progress, show: Any) -> dict[str, GuarinoResult]:
        views, seed = self.views, self.settings.seed
        threads = max(1, worker_count(self.study.jobs) // max(len(views), 1))
        inputs = {view: (self.study.view_hashes[view], seed) for view in views}
        found = {view: self.from_cache(_workflow, inputs[view]) for view in views}
        tasks = {
            view: (inputs[view], (self.cohort.cleaned(view), seed, threads))
            for view in views
            if found[view] is None
        }
        message = "Filtering, clustering and embedding (UMAP compiles for a minute on first use)"
        return found | dict(self.in_workers(_workflow, tasks, progress, message))


def _workflow(view: Any, seed: int, threads: int) -> GuarinoResult:
    return guarino_workflow(view, seed, threads, clean=False)
