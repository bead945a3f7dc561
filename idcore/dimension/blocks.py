"""Block analysis (Gliozzo et al. 2025): how the ID grows with the number of features."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.cleaning import clean_view
from idcore.dimension.chunks import ChunkTable
from idcore.dimension.growth import LONG_BATCH, Snapshots, grow, towards
from idcore.dimension.inputs import standardised, unit_scale
from idcore.dimension.noise import SPECTRUM_SAMPLES, measure_noise
from idcore.dimension.plan import with_plan, with_plateau
from idcore.dimension.plateau import curve_table
from idcore.dimension.result import BlockAnalysis, Estimate
from idcore.dimension.settings import BlockSettings
from idcore.dimension.steps import finish, reported
from idcore.dimension.survey import survey
from idcore.errors import IdcoreError
from idcore.progress import Progress, silent, span

DEFAULTS = BlockSettings()
# Shares of the work done once the global ID is known, and once the curve is.
_SURVEYED, _CURVED = 0.15, 0.85


def block_analysis(
    view: pd.DataFrame | np.ndarray,
    seed: int = 0,
    *,
    clean: bool = True,
    noise_floor: bool = False,
    jobs: int | None = None,
    **settings: Any,
) -> BlockAnalysis:
    """The intrinsic dimension of a view (samples by features), its plateau and its plan.

    The view is cleaned first; `clean=False` only standardises it. `noise_floor=True` also
    compares it with its shuffle. Other keywords are those of `BlockSettings`.
    """
    options = BlockSettings(**settings)
    names: list[str] | None
    notes = []
    if clean:
        cleaned = clean_view(view)
        x, names, notes = cleaned.to_numpy(), list(cleaned.index), cleaned.attrs["notes"]
    else:
        x, names = standardised(view, jobs)
    snapshots = iter_blocks(x, options, seed, noise_floor=noise_floor, jobs=jobs, names=names)
    found = deque(snapshots, maxlen=1)[0]
    return replace(found, notes=(*notes, *found.notes))


def iter_blocks(
    x: np.ndarray,
    settings: BlockSettings = DEFAULTS,
    seed: int = 0,
    *,
    noise_floor: bool = False,
    jobs: int | None = None,
    names: Sequence[str] | None = None,
) -> Iterator[BlockAnalysis]:
    """Growing snapshots of a standardised view's analysis; the last has `done` set.

    The samples' `names` serve to report duplicates.
    """
    x = np.asarray(x, np.float32)
    empty = curve_table([], np.empty((0, settings.tries)))
    analysis = BlockAnalysis(len(x), x.shape[1], settings, seed, empty)
    analysis = yield from _curve(x, analysis, names, jobs)
    if noise_floor:
        noise = yield from reported(measure_noise(x, analysis, jobs), towards(analysis, 1))
        analysis = replace(analysis, noise=noise)
        if min(x.shape) > SPECTRUM_SAMPLES:
            note = f"Principal components were counted on {SPECTRUM_SAMPLES:,} random samples."
            analysis = replace(analysis, notes=(*analysis.notes, note))
    yield with_plan(analysis)


def global_id(
    x: np.ndarray,
    settings: BlockSettings = DEFAULTS,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Estimate:
    """The ID over all features, which are taken as they are."""
    found = finish(survey(unit_scale(x), settings, seed, jobs), span(progress, 0, 0.8))
    return finish(found.global_id(), span(progress, 0.8, 1))


def block_curve(
    x: np.ndarray,
    sizes: Sequence[int],
    settings: BlockSettings = DEFAULTS,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The curve at all the given sizes, with the features taken as they are."""
    if not len(sizes) or min(sizes) < 1 or max(sizes) > x.shape[1]:
        raise IdcoreError(f"Block sizes must lie between 1 and the {x.shape[1]:,} features.")
    found = finish(survey(unit_scale(x), settings, seed, jobs), span(progress, 0, _SURVEYED))
    table, ids = ChunkTable(found.view, sizes), []
    for start in range(0, len(sizes), LONG_BATCH):
        batch = sizes[start : start + LONG_BATCH]
        ends = _SURVEYED + (1 - _SURVEYED) * np.array([start, start + len(batch)]) / len(sizes)
        ids.append(finish(found.block_ids(table, batch, settings.tries), span(progress, *ends)))
    return curve_table(sizes, np.vstack(ids))


def warm_up() -> None:
    """Load or compile the kernels, for views stored by row and by column."""
    x = np.random.default_rng(0).standard_normal((8, 4), np.float32)
    for stored in (x, np.asfortranarray(x)):
        deque(iter_blocks(stored, noise_floor=True, jobs=1))


def _curve(
    x: np.ndarray, analysis: BlockAnalysis, names: Sequence[str] | None, jobs: int | None
) -> Snapshots:
    """Apart from the noise floor, so that the packed view and its table are freed before it."""
    steps = survey(x, analysis.settings, analysis.seed, jobs, names)
    found = yield from reported(steps, towards(analysis, _SURVEYED))
    analysis = replace(
        analysis,
        duplicates=len(found.copies),
        notes=found.notes,
        fraction=_SURVEYED,
        **found.estimator.details,
    )
    whole = yield from reported(found.global_id(), towards(analysis, _SURVEYED))
    analysis = with_plateau(replace(analysis, global_id=whole.id, global_sd=whole.sd), None)
    yield analysis
    return (yield from grow(found, analysis, _CURVED))
