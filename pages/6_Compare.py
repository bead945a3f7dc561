"""Screen many pipelines on the same holdouts."""

import pandas as pd
import streamlit as st

from idcore.evaluate.leaderboard import top_three, win_tie_loss
from idcore.fuse import FUSIONS
from idcore.plots.compare import leaders, score_grid, top_three_shares
from idcore.reduce import EXTRACTORS, SELECTORS
from idcore.study.comparison import Comparison
from idcore.ui import frame, models, widgets, work

CONTEST = ("settings", "contest")
MENUS = {
    "select": ("Selection", widgets.labels_of(SELECTORS) | widgets.NO_STEP),
    "extract": ("Extraction", widgets.labels_of(EXTRACTORS) | widgets.NO_STEP),
    "fuse": ("Fusion", widgets.labels_of(FUSIONS)),
    "sizes": ("Sizes", widgets.SIZES),
    "clinical": ("Clinical variables", widgets.CLINICAL_WAYS),
}


def draw(comparison: Comparison) -> None:
    widgets.answer(comparison.summary)
    st.caption(
        f"Screened under the {comparison.settings.protocol} protocol; {comparison.holdouts} of "
        f"{study.settings.evaluation.holdouts} holdouts are done."
    )
    board, candidates = comparison.leaderboard, comparison.candidates
    tied = board.loc[board.index.isin(candidates), "ties_with_best"].eq(True).sum()
    widgets.heading("The leaders", f"Too close to the best to tell apart: {max(tied - 1, 0)}.")
    widgets.chart(leaders(board), "leaders")
    if names := [name for name in board.dropna(subset="auc").index if name in candidates]:
        offer_adoption(names)
    widgets.heading("Every pipeline", "Mean AUC by reduction and fusion.")
    widgets.chart(score_grid(board), "auc by method")
    tables(comparison, board)


def offer_adoption(names: list[str]) -> None:
    def adopt() -> None:
        workspace.runner.cancel(lambda task: task.key == stage.key)
        name = st.session_state["pipeline"] or names[0]
        settings = stage.candidates[name].adopted(study.settings)
        workspace.choose(("settings",), settings)
        workspace.run(study.with_settings(settings).evaluation)
        frame.go_to(workspace, "Survival")

    menu, button = st.columns([3, 1], vertical_alignment="bottom")
    menu.selectbox("Pipeline", names, None, key="pipeline", placeholder=f"The best: {names[0]}")
    button.button("Adopt and test strictly", type="primary", width="stretch", on_click=adopt)
    st.caption("A pipeline picked for its score here will flatter itself on the same patients.")


def tables(comparison: Comparison, board: pd.DataFrame) -> None:
    for name, reason in comparison.failures.items():
        st.caption(widgets.text(f"{name} failed. {reason}"))
    if (section := widgets.details("Leaderboard")).open:
        with section:
            widgets.table(board, "leaderboard")
            widgets.download("Scores of each holdout", comparison.scores, "comparison")
    if (section := widgets.details("The published summaries")).open:
        left, right = section.columns(2)
        with left:
            widgets.heading("Wins, ties and losses", "Wilcoxon's test, which overstates them.")
            by = st.radio("Between", ["pipeline", "reduction", "fusion"], horizontal=True)
            metric = st.radio("By", ["auc", "aucpr"], format_func=str.upper, horizontal=True)
            widgets.table(win_tie_loss(comparison.scores, by, metric), "win tie loss")
        with right:
            widgets.heading("Methods in the top three", "How often each is part of a leader.")
            widgets.chart(top_three_shares(top_three(comparison.scores)), "top three")


with frame.page("Compare") as workspace:
    study = work.require_outcome(workspace)
    stage = study.comparison
    stopped = work.stopped_at(workspace, stage)
    if not (stage.peek() or stopped or workspace.runner.job_of(stage)):
        widgets.answer(
            f"Would another pipeline do better? This tests {len(stage.candidates)} of them on "
            "the same holdouts. You can stop at any time, and resume later."
        )
    button = "Resume" if stopped else "Compare the pipelines"
    if comparison := work.result_of(workspace, stage, button, draw, refresh=3) or stopped:
        draw(comparison)
    with widgets.details("What to compare"):
        for name, (label, menu) in MENUS.items():
            address = (*CONTEST, name)
            widgets.bound(workspace, address, st.multiselect, label, menu, format_func=menu.get)
        widgets.bound(workspace, (*CONTEST, "view_subsets"), st.checkbox, "Subsets of the views")
        widgets.choose_from(workspace, (*CONTEST, "protocol"), "Protocol", models.PROTOCOLS)
    models.settings_form(workspace, study, protocol=False)
