"""Every page and folded section, for cohorts of every kind, without a browser."""

import sys
import time
from dataclasses import replace
from threading import Event

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import idcore
from idcore.bundled import APP_FOLDER
from idcore.progress import silent
from idcore.ui import frame, widgets, workspace
from idcore.ui.choices import Upload
from idcore.ui.labels import in_words
from idcore.ui.workspace import find_workspace

QUICK = {
    "evaluation": {"holdouts": 5, "trees": 10},
    "contest": {"select": ["none"], "extract": ["rpca"], "fuse": ["snf", "concat"]},
}


@pytest.fixture(autouse=True)
def unfolded(monkeypatch):
    monkeypatch.setattr(frame, "warm_up", lambda: None)
    # Streamlit leaves the page as __main__, which any process spawned later would run again.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(workspace.Workspace, "machine", {"jobs": 1})
    monkeypatch.setattr(
        widgets,
        "details",
        lambda label, key=None: widgets.st.expander(label, True, key=key, on_change="rerun"),
    )


def workspace_of(simulation, folder, **settings):
    simulation.write(folder)
    own = find_workspace(None)
    uploads = {
        name: Upload(name=name, paths=[folder / f"{name}.csv.gz"]) for name in simulation.views
    }
    uploads["clinical"] = Upload(name="", paths=[folder / "clinical.csv"], role="clinical")
    own.choose(("uploads",), uploads)
    own.choose(("settings",), idcore.Settings(**QUICK | settings))
    return own


def shown(own, name, **state):
    app = AppTest.from_file(APP_FOLDER / "app.py", default_timeout=120)
    for key, value in ({frame.WORKSPACE: own.token} | state).items():
        app.session_state[key] = value
    app.switch_page(frame.PAGES[name].script).run()
    while own.runner.live:
        own.runner.wait(120)
        app.run()
    assert not app.exception
    return app.run()


@pytest.mark.parametrize("name", list(frame.PAGES)[2:])
def test_a_page_without_data_points_to_the_data_page(name):
    app = shown(find_workspace(None), name)
    assert "needs your data first" in app.info[0].value


@pytest.mark.parametrize(
    ("cohort", "settings"),
    [
        ({"event": "os_event", "time": ["os_days"], "covariates": ["age"], "batch": "sex"}, {}),
        ({"event": "os_event"}, {"blocks": {"estimator": "danco"}, "fusion": {"method": "umkl"}}),
        ({"event": "subtype", "covariates": ["age"]}, {"fusion": {"views": ["mrna"]}}),
        ({"event": "age", "covariates": ["sex"]}, {"evaluation": {"holdouts": 1, "trees": 5}}),
        ({}, {"view_reductions": {"mrna": {"preset": "guarino"}}}),
    ],
)
def test_every_page_draws_before_and_after_its_work(small, tmp_path, cohort, settings):
    views = {"mrna": small.views["mrna"], "protein": small.views["protein"][10:]}
    own = workspace_of(replace(small, views=views), tmp_path, **settings)
    own.choose(("cohort",), idcore.CohortSettings(**cohort))
    own.choose(("settings", "genes"), {"sets": {"a.gmt": {"a": list(views["mrna"])[:5]}}})
    for name in frame.PAGES:
        assert not shown(own, name).error
    for stage in own.study.stages.values():
        if cohort or stage.name in ("second_opinions", "subtypes"):
            stage()
    for name in list(frame.PAGES)[1:-2]:
        app = shown(own, name)
        assert not app.error
        assert app.get("plotly_chart") or (not cohort and "no outcome" in app.info[0].value)
    for tab in ("Pathways", "Views", "Subtypes"):
        assert shown(own, "Explain", explain=tab).get("plotly_chart")
    assert "idcore run" in shown(own, "Export").code[1].value


def test_an_ambiguous_event_is_asked_about_and_a_leak_refused(small, tmp_path):
    clinical = small.clinical.assign(os_event=small.clinical["os_event"] + 1)
    own = workspace_of(replace(small, clinical=clinical), tmp_path)
    app = shown(own, "Data")
    assert "which of these values" in app.error[0].value
    app.multiselect(key="cohort event_value").select("2").run()
    assert not shown(own, "Data").error
    assert own.study.cohort.outcome.label.sum() == small.clinical["os_event"].sum()
    app.multiselect(key="cohort covariates").select("os_days").run()
    assert "cannot be a covariate" in shown(own, "Data").error[0].value


def test_a_comparison_draws_its_tables_from_its_first_scores(small, tmp_path):
    own, snapshots = workspace_of(small, tmp_path), []
    shown(own, "Data")
    stage = own.study.comparison
    stage.compute(silent, snapshots.append)
    stage.slot.partial = snapshots[0]
    app = shown(own, "Compare")
    assert not app.error
    assert len(app.dataframe) == 4
    assert "Resume" in [button.label for button in app.button]
    next(button for button in app.button if "Adopt" in button.label).click().run()
    own.runner.wait(120)
    assert own.study.settings.reduction.select == "none"
    assert own.study.evaluation.peek()


