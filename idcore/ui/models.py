"""The choices of model and protocol, which the Survival and Compare pages share."""

import streamlit as st

from idcore.evaluate.evaluation import Evaluation
from idcore.fuse import FUSIONS
from idcore.model import MODELS
from idcore.report.page import SCORES_EXPLAINED
from idcore.study.study import Study
from idcore.ui import widgets
from idcore.ui.workspace import Workspace

EVALUATION = ("settings", "evaluation")
PROTOCOLS = {
    "strict": "Strict: learn from training patients only",
    "published": "Published: reduce and fuse all patients first",
}


def settings_form(workspace: Workspace, study: Study, protocol: bool = True) -> None:
    with widgets.details("Model and holdouts"):
        left, middle, right = st.columns([2, 1, 1])
        timed = study.evaluation.outcome.time is not None
        with left:
            if protocol:
                widgets.choose_from(workspace, (*EVALUATION, "protocol"), "Protocol", PROTOCOLS)
            widgets.choose_method(workspace, (*EVALUATION, "model"), "Model", MODELS)
        with middle:
            widgets.number(workspace, (*EVALUATION, "holdouts"), "Holdouts", 1)
            widgets.number(workspace, (*EVALUATION, "trees"), "Trees", 1)
        with right:
            if timed:
                widgets.number(
                    workspace,
                    (*EVALUATION, "horizon"),
                    f"Horizon {study.evaluation.outcome.time_unit and 'in '}"
                    f"{study.evaluation.outcome.time_unit}",
                    0.0,
                    placeholder="Automatic",
                    help="Survival is scored up to this time.",
                )
            widgets.bound(
                workspace,
                (*EVALUATION, "tune"),
                st.checkbox,
                "Tune the forest",
                help="Select features and search parameters in each training part. Much slower.",
            )


def legend(study: Study, evaluation: Evaluation) -> str:
    """What the rows of the score table are."""
    settings = study.settings
    reduction = "each view's reduction" if settings.view_reductions else settings.reduction.label
    steps = (
        reduction,
        FUSIONS[settings.fusion.method].label,
        MODELS[settings.evaluation.model].label,
    )
    covariates = widgets.text(", ".join(study.cohort.covariates))
    models = {
        "pipeline": f"**Pipeline**: {widgets.text(', then '.join(steps))}.",
        "clinical": f"**Clinical**: a regression on {covariates}.",
        "combined": "**Combined**: that regression, plus a risk score from the omics.",
    }
    return " ".join(models[model] for model in evaluation.models) + (
        f"\n\nMeans of {settings.evaluation.holdouts} holdouts (tests on patients set aside) "
        f"under the {settings.evaluation.protocol} protocol, with 95% intervals. {SCORES_EXPLAINED}"
    )
