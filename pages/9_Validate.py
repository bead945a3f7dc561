"""Test the model in a second cohort, and score new patients."""

import streamlit as st

from idcore.ui import frame, new_patients, validate, work

TABS = {"A second cohort": validate.draw, "New patients": new_patients.draw}

with frame.page("Validate") as workspace:
    study = work.require_study(workspace)
    if study.cohort.outcome is None:
        st.info("There is no outcome to validate. New patients can still be given their subtype.")
        new_patients.draw(workspace, study)
        raise frame.PageEnd
    work.require_outcome(workspace)
    tabs = st.tabs(list(TABS), key="validate", on_change="rerun")
    for tab, draw in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab:
                draw(workspace, study)
