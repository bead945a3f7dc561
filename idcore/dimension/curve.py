"""A view made ready for estimates, on all its features or on random blocks of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from idcore.dimension import ESTIMATORS
from idcore.dimension.chunks import ChunkTable, PackedView, pack
from idcore.dimension.duplicates import originals
from idcore.dimension.result import Estimate
from idcore.dimension.settings import BlockSettings
from idcore.dimension.steps import Steps, part
from idcore.dimension.twonn import DRAWS
from idcore.errors import IdcoreError

FEWEST_SAMPLES = 5
STEADY_DRAWS = 101


class Stream(IntEnum):
    """Each use of chance has its own stream, so that none depends on how far another went."""

    FEATURES = 0
    GLOBAL = 1
    BLOCKS = 2
    CURVES = 3
    SHUFFLE = 4


def generator(seed: int, stream: Stream, key: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, stream, key])


class Estimator(Protocol):
    """What a row of ESTIMATORS builds, from `view`, `distances` and `distinct`."""

    def whole_view(self, draws: int, rng: np.random.Generator) -> Steps[np.ndarray]: ...

    def blocks(
        self, table: ChunkTable, blocks: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> Steps[np.ndarray]: ...


@dataclass(frozen=True)
class Survey:
    view: PackedView
    originals: np.ndarray  # for each sample, the one that stands for it
    estimator: Estimator
    settings: BlockSettings
    seed: int

    def global_id(self) -> Steps[Estimate]:
        draws = STEADY_DRAWS if self.settings.rule == "steady" else DRAWS
        ids = yield from self.estimator.whole_view(draws, generator(self.seed, Stream.GLOBAL))
        return Estimate(float(ids.mean()), float(ids.std(ddof=1)))

    def block_ids(self, table: ChunkTable, sizes: Sequence[int]) -> Steps[np.ndarray]:
        """ids[size, try]. A size's row is the same whichever sizes come with it."""
        rngs = [generator(self.seed, Stream.BLOCKS, size) for size in sizes]
        tries = self.settings.tries
        blocks = [
            table.draw_blocks(size, tries, rng) for size, rng in zip(sizes, rngs, strict=True)
        ]
        ids = yield from self.estimator.blocks(table, np.vstack(blocks), rngs)
        return ids.reshape(len(sizes), tries)


def survey(x: np.ndarray, settings: BlockSettings, seed: int, jobs: int | None) -> Steps[Survey]:
    if seed < 0:
        raise IdcoreError(f"The seed cannot be {seed}. Choose a whole number from 0 up.")
    _require_samples(len(x))
    canberra = settings.metric == "canberra" and settings.estimator == "twonn"
    view = yield from part(pack(x, canberra, generator(seed, Stream.FEATURES), jobs), 0, 0.1)
    distances = yield from part(view.distances(), 0.1, 1)
    if not np.isfinite(distances).all():
        raise IdcoreError("The view has missing or infinite values. Clean it first.")
    stand_ins = originals(distances if canberra else np.sqrt(distances))
    distinct = np.unique(stand_ins)
    if len(distinct) < FEWEST_SAMPLES:
        distinct = stand_ins = np.arange(len(x))  # a few levels, such as one yes/no feature
    estimator = ESTIMATORS[settings.estimator].build(
        view=view, distances=distances, distinct=distinct
    )
    return Survey(view, stand_ins, estimator, settings, seed)


def _require_samples(count: int) -> None:
    if count < FEWEST_SAMPLES:
        raise IdcoreError(
            f"The view has {count} samples, and measuring its dimension takes at least "
            f"{FEWEST_SAMPLES}. Check that samples and features are the right way round."
        )
