"""The part of the Export page that scores new patients."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from idcore.io.inputs import Source
from idcore.progress import Progress
from idcore.study.predictor import Predictions, Predictor
from idcore.study.stage import Stage
from idcore.study.study import Study
from idcore.transfer.loading import load_new_samples
from idcore.ui import results, uploads, widgets, work
from idcore.ui.workspace import Workspace


class Scoring(Stage[Predictions]):
    name = "new_patients"
    title = "Scoring new patients"

    def __init__(
        self,
        workspace: Workspace,
        study: Study,
        views: Mapping[str, list[UploadedFile]],
        clinical: UploadedFile | None,
    ):
        super().__init__(study.given)
        self.study = study
        self.workspace, self.views, self.clinical = workspace, views, clinical

    def inputs(self) -> tuple[Any, ...]:
        files = {view: [file.file_id for file in own] for view, own in self.views.items()}
        clinical = self.clinical and self.clinical.file_id
        return self.study.evaluation.key, self.study.subtypes.key, files, clinical

    def compute(self, progress: Progress, show: Any) -> Predictions:
        progress(0, "Reading the files")
        with uploads.borrowed(self.workspace) as store:
            views = {view: Source(tuple(map(store, own))) for view, own in self.views.items()}
            clinical = Source((store(self.clinical),)) if self.clinical else None
            tables = load_new_samples(self.cohort, views, clinical)
        return Predictor(self.study, progress).predict(*tables)


def draw(workspace: Workspace, study: Study) -> None:
    st.caption(
        "The pipeline is fitted on your whole cohort, and then scores one or many new patients. "
        "Give the views that they have, as raw as the cohort's were. If their clinical table has "
        "the outcome, you also get an external validation."
    )
    columns = st.columns(3) * len(study.fused_views)
    files = {
        view: column.file_uploader(
            widgets.text(view), accept_multiple_files=True, key=f"new {view}"
        )
        for view, column in zip(study.fused_views, columns, strict=False)
    }
    clinical = columns[len(files)].file_uploader("Their clinical table (optional)")
    if not (views := {view: own for view, own in files.items() if own}):
        return
    stage = Scoring(workspace, study, views, clinical)
    stage.recall()
    if not (found := work.result_of(workspace, stage, "Score these patients")):
        return
    results.opening(found, "new patients")
    widgets.table(found.patients, "new patients")
    results.figures(found.panels(study), "new patients")
