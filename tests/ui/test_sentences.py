"""What pages and figures say must be true of the case at hand."""

from dataclasses import replace

import pandas as pd
import pytest

import idcore
from idcore.explain.closeup import feature_closeup
from idcore.plots.forest_plot import forest_plot
from idcore.plots.marks import with_sides
from idcore.plots.pathways import bars_hint
from idcore.plots.subtypes import marker_heatmap
from idcore.transfer.placing import warning_notes
from idcore.ui.labels import in_words
from idcore.wording import with_interval


def test_new_patients_numbers_come_before_their_warnings():
    table = pd.DataFrame(columns=["warnings", "survival_3_years", "score_IDH_mutant"])
    assert list(in_words(table)) == ["Survival at 3 years", "Score, IDH_mutant", "Warnings"]


@pytest.mark.parametrize(
    ("fdr", "start"), [([0.01, 0.02], "All"), ([0.01, 0.2], "Solid"), ([0.1, 0.2], "None")]
)
def test_pathway_bars_say_which_of_them_pass(fdr, start):
    assert bars_hint(pd.DataFrame({"collection": "Hallmark", "fdr": fdr})).startswith(start)


def test_an_axis_names_only_the_sides_that_have_bars():
    rows = pd.DataFrame({"z": [2, -1], "direction": ["higher <b>", "lower <b>"]})
    assert with_sides("z", rows, "z") == "z<br>← lower &lt;b&gt; · higher &lt;b&gt; →"
    assert "←" not in with_sides("z", rows[:1], "z")


def test_one_view_does_not_fill_the_markers(finished):
    found = finished.subtypes()
    one = found.markers.iloc[[0] * 40].assign(feature=range(40), view=["cnv"] * 39 + ["mrna"])
    figure = marker_heatmap(replace(found, markers=one.reset_index(drop=True)))
    assert figure.layout.yaxis.ticktext[-1].endswith("(mrna)")


@pytest.mark.parametrize(
    ("ratio", "fdr", "end"),
    [(2, 1e-6, "with higher risk"), (0.5, 0.01, "with lower risk"), (2, 0.3, "tie to the outcome")],
)
def test_a_feature_is_described_by_its_own_test(finished, ratio, fdr, end):
    found = feature_closeup(finished.cohort, finished.ranking().features.iloc[0])
    found = replace(found, effect=pd.Series({**found.effect, "effect": ratio, "fdr": fdr}))
    assert found.headline.endswith(end)
    assert "e-0" not in found.summary


def test_scores_from_too_few_events_come_with_a_warning(finished):
    found = finished.evaluation()
    few = replace(found, verdict=replace(found.verdict, answer="too few events"))
    assert "mostly luck" in next(few.legend())
    assert "mostly luck" not in next(found.legend())


def test_a_comparison_says_how_any_pipeline_stands(finished):
    found = finished.comparison()
    best, second, *_ = found.scored
    assert found.standing(best) == "is the best here"
    tied = found.leaderboard.loc[second, "ties_with_best"]
    assert ("too close" in found.standing(second)) == tied
    assert found.standing("not tried") == ""


def test_warnings_about_the_same_patients_are_said_together():
    table = pd.DataFrame(
        {"a": [1, 1], "b": [1, 0], "c": [1, 1], "d": [0, 0]}, ["x", "y"], dtype=bool
    )
    assert list(warning_notes(table)) == [
        "For every patient, warnings: a; c.",
        "For 1 patient (x), a warning: b.",
    ]


def test_a_shifted_number_in_a_second_cohort_is_pointed_out(small, study_of):
    one_view, second = replace(small, views={"mrna": small.views["mrna"]}), small.second_cohort
    study = study_of(one_view, idcore.CohortSettings(event="age"))
    for years, said in ((0, False), (20, True)):
        clinical = second.clinical.assign(Age=second.clinical["Age"] + years)
        found = study.validate({"mrna": second.views["mrna"]}, clinical)
        assert any("counts that shift" in line for line in found.legend()) == said
    assert study.validations.peek().summary.endswith(found.summary)


def test_large_ratios_are_written_out():
    assert with_interval(111.4, 1.391, 8960.2) == "111 (1.39 to 8,960)"


def test_each_class_has_its_turn_among_the_pathways(finished):
    found = finished.pathways()
    sets = found.sets.iloc[[0] * 4].reset_index(drop=True).assign(folded_into="")
    sets = sets.assign(fdr=[0.001, 0.002, 0.01, 0.5], **{"class": list("aabc")})
    leading = replace(found, sets=sets).leading(sets["collection"][0])
    assert list(leading["class"]) == list("abac")
    assert replace(found, sets=sets[2:]).summary.startswith("One pathway or region goes")


@pytest.mark.parametrize(("low", "high"), [(0.65, 1.47), (0.4, 6), (0.01, 22)])
def test_a_forest_plot_has_a_few_ticks_at_any_range(low, high):
    effects = pd.DataFrame({"term": ["a"], "effect": 1, "low": low, "high": high})
    ticks = forest_plot(effects, "Hazard ratio").layout.xaxis.tickvals
    assert 3 <= sum(low <= tick <= high for tick in ticks) <= 5
