"""Subsampled maximum-likelihood TwoNN (Facco et al. 2017; Gliozzo et al. 2025)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from idcore.dimension import kernels
from idcore.dimension.chunks import ChunkTable, PackedView, aligned
from idcore.dimension.kernels import SPAN, kernel
from idcore.dimension.lanes import LANES
from idcore.dimension.steps import Steps

DRAWS = 11
DRAWN_SHARE = 0.9
KEPT_SHARE = 0.99
# Two distances this close differ only by the rounding of float32.
TIE = 1 + 1e-6


class TwoNN:
    """Estimates on draws from the `distinct` samples of a view."""

    def __init__(
        self,
        view: PackedView,
        distances: np.ndarray,
        distinct: np.ndarray,
        rng: np.random.Generator,
    ):
        self.view, self.distances, self.distinct, self.rng = view, distances, distinct, rng
        self.details: dict[str, Any] = {}

    def whole_view(self, draws: int) -> Steps[np.ndarray]:
        """The ID of each draw, over all features."""
        yield 0.0
        view = self.view
        members = self._draw(1, draws, self.rng)
        ratios = aligned(1, draws, view.padded)
        only_chunk = np.array([[0, 0, 1, 0]])
        for tile in view.tiles:
            columns = self.distances[tile * LANES : (tile + 1) * LANES].T
            table = aligned(view.spans, 1, SPAN, LANES)
            table.reshape(-1, LANES)[: view.samples, : columns.shape[1]] = columns
            self._scan(only_chunk, members, ratios, tile, table)
        return self._estimate(ratios, members)[0]

    def blocks(
        self,
        table: ChunkTable,
        sizes: Sequence[int],
        tries: int,
        rngs: Sequence[np.random.Generator],
    ) -> Steps[np.ndarray]:
        """The ID of each random block: a mean over draws of its own."""
        blocks = table.draw_blocks(sizes, tries, rngs)
        members = np.hstack([self._draw(tries, DRAWS, rng) for rng in rngs])
        ratios = aligned(len(blocks), DRAWS, self.view.padded)
        yield from table.visit(partial(self._scan, blocks, members, ratios), blocks)
        return self._estimate(ratios, members).mean(axis=1)

    def _draw(self, blocks: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        left_out = len(self.distinct) - round(DRAWN_SHARE * len(self.distinct))
        everyone = np.zeros(self.view.spans, np.int64)
        np.add.at(everyone, self.distinct // SPAN, 1 << self.distinct % SPAN)
        members = np.repeat(everyone, blocks * draws).reshape(-1, blocks, draws)
        _leave_out(self.distinct.copy(), rng.random((blocks, draws, left_out)), members)
        return members

    def _scan(
        self,
        blocks: np.ndarray,
        members: np.ndarray,
        ratios: np.ndarray,
        tile: int,
        table: np.ndarray,
    ) -> None:
        view, cell = self.view, aligned(kernels.CELL)
        nearest = aligned(len(blocks), 2 * members.shape[2] + 1, LANES)
        nearest.fill(np.inf)
        kernels.neighbour_ratios(
            view.values, view.canberra, tile, table, blocks, members, cell, nearest, ratios
        )

    def _estimate(self, ratios: np.ndarray, members: np.ndarray) -> np.ndarray:
        ids = np.empty(ratios.shape[:2])
        largest = np.empty(int((1 - KEPT_SHARE) * DRAWN_SHARE * len(self.distinct)) + 2)
        _likeliest(ratios, members, largest, ids)
        return ids if self.view.canberra else 2 * ids  # ratios of squares


@kernel
def _leave_out(samples: np.ndarray, uniform: np.ndarray, members: np.ndarray) -> None:
    """Clear the bits of the first few samples of a Fisher-Yates shuffle, for each draw."""
    blocks, draws, left_out = uniform.shape
    for block in range(blocks):
        for draw in range(draws):
            for i in range(left_out):
                j = i + int(uniform[block, draw, i] * (len(samples) - i))
                samples[i], samples[j] = samples[j], samples[i]
                members[samples[i] // SPAN, block, draw] ^= 1 << samples[i] % SPAN


@kernel
def _likeliest(
    ratios: np.ndarray, members: np.ndarray, largest: np.ndarray, ids: np.ndarray
) -> None:
    """(n - 1) / sum of log ratios, without the largest of them.

    A sample at no distance from a neighbour, or equally far from two, says nothing about the
    dimension and is passed over. Where hardly any sample is left, the dimension is 0.
    """
    blocks, draws, padded = ratios.shape
    for block in range(blocks):
        for draw in range(draws):
            for i in range(len(largest)):
                largest[i] = 1.0
            count, logs, product = 0, 0.0, 1.0
            for sample in range(padded):
                ratio = ratios[block, draw, sample]
                drawn = members[sample // SPAN, block, draw] >> sample % SPAN & 1
                usable = drawn & (ratio > TIE) & (ratio < np.inf)
                ratio = ratio if usable else 1.0
                count += usable
                product *= ratio
                if product > 1e250:
                    logs, product = logs + np.log(product), 1.0
                i = len(largest) - 1
                if ratio > largest[i]:
                    while i and ratio > largest[i - 1]:
                        largest[i] = largest[i - 1]
                        i -= 1
                    largest[i] = ratio
            kept = int(KEPT_SHARE * count)
            logs += np.log(product)
            for i in range(count - kept):
                logs -= np.log(largest[i])
            ids[block, draw] = (kept - 1) / logs if kept > 1 else 0.0
