"""Which original features a model's risk follows.

A feature's effect is its correlation with the model's omics score (the activation pattern of
Haufe et al. 2014). That passes back through any reduction and fusion, and gives a feature that
selection dropped the credit of the kept ones that it moves with.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.explain.enrichment import ranked_list
from idcore.genes.ids import without_version
from idcore.io.text import distinct_stems, rnk_bytes
from idcore.outcomes.kinds import make_target
from idcore.progress import Progress
from idcore.reduce.correlation import closest_features
from idcore.result import Result
from idcore.wording import counted

TOP_SHARE = 0.05
HEADLINE, SHOWN = 3, 20
LEADS = "The verdict was not yes, so take these as leads, not findings."


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """The features that the model's omics score follows most closely.

    Attributes
    ----------
    features : DataFrame
        By rank: `view`, `feature`, `symbol`, `effect`, `direction`, `steadiness`, `best_rank`,
        `worst_rank`, and `represented_by`, the kept feature that stands for a dropped one.
    unweighted : int
        The holdouts in which the model gave its omics score no weight.

    Examples
    --------
    >>> study.ranking().features.shape[0] > 20
    True
    """

    features: pd.DataFrame
    holdouts: int
    unweighted: int = 0
    prediction: str = "predicted risk"  # what the model gives
    notes: tuple[str, ...] = ()

    drawn_by = "idcore.plots.explain:ranking_panels"
    file_names = ("feature_ranking.csv", "{view}.rnk")

    @property
    def summary(self) -> str:
        top = self.features.head(HEADLINE)
        names = [f"{row.symbol or row.feature} ({row.view})" for row in top.itertuples()]
        follows = f"follows these features most closely: {', '.join(names)}."
        if not self.unweighted:
            return f"The {self.prediction} {follows}"
        return (
            f"The omics score, which had no part in the {self.prediction} in {self.unweighted} of "
            f"{counted(self.holdouts, 'holdout')}, {follows}"
        )

    def named(self, names: Mapping[str, str]) -> "Ranking":
        """With the user's own names, by feature ID, in place of the symbols."""
        own = self.features["feature"].map(without_version).map(names)
        ranking = copy(self)  # which keeps its release
        features = self.features.assign(symbol=own.fillna(self.features["symbol"]))
        object.__setattr__(ranking, "features", features)
        return ranking

    def overview(self) -> pd.DataFrame:
        return self.features.head(SHOWN)[["view", "feature", "symbol", "effect", "direction"]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"feature_ranking": self.features}

    def files(self) -> dict[str, bytes]:
        views = sorted(self.features["view"].unique())
        pairs = zip(views, distinct_stems(views), strict=True)
        return {f"{stem}.rnk": rnk_bytes(ranked_list(self.features, view)) for view, stem in pairs}

    def methods(self) -> Iterator[str]:
        yield (
            "Features were ranked by their correlation with the model's held-out omics score, "
            "averaged over the holdouts and scaled by the square root of the share of samples "
            "that have the view."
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
    assert cohort.outcome is not None
    target, parts, effects = make_target(cohort.outcome), [], []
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
        direction=target.directions(mean, towards),
        steadiness=(ranks <= np.ceil(TOP_SHARE * len(table))).mean(axis=0),
        best_rank=ranks.min(axis=0),
        worst_rank=ranks.max(axis=0),
        represented_by=table.pop("represented_by"),
    ).sort_values("effect", key=np.abs, ascending=False, kind="stable")
    table.index = pd.Index(range(1, len(table) + 1), name="rank")
    return Ranking(table, len(scores), unweighted, target.prediction)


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