def test_a_validation_follows_its_choices_and_outlives_the_server(small, tmp_path, monkeypatch):
    machine = property(lambda own: {"jobs": 1, "cache": own.cache})
    monkeypatch.setattr(workspace.Workspace, "machine", machine)
    own = workspace_of(replace(small, views={"mrna": small.views["mrna"]}), tmp_path)
    small.second_cohort.write(second := tmp_path / "second")
    files = {
        "a": Upload(name="expression", paths=[second / "mrna.csv.gz"]),
        "b": Upload(name="", paths=[second / "clinical.csv"], role="clinical"),
    }
    own.choose(("second_cohorts",), {"arrays": {"uploads": files}})

    def validated():
        app = shown(own, "Validate")
        next(button for button in app.button if button.label == "Validate").click().run()
        assert shown(own, "Validate").get("plotly_chart")
        return own.study.validations.cohorts["arrays"]

    assert validated().covariates == ("age", "sex", "stage")
    own.choose(("second_cohorts", "arrays", "settings", "covariates"), {"stage": "none"})
    assert not shown(own, "Validate").get("plotly_chart")
    assert "validations" not in own.study.finished()
    assert validated().covariates == ("age", "sex")
    shown(own, "Validate").text_input(key="name of arrays").input("Basel").run()
    assert list(own.study.validations.cohorts) == ["Basel"]
    del workspace._open[own.token]
    own = find_workspace(own.token)
    assert shown(own, "Validate").get("plotly_chart")
    own.choose(("settings", "seed"), 1)
    assert not shown(own, "Validate").get("plotly_chart")


def test_a_renamed_view_keeps_its_choices(small, tmp_path):
    own = workspace_of(small, tmp_path, fusion={"views": ["mrna"]})
    own.choose(("cohort",), idcore.CohortSettings(view_cleaning={"mrna": {"max_features": 20}}))
    app = shown(own, "Data")
    for name in ("genes", " ", "protein"):  # the last two are refused
        app.text_input(key="uploads mrna name").input(name).run()
    assert not shown(own, "Data").error
    assert own.study.fused_views == ["genes"]
    assert own.study.cohort.views["genes"].values.shape[1] == 20


def test_a_failed_reading_can_be_tried_again(small, tmp_path):
    own, path = workspace_of(small, tmp_path), tmp_path / "mrna.csv.gz"
    away = path.rename(tmp_path / "away")
    app = shown(own, "Data")
    assert "There is no file" in app.error[0].value
    away.rename(path)
    next(button for button in app.button if button.label == "Try again").click().run()
    assert not shown(own, "Data").error
    assert own.study


def test_work_that_ends_after_a_deletion_leaves_nothing(small, tmp_path):
    own, started, release = workspace_of(small, tmp_path), Event(), Event()

    class Slow:
        key = title = "slow"

        def peek(self):
            return None

        def __call__(self, progress, show):
            started.set()
            release.wait(60)
            own.cache.put("late", "patients")

    own.runner.start([Slow()])
    started.wait(60)
    own.delete()
    release.set()
    own.runner.wait(60)
    assert own.cache.get("late") is None
    assert not own.folder.exists()


@pytest.mark.parametrize(
    ("values", "first"),
    [
        ([12345.0, None], "12345"),
        ([0.5, 0.25], "0.500"),
        ([2e-8, 0.3], "2e-08"),
        ([41, 7, 61.5], "41"),
    ],
)
def test_numbers_keep_the_digits_that_matter(values, first):
    assert widgets.number_format(pd.Series(values)) % values[0] == first


def test_a_guessed_token_opens_no_workspace():
    assert find_workspace("0" * 32).token != "0" * 32
    assert find_workspace("../results").folder.name != "results"


def test_abandoned_work_is_freed_and_later_deleted(small, tmp_path, monkeypatch):
    own, now = workspace_of(small, tmp_path), time.time()
    monkeypatch.setattr(workspace.time, "time", lambda: now + workspace.IDLE_SECONDS + 60)
    workspace.sweep()
    assert own.token not in workspace._open
    assert own.folder.exists()
    monkeypatch.setattr(workspace.time, "time", lambda: now + workspace.KEEP_SECONDS + 60)
    workspace.sweep()
    assert not own.folder.exists()


def test_each_views_reduction_outlasts_the_switch(small, tmp_path):
    chosen = {"extract": "none", "dimension": 5}
    own = workspace_of(small, tmp_path, view_reductions={"mrna": chosen})
    app = shown(own, "Reduce")
    captions = " ".join(caption.value for caption in app.caption)
    assert "not used while Extraction is None" in captions
    assert "Extracts 5" not in captions
    app.toggle(key="each view True").set_value(False).run()
    assert own.study.settings.reduction_of("mrna").extract == "rpca"
    app.toggle(key="each view False").set_value(True).run()
    assert own.study.settings.reduction_of("mrna").extract == "none"


def test_a_view_with_fewer_columns_than_dimensions_is_pointed_out(small, tmp_path):
    own = workspace_of(small, tmp_path, view_reductions={"mrna": {"dimension": 1}})
    shown(own, "Data")
    own.study.reduced()
    (said,) = (note.value for note in shown(own, "Reduce").caption if "left with" in note.value)
    assert said.startswith("mrna has")


def test_a_refused_setting_is_named_as_the_page_names_it(small, tmp_path):
    own = workspace_of(small, tmp_path, evaluation={"horizon": 1e6})
    app = shown(own, "Survival")
    assert app.error[0].value.startswith("Horizon cannot be")


def test_a_size_chosen_after_the_curve_is_marked_until_it_is_undone(small, tmp_path):
    own = workspace_of(replace(small, views={"protein": small.views["protein"]}), tmp_path)
    app = shown(own, "Signature")
    for size, from_curve in ((8, False), (3, True), (8, False)):
        app.number_input(key="settings signature size").set_value(size).run()
        assert own.study.signature().from_curve == from_curve
        app.run()


def test_tables_are_shown_in_peoples_words(finished):
    for result in (finished.evaluation(), finished.comparison(), finished.dimensions()):
        for table in result.tables().values():
            shown = in_words(table)
            assert not any("_" in heading for heading in shown)
            assert not shown.isin(["td_auc", "uno_c", "combined"]).any(axis=None)
