"""A study's finished results as named tables."""

from collections.abc import Iterator

import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.dimension.result import BlockAnalysis
from idcore.evaluate.evaluation import Evaluation
from idcore.evaluate.leaderboard import top_three, win_tie_loss
from idcore.explain.subtypes import Subtypes
from idcore.model import MODEL_LABELS, SCORE_LABELS
from idcore.report.numbers import dimension_row
from idcore.study.comparison import Comparison
from idcore.study.study import Study

Named = Iterator[tuple[str, pd.DataFrame]]


def all_tables(study: Study) -> Named:
    """The small tables that people read come before the matrices."""
    if evaluation := study.evaluation.peek():
        yield "score_summary", evaluation.intervals
        yield "scores", evaluation.scores
        yield "held_out_predictions", evaluation.predictions.drop(columns=["row", "patient"])
    if dimensions := study.dimensions.peek():
        yield "dimensions", dimension_table(dimensions)
        yield "blocks", by_view({view: found.blocks for view, found in dimensions.items()})
    if opinions := study.second_opinions.peek():
        yield "second_opinions", by_view(opinions)
    if guarino := study.guarino.peek():
        yield "guarino_steps", by_view({view: found.steps for view, found in guarino.items()})
    if comparison := study.comparison.peek():
        yield from comparison_tables(comparison)
    if worth := study.worth.peek():
        yield "worth_of_views", worth.views
    if ranking := study.ranking.peek():
        yield "feature_ranking", ranking.features
    if subtypes := study.subtypes.peek():
        yield "subtypes", subtype_table(subtypes)
        yield "subtype_markers", subtypes.markers
        yield "subtype_tests", subtypes.associations
        yield "subtypes_by_clinical", subtypes.table
    yield "dropped_samples", study.cohort.dropped
    yield "dropped_features", dropped_features(study.cohort)
    if reduced := study.reduced.peek():
        selected = {v: pd.DataFrame({"feature": found.selected}) for v, found in reduced.items()}
        yield "selected_features", by_view(selected)
        for view, found in reduced.items():
            yield f"reduced_{view}", found.values
    if fused := study.fused.peek():
        yield "fused", fused.values


def comparison_tables(comparison: Comparison) -> Named:
    yield "leaderboard", comparison.leaderboard
    yield "comparison_scores", comparison.scores.drop(columns="cohort")
    yield from published_summaries(comparison.scores)


def published_summaries(scores: pd.DataFrame) -> Named:
    tables = {
        (by, metric): win_tie_loss(scores, by, metric)
        for by in ("pipeline", "reduction", "fusion")
        for metric in ("auc", "aucpr")
    }
    yield "win_tie_loss", pd.concat(tables, names=["between", "score", "name"])
    yield "top_three", top_three(scores)


def by_view(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["view"]).droplevel(1).reset_index()


def dimension_table(dimensions: dict[str, BlockAnalysis]) -> pd.DataFrame:
    rows = [dimension_row(found) for found in dimensions.values()]
    table = pd.DataFrame(rows, pd.Index(list(dimensions), name="view"))
    return table.astype(dict.fromkeys(["plateau", "plateau_low", "plateau_high"], "Int64"))


def dropped_features(cohort: Cohort) -> pd.DataFrame:
    reasons = {name: view.dropped.reset_index() for name, view in cohort.views.items()}
    return by_view(reasons)


def subtype_table(subtypes: Subtypes) -> pd.DataFrame:
    table = pd.DataFrame({"subtype": subtypes.labels, "consistency": subtypes.consistency})
    return table.rename_axis("sample")


def score_summary(source: Evaluation | pd.DataFrame) -> pd.DataFrame:
    """Models by scores, each as text with its interval."""
    intervals = source.intervals if isinstance(source, Evaluation) else source
    cells = [
        f"{row.mean:.2f}" + (f" ({row.low:.2f}–{row.high:.2f})" if pd.notna(row.low) else "")
        for row in intervals.itertuples()
    ]
    table = intervals.assign(cell=cells).pivot(index="model", columns="metric", values="cell")
    table = table.loc[
        [model for model in MODEL_LABELS if model in table.index],
        [metric for metric in SCORE_LABELS if metric in table.columns],
    ]
    return table.rename(index=MODEL_LABELS, columns=SCORE_LABELS).rename_axis(
        index="Model", columns=None
    )
