"""Which original features a model's risk follows.

A feature's effect is its correlation with the model's omics score (the activation pattern of
Haufe et al. 2014). That passes back through any reduction and fusion, and gives a feature that
selection dropped the credit of the kept ones that it moves with.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.dimension.result import counted
from idcore.progress import Progress
from idcore.reduce.correlation import closest_features

TOP_SHARE = 0.05
HEADLINE = 3


@dataclass(frozen=True)
class Ranking:
    # By rank: view, feature, symbol, effect, direction, steadiness, best_rank, worst_rank, and
    # represented_by, the kept feature that stands for one that selection dropped.
    features: pd.DataFrame
    holdouts: int
    unweighted: int = 0  # the holdouts in which the model gave its omics score no weight

    @property
    def summary(self) -> str:
        top = self.features.head(HEADLINE)
        names = [f"{row.symbol or row.feature} ({row.view})" for row in top.itertuples()]
        follows = f"follows these features most closely: {', '.join(names)}."
        if not self.unweighted:
            return f"The predicted risk {follows}"
        return (
            f"The omics score, which had no part in the predicted risk in {self.unweighted} of "
            f"{counted(self.holdouts, 'holdout')}, {follows}"
        )


def rank_features(
    cohort: Cohort,
    scores: np.ndarray,
    selected: Mapping[str, Sequence[str]],
    unweighted: int,
    progress: Progress,
) -> Ranking:
    """`scores` is holdouts × samples × classes, each made without that patient's outcome.

    `selected` has, for each view to rank, the features that selection kept.
    """
    parts, effects = [], []
    for done, (name, kept) in enumerate(selected.items()):
        progress(done / len(selected), f"Ranking the features of {name}")
        cleaned, symbols = cohort.cleaned(name), cohort.views[name].symbols
        rows = pd.Index(cohort.samples).get_indexer(cleaned.index)
        # Among few samples, chance correlations are large. This evens them out across views.
        coverage = np.sqrt(len(rows) / len(cohort.samples))
        effects.append(coverage * _correlations(cleaned.to_numpy(), scores[:, rows]))
        features = cleaned.columns.tolist()
        part = {
            "view": name,
            "feature": features,
            "symbol": [symbols.get(feature, "") for feature in features],
            "represented_by": _representatives(cleaned, kept),
        }
        parts.append(pd.DataFrame(part))
    table, effect = pd.concat(parts, ignore_index=True), np.concatenate(effects, axis=1)
    towards = np.abs(effect.mean(axis=0)).argmax(axis=1)  # the class that it says most about
    effect = effect[:, np.arange(len(table)), towards]
    ranks = pd.DataFrame(np.abs(effect)).rank(axis=1, ascending=False, method="min").to_numpy(int)
    mean = effect.mean(axis=0)
    table = table.assign(
        effect=mean,
        direction=_directions(cohort, mean, towards),
        steadiness=(ranks <= np.ceil(TOP_SHARE * len(table))).mean(axis=0),
        best_rank=ranks.min(axis=0),
        worst_rank=ranks.max(axis=0),
        represented_by=table.pop("represented_by"),
    ).sort_values("effect", key=np.abs, ascending=False, kind="stable")
    table.index = pd.Index(range(1, len(table) + 1), name="rank")
    return Ranking(table, len(scores), unweighted)


def _representatives(view: pd.DataFrame, selected: Sequence[str]) -> list[str]:
    """For each dropped feature, the kept one that stands for it; empty for a kept one."""
    kept = view.columns.isin(selected)
    if kept.all():
        return [""] * len(kept)
    closest = view.columns[closest_features(view.to_numpy(), np.flatnonzero(kept))]
    return closest.where(~kept, "").tolist()


def _correlations(x: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Holdouts × features × classes, for a standardised view."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True) * np.sqrt(len(x) - 1)
    unit = np.divide(centred, length, out=np.zeros_like(centred), where=length > 0)
    products = np.tensordot(x, unit.astype(x.dtype), axes=(0, 1))
    return products.transpose(1, 0, 2).astype(float)


def _directions(cohort: Cohort, effect: np.ndarray, towards: np.ndarray) -> list[str]:
    assert cohort.outcome is not None
    classes = cohort.outcome.classes
    if len(classes) == 2:
        return np.where(effect > 0, "higher risk", "lower risk").tolist()
    levels = np.where(effect > 0, "higher", "lower")
    return [f"{level} in {classes[code]}" for level, code in zip(levels, towards, strict=True)]
