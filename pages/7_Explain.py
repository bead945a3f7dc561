"""Which features, pathways and views matter, and which groups the patients fall into."""

import streamlit as st

from idcore.ui import explain, frame, genes, work

TABS = {
    "Features": explain.features,
    "Pathways": explain.pathways,
    "Views": explain.views,
    "Subtypes": explain.subtypes,
}

with frame.page("Explain") as workspace:
    study = work.require_study(workspace)
    if study.cohort.outcome is None:
        explain.subtypes(workspace, study)
        st.caption("With an outcome, this page also ranks the features and the views.")
    else:
        tabs = st.tabs(list(TABS), key="explain", on_change="rerun")
        for tab, draw in zip(tabs, TABS.values(), strict=True):
            if tab.open:
                with tab:
                    draw(workspace, study)
    genes.own_genes(workspace, study)
