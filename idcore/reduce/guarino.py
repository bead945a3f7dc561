"""The workflow of Guarino et al.: filter, cluster and embed one view, guided by its ID."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cleaning import clean_view
from idcore.dimension.blocks import block_curve, global_id
from idcore.dimension.result import Estimate
from idcore.dimension.settings import BlockSettings
from idcore.parallel import one_blas_thread
from idcore.progress import Progress, silent, span
from idcore.reduce import SELECTORS, STEPS
from idcore.reduce.base import build_step, checked_view
from idcore.reduce.correlation import uncorrelated_features
from idcore.reduce.filter import low_and_range
from idcore.reduce.genie import GenieSelector
from idcore.reduce.maps import map_2d
from idcore.result import Result
from idcore.wording import counted

DANCO = BlockSettings(estimator="danco", tries=51)
MOST_SIZES = 100
CANDIDATES = {name: STEPS[name] for name in ("umap", "tsne", "rpca", "rcur")}


@dataclass(frozen=True, repr=False)
class GuarinoResult(Result):
    reduced: pd.DataFrame  # the chosen candidate: samples by coordinates, or by RCUR's features
    selected: tuple[str, ...]  # the features that Genie kept
    steps: pd.DataFrame  # step, features, id, sd: the start, the filter, Genie, the chosen one
    candidates: pd.DataFrame  # method, label, features, id, sd
    chosen: str  # a `method` of `candidates`
    maps: dict[str, pd.DataFrame]  # by method: x and y for each sample
    blocks: pd.DataFrame  # the curve after the filter, which gives the target ID
    seed: int
    notes: tuple[str, ...]

    drawn_by = "idcore.plots.reduce:guarino_panels"

    @property
    def target(self) -> Estimate:
        return _blocking_id(self.blocks)

    @property
    def summary(self) -> str:
        """The finding, to follow the view's name."""
        features, ids = self.steps["features"], self.steps["id"]
        return (
            f"shrinks from {counted(features.iloc[0], 'feature')} to {features.iloc[-1]:,} with "
            f"{CANDIDATES[self.chosen].label}, which shows about "
            f"{counted(round(ids.iloc[-1]), 'dimension')} where the view has {self.target.id:.0f}"
        )


def guarino_workflow(
    view: pd.DataFrame | np.ndarray,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
    *,
    clean: bool = True,
) -> GuarinoResult:
    """Reduce a view (samples by features) to twice its ID, by the method that best keeps that ID.

    The view is cleaned first; `clean=False` takes one that has been cleaned already.

    Parameters
    ----------
    view : DataFrame or ndarray
    seed : int
    jobs : int, optional
        The cores to use; by default all.

    Examples
    --------
    >>> found = idcore.guarino_workflow(views["protein"])
    >>> len(found.reduced), len(found.candidates)
    (80, 4)
    """
    table = clean_view(view) if clean else pd.DataFrame(view)
    notes = list(table.attrs["notes"]) if clean else []
    table = table.rename(index=str, columns=str).sort_index().sort_index(axis=1)
    x, names = _min_max(checked_view(table)), table.columns
    samples = table.index.rename("sample")
    with one_blas_thread():
        whole = global_id(x, DANCO, seed, jobs, span(progress, 0, 0.1))
        steps = [("All features", len(names), whole.id, whole.sd)]

        kept = uncorrelated_features(x, jobs=jobs, progress=span(progress, 0.1, 0.2))
        x, names = x[:, kept], names[kept]
        sizes = block_sizes(whole.id, len(names))
        blocks = block_curve(x, sizes, DANCO, seed, jobs, span(progress, 0.2, 0.55))
        target = _blocking_id(blocks)
        steps.append(("Correlation filter", len(names), target.id, target.sd))

        progress(0.55, "Clustering the features")
        genie = GenieSelector(enough_features(blocks), seed)
        x, names = genie.fit_transform(x), names[genie.get_support()]
        sizes = block_sizes(whole.id, len(names))
        left = _blocking_id(block_curve(x, sizes, DANCO, seed, jobs, span(progress, 0.6, 0.75)))
        steps.append(("Genie", len(names), left.id, left.sd))

        size = max(1, round(2 * target.id))
        notes += genie.notes_
        rows, reduced, maps = [], {}, {}
        for i, (name, method) in enumerate(CANDIDATES.items()):
            wait = ", which compiles for up to a minute on first use" if name == "umap" else ""
            progress(0.75 + 0.25 * i / len(CANDIDATES), f"Trying {method.label}{wait}")
            reducer = build_step(name, size, seed)
            points = reducer.fit_transform(x)
            numbered = [f"{name}_{column + 1}" for column in range(points.shape[1])]
            columns = names[reducer.get_support()] if name in SELECTORS else numbered
            reduced[name] = pd.DataFrame(points, samples, columns)
            maps[name] = pd.DataFrame(map_2d(points, seed), samples, ["x", "y"])
            found = global_id(points, DANCO, seed, jobs)
            rows.append((name, method.label, len(columns), found.id, found.sd))
            notes += [f"{method.label}: {note}" for note in reducer.notes_]

    best = min(rows, key=lambda row: abs(row[3] - target.id))
    return GuarinoResult(
        reduced=reduced[best[0]],
        selected=tuple(names),
        steps=pd.DataFrame([*steps, best[1:]], columns=["step", "features", "id", "sd"]),
        candidates=pd.DataFrame(rows, columns=["method", "label", "features", "id", "sd"]),
        chosen=best[0],
        maps=maps,
        blocks=blocks,
        seed=seed,
        notes=tuple(notes),
    )


def block_sizes(dimension: float, features: int) -> list[int]:
    """Multiples of twice the ID, then all features; thinned evenly to at most `MOST_SIZES`."""
    first = max(1, round(2 * dimension))
    sizes = [*range(first, features, first), features]
    spread = np.linspace(0, len(sizes) - 1, min(len(sizes), MOST_SIZES))
    return [sizes[round(position)] for position in spread]


def enough_features(blocks: pd.DataFrame) -> int:
    """The smallest block whose ID is within one total sd of the blocking ID."""
    target = _blocking_id(blocks)
    within = (blocks["id"] - target.id).abs() <= target.sd
    return int(blocks["size"][within.idxmax()])


def _blocking_id(blocks: pd.DataFrame) -> Estimate:
    last = blocks.iloc[-1]
    return Estimate(float(last["cumulative_mean"]), float(last["total_sd"]))


def _min_max(x: np.ndarray) -> np.ndarray:
    low, reach = low_and_range(x)
    scaled = x - low
    scaled /= reach
    return scaled.astype(np.float32, copy=False)
