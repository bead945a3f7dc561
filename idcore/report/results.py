"""results.json: a study's numbers for scripts to read."""

from dataclasses import asdict
from typing import Any

from idcore.report.numbers import dimension_row, plain_values
from idcore.study.study import Study

ALWAYS = ("auc", "aucpr")


def results(study: Study) -> dict[str, Any]:
    """Of the stages that have finished. An undefined score is None."""
    cohort, dimensions = study.cohort, study.dimensions.peek() or {}
    record: dict[str, Any] = {
        "samples": len(cohort.samples),
        "views": {view: dimension_row(found) for view, found in dimensions.items()},
        "models": {},
    }
    for view, reduced in (study.reduced.peek() or {}).items():
        record["views"][view] |= {"widths": reduced.widths, "id_after": reduced.id_after.id}
    if cohort.outcome is not None:
        record["outcome"] = {"name": cohort.outcome.name, "classes": cohort.outcome.counts}
    if evaluation := study.evaluation.peek():
        metrics = evaluation.scores.columns.drop(["model", "holdout"])
        for model, scores in evaluation.scores.groupby("model", sort=False):
            wanted = metrics if evaluation.horizon else ALWAYS
            record["models"][model] = {metric: scores[metric].tolist() for metric in wanted}
        record["verdict"] = asdict(evaluation.verdict) | {"summary": evaluation.summary}
        record["notes"] = evaluation.notes
    if (comparison := study.comparison.peek()) and comparison.winner:
        record["comparison"] = asdict(comparison.winner) | {"failures": comparison.failures}
    record["settings"] = study.settings.model_dump() | {"cohort": cohort.settings.model_dump()}
    record["versions"] = study.versions
    return plain_values(record)
