"""The part of the Export page that scores new patients."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from idcore.io.inputs import Source
from idcore.plots.new_patients import survival_curves
from idcore.plots.survival import kaplan_meier
from idcore.progress import Progress
from idcore.report.tables import score_summary
from idcore.study.predictor import Predictions, Predictor
from idcore.study.stage import Stage
from idcore.study.study import Study
from idcore.transfer.new_samples import load_newcomers
from idcore.ui import uploads, widgets, work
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
        super().__init__(study)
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
            tables = load_newcomers(self.cohort, views, clinical)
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
    if not (found := work.result_of(workspace, stage, "Score these patients")):
        return
    widgets.answer(found.summary)
    if found.horizon:
        st.caption(
            f"Risk is the chance of the event within {widgets.text(found.horizon)}. Each survival "
            "column is the chance of being free of it at that time."
        )
    widgets.table(found.patients, "new patients")
    widgets.notes(found.notes)
    if len(found.validation):
        widgets.heading("External validation", "Scores on these patients, with 95% intervals.")
        widgets.table(score_summary(found.validation), "validation")
    if found.horizon:
        left, right = st.columns(2)
        unit = study.evaluation.outcome.time_unit
        with left:
            widgets.heading("Predicted survival", "One curve a patient.")
            widgets.chart(survival_curves(found, unit), "predicted survival")
        if (outcome := found.outcome) and outcome.time is not None:
            with right:
                widgets.heading("Observed survival", "By predicted risk group.")
                groups = found.patients["group"][outcome.label.index]
                widgets.chart(kaplan_meier(outcome.time, outcome.label, groups, unit), "observed")
