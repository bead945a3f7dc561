"""From each holdout's predictions to an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.evaluate.evaluation import Evaluation
from idcore.evaluate.evidence import LEVEL, Evidence
from idcore.evaluate.settings import EvaluationSettings, Screened
from idcore.evaluate.trials import Regressions, Trial
from idcore.evaluate.verdict import judge
from idcore.model.plan import ClinicalWay
from idcore.model.steps import UNUSED
from idcore.outcomes.survival import SURVIVAL_COLUMNS
from idcore.outcomes.target import FOLDS, PredictionColumns, Target
from idcore.wording import listed, p_value

# Technical factors "all but determine" an outcome if they get this far from chance to perfect.
DETERMINED = 0.9


def evaluate(
    cohort: Cohort,
    trials: Sequence[Trial],
    tested: Sequence[Regressions],
    evidence: Evidence,
    technical: Sequence[str],
    settings: EvaluationSettings,
    clinical_as: ClinicalWay,
    screened: Screened | None,
    views: Sequence[str],
) -> Evaluation:
    """The regressions' scores and the verdict.

    `technical` names the trials' technical factors, and `views` the views that were fused.
    """
    assert cohort.outcome is not None
    target, covariates = trials[0].target, tuple(cohort.covariates)
    scores, predictions, by_time = _tables(cohort.samples, trials, [t.predictions for t in tested])
    for column, values in omics_score_columns(target, _held_out_omics(trials, tested)).items():
        predictions[column] = np.tile(values, len(tested[0].predictions))

    gains = pd.DataFrame(
        [(own.score, own.baseline) for own in tested], columns=["score", "baseline"]
    )
    baseline = "clinical" if covariates else "technical" if technical else "chance"
    notes = list(_technical_notes(evidence, technical))
    if baseline == "chance" or gains["baseline"].mean() < target.chance:
        if baseline != "chance":
            notes.append(
                f"Without the omics the score was below chance ({gains['baseline'].mean():.2f}), "
                "so the gain is measured from chance."
            )
        baseline, gains["baseline"] = "chance", target.chance
    gains = gains.assign(gain=gains["score"] - gains["baseline"]).reset_index(names="holdout")
    cause = listed(evidence.confounders or technical) if _determined(target, tested) else ""
    elsewhere = len(views) < len(evidence.views) and all(evidence.views[v] >= LEVEL for v in views)
    verdict = judge(target, gains, evidence.p, baseline, bool(covariates), cause, elsewhere)
    if screened:
        verdict = replace(verdict, sentence=f"{verdict.sentence} {screened.sentence}")
    return Evaluation(
        scores,
        predictions,
        by_time,
        gains,
        verdict,
        cohort.outcome,
        getattr(target, "horizon", None),
        settings,
        covariates,
        clinical_as if covariates else "none",
        (*notes, *_notes(scores, target, settings), *_caps(tested)),
        tuple(technical),
        screened,
    )


def with_forest(
    evaluation: Evaluation,
    trials: Sequence[Trial],
    predictions: Sequence[PredictionColumns],
    settings: EvaluationSettings,
) -> Evaluation:
    samples = evaluation.outcome.label.index
    added = _tables(samples, trials, [{"pipeline": own} for own in predictions])
    earlier = evaluation.scores, evaluation.predictions, evaluation.auc_by_time
    scores, table, by_time = (
        pd.concat(pair, ignore_index=True) for pair in zip(earlier, added, strict=True)
    )
    return replace(
        evaluation, scores=scores, predictions=table, auc_by_time=by_time, settings=settings
    )


def omics_score_columns(target: Target, scores: np.ndarray) -> PredictionColumns:
    """The omics' part of the verdict's model: one column, or one for each of several classes."""
    names = ["omics_score"]
    if scores.shape[1] > 1:
        names = [f"omics_score_{name}" for name in target.classes]
    return dict(zip(names, scores.T, strict=True))


def _held_out_omics(trials: Sequence[Trial], tested: Sequence[Regressions]) -> np.ndarray:
    pairs = zip(trials, tested, strict=True)
    return np.concatenate([own.omics_scores[trial.holdout.test] for trial, own in pairs])


def _tables(
    samples: Sequence[str],
    trials: Sequence[Trial],
    found: Sequence[Mapping[str, PredictionColumns]],
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The scores, the predictions and the AUC by time, model by model."""
    scores, predictions, by_time = [], [], []
    for model in found[0]:
        for number, (trial, own) in enumerate(zip(trials, found, strict=True)):
            rows, which = trial.holdout.test, {"model": model, "holdout": number}
            target, columns = trial.target.take(rows), own[model]
            scores.append(which | target.scores(columns))
            by_time += [(model, number, *point) for point in target.auc_by_time(columns).items()]
            kept = {
                name: values for name, values in columns.items() if name not in SURVIVAL_COLUMNS
            }
            who = {"sample": np.take(samples, rows), "patient": trial.target.patient[rows]}
            predictions.append(pd.DataFrame(which | who | {"row": rows} | kept | target.observed()))
    return (
        pd.DataFrame(scores),
        pd.concat(predictions, ignore_index=True),
        pd.DataFrame(by_time, columns=["model", "holdout", "time", "auc"]),
    )


def _determined(target: Target, tested: Sequence[Regressions]) -> bool:
    means = pd.DataFrame([own.technical_scores for own in tested]).mean()
    best = means.reindex([target.metric, target.forest_metric]).max()
    return bool(best >= target.chance + DETERMINED * (1 - target.chance))


def _technical_notes(evidence: Evidence, technical: Sequence[str]) -> Iterator[str]:
    beyond = ", beyond the covariates" if evidence.covariates else ""
    for name, p in evidence.confounders.items():
        yield (
            f"The outcome goes with {name}{beyond} ({p_value(p)}). The verdict allows for that. "
            "The models' own scores do not, and may be too high."
        )
    if technical:
        yield (
            f"The verdict's scores come from models that also know {listed(technical)}, so they "
            "can differ from the table's. No patient's prediction uses that."
        )


def _notes(scores: pd.DataFrame, target: Target, settings: EvaluationSettings) -> Iterator[str]:
    count = settings.holdouts
    if settings.protocol == "published":
        yield (
            "Under the published protocol all patients were reduced and fused together before "
            "splitting, which cannot be done for a future patient."
        )
    if count < FOLDS:
        yield f"With {count} of a round's {FOLDS} holdouts, some patients were never tested."
    yield from target.notes()
    for metric, label in target.score_labels.items():
        # A model that gives everyone the same prediction has no rank correlation.
        undefined = scores[metric].isna().groupby(scores["holdout"]).all().sum()
        if 0 < undefined < count:
            yield (
                f"{label} is undefined in {undefined} of {count} holdouts, which have no "
                "comparable pair of patients, and is averaged over the others."
            )


def _caps(tested: Sequence[Regressions]) -> list[str]:
    """The first holdout's caps stand for all, since the others differ by a sample or two."""
    unused = (note for own in tested for note in own.notes if note.endswith(UNUSED))
    return [f"In training: {note}" for note in dict.fromkeys([*tested[0].notes, *unused])]
