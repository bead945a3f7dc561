"""DANCo for a whole view and for its blocks, on the distances that TwoNN would use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from idcore.dimension.chunks import ChunkTable, PackedView
from idcore.dimension.danco import choose_k, danco
from idcore.dimension.steps import Steps, finish, in_rounds, part
from idcore.dimension.twonn import DRAWN_SHARE, DRAWS, TwoNN

# Distances held at once.
_HELD = 3e7


class Danco:
    """A block's ID comes from all its samples; draws serve only the global ID's spread."""

    def __init__(
        self,
        view: PackedView,
        distances: np.ndarray,
        distinct: np.ndarray,
        rng: np.random.Generator,
    ):
        self.view, self.distances, self.distinct = view, distances, distinct
        twonn = finish(TwoNN(view, distances, distinct, rng).whole_view(DRAWS)).mean()
        self.k, curve = choose_k(_among(distances, distinct), twonn, view.features)
        self.rng = rng
        self.details: dict[str, Any] = {"danco_k": int(self.k), "danco_curve": curve}

    def whole_view(self, draws: int) -> Steps[np.ndarray]:
        size = round(DRAWN_SHARE * len(self.distinct))
        chosen = [self.rng.permutation(self.distinct)[:size] for _ in range(min(draws, DRAWS))]
        tasks = [(self.distances, rows, self.view.features) for rows in chosen]
        return self._estimate(tasks)

    def blocks(
        self,
        table: ChunkTable,
        sizes: Sequence[int],
        tries: int,
        rngs: Sequence[np.random.Generator],
    ) -> Steps[np.ndarray]:
        blocks, limits = table.draw_blocks(sizes, tries, rngs), np.repeat(sizes, tries)
        ids, count = np.empty(len(blocks)), int(_HELD / self.view.samples**2)
        for start in range(0, len(blocks), count):
            piece, done = slice(start, start + count), start / len(blocks)
            yield done
            matrices = finish(table.distances(blocks[piece]))
            tasks = [
                (squared, self.distinct, limit)
                for squared, limit in zip(matrices, limits[piece], strict=True)
            ]
            end = done + len(tasks) / len(blocks)
            ids[piece] = yield from part(self._estimate(tasks), done, end)
        return ids

    def _estimate(self, tasks: list[tuple[np.ndarray, np.ndarray, int]]) -> Steps[np.ndarray]:
        """Each task is squared distances, the samples to use, and the number of features."""
        ids = yield from in_rounds(
            lambda task: danco(_among(task[0], task[1]), self.k, task[2]),
            tasks,
            400 * self.view.samples**2,
            self.view.jobs,
        )
        return np.array(ids)


def _among(distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if len(rows) == len(distances):
        return np.ascontiguousarray(distances)
    return distances[np.ix_(rows, rows)]
