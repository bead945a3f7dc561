"""The report: one HTML file that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from idcore.cohort.account import account
from idcore.explain.subtypes import follow_up
from idcore.plots import compare, data, dimension, explain, fuse, reduce, subtypes, survival
from idcore.plots.style import colours
from idcore.report.command import repeat_command
from idcore.report.methods import methods_text
from idcore.report.tables import dimension_table, score_summary
from idcore.report.text import with_index
from idcore.study.study import Study

TOP = 20
SCORES_EXPLAINED = (
    "AUC and C say how often a model ranks two patients in the right order: 0.5 is chance and 1 "
    "is perfect. A lower Brier score is better."
)


@dataclass
class Section:
    title: str
    answers: Sequence[str]
    figures: dict[str, go.Figure]  # by caption
    notes: Sequence[str] = ()
    tables: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tables = [with_index(table).astype(object) for table in self.tables]


def report_html(study: Study) -> str:
    """Of the stages that have finished."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["cell"] = _cell
    template = (files("idcore.report") / "report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        sections=[*_verdict(study), *_steps(study), *_findings(study)],
        methods=methods_text(study),
        command=repeat_command(study),
        plotly_js=get_plotlyjs(),
    )


def _verdict(study: Study) -> Iterator[Section]:
    if not (evaluation := study.evaluation.peek()):
        return
    figures = {
        "Score in each holdout": survival.holdout_scores(evaluation),
        "Gain over the baseline": survival.gain(evaluation),
        "ROC curve": survival.roc(evaluation),
        "Precision and recall": survival.precision_recall(evaluation),
        "Calibration": survival.calibration_curve(evaluation),
    }
    if evaluation.horizon:
        figures["Survival by held-out risk group (descriptive)"] = survival.risk_groups(evaluation)
        figures["AUC over time"] = survival.auc_over_time(evaluation)
    tables, notes = [score_summary(evaluation)], [SCORES_EXPLAINED, *evaluation.notes]
    yield Section("Verdict", [evaluation.summary], figures, notes, tables)


def _steps(study: Study) -> Iterator[Section]:
    cohort, colour = study.cohort, colours(study.cohort.views)
    figures = {"Which samples have which views": data.presence(cohort)}
    for name, view in cohort.views.items():
        figures[f"{name}, before and after cleaning"] = data.distribution(view, colour[name])
    yield Section("Data", [cohort.summary], figures, account(cohort)[1:])
    if found := study.dimensions.peek():
        figures = {
            v: dimension.block_curve_figure(blocks, colour[v]) for v, blocks in found.items()
        }
        tables = [dimension_table(found).drop(columns=["global_id", "global_sd", "samples"])]
        yield Section("Dimension", _summaries(found), figures, _notes(found), tables)
    if reduced := study.reduced.peek():
        figures = {
            "Columns after each step": reduce.sizes_figure(reduced),
            "Intrinsic dimension before and after": reduce.id_figure(reduced),
        }
        for name, workflow in (study.guarino.peek() or {}).items():
            figures[f"Guarino workflow on {name}"] = reduce.guarino_figure(workflow, colour[name])
        yield Section("Reduction", _summaries(reduced), figures, _notes(reduced))
    if fused := study.fused.peek():
        event = cohort.clinical[cohort.outcome.name] if cohort.outcome else None
        figures = {
            "Fused similarity": fuse.similarity_heatmap(fused.similarity),
            "Map of the patients": reduce.map_figure(fused.map, event),
        }
        if len(fused.agreement) > 1:
            figures["Agreement between views"] = fuse.agreement_heatmap(fused.agreement)
        yield Section("Fusion", [fused.summary], figures, fused.notes)


def _findings(study: Study) -> Iterator[Section]:
    colour, outcome = colours(study.cohort.views), study.cohort.outcome
    if comparison := study.comparison.peek():
        board = comparison.leaderboard
        figures = {"Mean AUC": compare.score_grid(board), "The leaders": compare.leaders(board)}
        failures = [f"{name} failed. {why}" for name, why in comparison.failures.items()]
        yield Section("Comparison", [comparison.summary], figures, failures)
    if worth := study.worth.peek():
        figures = {"Worth of each view": explain.worth_bars(worth, colour)}
        yield Section("Views", [worth.summary], figures)
    if ranking := study.ranking.peek():
        top = ranking.features.head(TOP)
        figures = {"The leading features": explain.feature_bars(top, colour)}
        yield Section("Features", [ranking.summary], figures, tables=[top])
    if found := study.subtypes.peek():
        fused = study.fused()
        figures = {
            "Fused similarity by subtype": subtypes.subtype_heatmap(found, fused.similarity),
            "Map of the patients": reduce.map_figure(fused.map, found.labels),
            "Number of subtypes": subtypes.number_of_groups(found),
            "Markers (descriptive)": subtypes.marker_heatmap(found),
        }
        if outcome and outcome.time is not None:
            figures["Survival by subtype (descriptive)"] = survival.kaplan_meier(
                *follow_up(study.cohort, found.labels), outcome.time_unit
            )
        tables = [found.associations.head(TOP)] if len(found.associations) else []
        yield Section("Subtypes", [found.summary], figures, found.notes, tables)


def _summaries(by_view: dict) -> list[str]:
    return [f"{view} {result.summary}." for view, result in by_view.items()]


def _notes(by_view: dict) -> list[str]:
    return [f"{view}: {note}" for view, result in by_view.items() for note in result.notes]


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
