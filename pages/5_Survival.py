"""Do the omics add anything to what the clinic already knows?"""

import streamlit as st

from idcore.model import SCORE_LABELS
from idcore.plots import survival
from idcore.report.tables import score_summary
from idcore.ui import frame, models, widgets, work

with frame.page("Survival") as workspace:
    study = work.require_outcome(workspace)
    if not (ready := study.evaluation.peek()):
        widgets.answer("Do your omics add anything to what the clinic already knows?")
        models.settings_form(workspace, study)
    evaluation = work.result_of(workspace, study.evaluation, "Test the prediction")
    if evaluation:
        widgets.answer(evaluation.summary)
        if "clinical" not in evaluation.models:
            st.caption("Choose covariates on the Data page to compare with a clinical model.")
        widgets.table(score_summary(evaluation), "score summary")
        st.caption(models.legend(study, evaluation))

        left, right = st.columns(2)
        with left:
            widgets.heading("Score in each holdout", "A dot is one test on unseen patients.")
            widgets.chart(survival.holdout_scores(evaluation), "scores")
        with right:
            if evaluation.horizon:
                hint = "Each patient once, as held out. Descriptive: the verdict is the test."
                widgets.heading("Survival by predicted risk", hint)
                widgets.chart(survival.risk_groups(evaluation), "risk groups")
            else:
                widgets.heading("Gain over the baseline", "An interval above 0 means yes.")
                widgets.chart(survival.gain(evaluation), "gain")
        left, right = st.columns(2)
        with left:
            widgets.heading("ROC curve", "Further above the chance line is better.")
            widgets.chart(survival.roc(evaluation), "roc")
        with right:
            widgets.heading("Precision and recall", "Of those flagged, how many had the event.")
            widgets.chart(survival.precision_recall(evaluation), "precision recall")
        widgets.notes(evaluation.notes)

        if (section := widgets.details("Calibration and more scores")).open:
            with section:
                left, right = st.columns(2)
                with left:
                    widgets.heading("Calibration", "On the diagonal, risks come true as stated.")
                    widgets.chart(survival.calibration_curve(evaluation), "calibration")
                    if evaluation.horizon:
                        widgets.heading("Gain over the baseline", "An interval above 0 means yes.")
                        widgets.chart(survival.gain(evaluation), "gain")
                with right:
                    metric = st.selectbox(
                        "Score", evaluation.metrics, format_func=SCORE_LABELS.__getitem__
                    )
                    widgets.chart(survival.holdout_scores(evaluation, metric), "chosen score")
                    if evaluation.horizon:
                        widgets.heading("AUC over time", "How far ahead the models can see.")
                        widgets.chart(survival.auc_over_time(evaluation), "auc over time")
                widgets.table(evaluation.scores, "scores")
                widgets.download("Held-out predictions", evaluation.predictions, "held out")
        if ready:
            models.settings_form(workspace, study)
        frame.link(workspace, "Compare", "Would another pipeline do better?")
