"""The stage that fuses the reduced views of the whole cohort."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from idcore.fuse import FUSIONS
from idcore.fuse.similarity import heatmap_order, view_agreement
from idcore.model.features import Features, ViewFuser
from idcore.model.pipeline import Pipeline
from idcore.model.plan import Fusion
from idcore.progress import Progress, silent
from idcore.reduce.maps import map_2d
from idcore.study.stage import Stage
from idcore.study.timing import is_quick


@dataclass(frozen=True)
class FusedViews:
    values: pd.DataFrame  # what the model sees, a row a sample
    similarity: pd.DataFrame  # ordered so that similar samples are adjacent
    map: pd.DataFrame
    agreement: pd.DataFrame
    settings: Fusion
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        views, method = len(self.agreement), FUSIONS[self.settings.method].label
        if views == 1:
            return f"{method} was given one view of {len(self.values):,} patients."
        sentence = f"{method} joined {views} views of {len(self.values):,} patients"
        pairs = self.agreement.where(np.tri(views, k=-1, dtype=bool).T).stack().dropna()
        if pairs.empty:
            return f"{sentence}."
        first, second = pairs.idxmax()
        return f"{sentence}; {first} and {second} agree most on which patients are alike."


class FusionStage(Stage[FusedViews]):
    name = "fused"
    title = "Fusion"

    def inputs(self) -> tuple[Any, ...]:
        study, fusion = self.study, self.settings.fusion
        views = {view: study.reduced.inputs_of(view) for view in study.fused_views}
        return views, fusion.replace(views=()), study.covariates_hash

    def needs(self) -> list[Stage[Any]]:
        return [*self.study.reduced.needs(), self.study.reduced]

    def seconds(self) -> float:
        reduced, views = self.study.reduced(), self.study.fused_views
        width = sum(reduced[view].widths[-1] for view in views)
        method = FUSIONS[self.settings.fusion.method]
        return method.seconds(len(self.cohort.samples), width, len(views))

    def pipeline(self, progress: Progress = silent) -> Pipeline:
        """The recipe from raw values to features, for fitting on a training part."""
        views = {view: self.study.reduced.recipe(view, progress) for view in self.study.fused_views}
        return Pipeline(views, self.cohort.covariates, self.settings.fusion, self.settings.seed)

    def features(self, progress: Progress = silent) -> Features:
        """Of all samples together, as the published protocol uses them."""
        return self._fused(progress)[0]

    def compute(self, progress: Progress, show: Any) -> FusedViews:
        return self._fused(progress)[1]

    def _fused(self, progress: Progress) -> tuple[Features, FusedViews]:
        reduced, samples = (
            self.study.reduced(progress),
            pd.Index(self.cohort.samples, name="sample"),
        )
        views = {
            view: reduced[view].values.reindex(samples).to_numpy()
            for view in self.study.fused_views
        }
        arguments = views, self.cohort.covariates, samples, self.settings.fusion, self.settings.seed
        tasks = {self.name: (self.key, arguments)}
        quick = is_quick(self.seconds(), len(samples), 1)
        return dict(self.in_workers(_fuse, tasks, progress, "Fusing the views", quick))[self.name]


def _fuse(
    views: dict[str, np.ndarray],
    covariates: pd.DataFrame,
    samples: pd.Index,
    settings: Fusion,
    seed: int,
) -> tuple[Features, FusedViews]:
    fuser = ViewFuser(settings, seed)
    features = fuser.fit_transform(views, covariates)
    similarity = fuser.fusion.similarity_
    order = heatmap_order(similarity)
    ordered = similarity[np.ix_(order, order)].astype(np.float32)
    return features, FusedViews(
        values=pd.DataFrame(features.fused, samples).rename(columns=lambda i: f"fused_{i + 1}"),
        similarity=pd.DataFrame(ordered, samples[order], samples[order].rename(None)),
        map=pd.DataFrame(map_2d(features.fused, seed), samples, ["x", "y"]),
        agreement=view_agreement(views),
        settings=settings,
        notes=(*fuser.filler.notes_, *fuser.fusion.notes_),
    )
