"""Distances within random blocks of features, from chunks whose distances are computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, prod

import numpy as np

from idcore.dimension import kernels
from idcore.dimension.kernels import SPAN
from idcore.dimension.lanes import LANES
from idcore.dimension.steps import Steps, in_rounds

# With fewer chunks, tries would resemble each other. With more, a span would outgrow the cache.
FEWEST_CHUNKS, MOST_CHUNKS = 64, 256
# A larger table is computed afresh, a tile at a time, whenever it is needed.
TABLE_BYTES = 600e6


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(prod(shape) + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + prod(shape)].reshape(shape)


@dataclass(frozen=True)
class PackedView:
    """A view laid out for the kernels, with its features in random order."""

    values: np.ndarray
    samples: int
    canberra: bool
    jobs: int | None

    @property
    def tiles(self) -> range:
        return range(len(self.values))

    @property
    def spans(self) -> int:
        return ceil(self.samples / SPAN)

    @property
    def padded(self) -> int:
        return len(self.values) * LANES

    @property
    def features(self) -> int:
        return self.values.shape[1]

    def table(self, tile: int, edges: np.ndarray, spans: int) -> np.ndarray:
        table = aligned(spans, len(edges) - 1, SPAN, LANES)
        kernels.fill_table(self.values, self.canberra, tile, edges, table)
        return table

    def distances(self) -> Steps[np.ndarray]:
        """Between all samples over all features; squared, if Euclidean."""
        edges = _edges(self.features, 256)  # short sums keep float32 accurate
        lower = np.zeros((self.padded, self.spans * SPAN), np.float32)

        def fill(tile: int) -> None:
            cells = self.table(tile, edges, tile * LANES // SPAN + 1).sum(axis=1)
            rows = cells.reshape(-1, LANES).T
            lower[tile * LANES : (tile + 1) * LANES, : rows.shape[1]] = rows

        yield from in_rounds(
            fill, self.tiles[::-1], LANES * self.samples * self.features, self.jobs
        )
        triangle = np.tril(lower[: self.samples, : self.samples])
        return triangle + triangle.T


def pack(
    x: np.ndarray, canberra: bool, rng: np.random.Generator, jobs: int | None
) -> Steps[PackedView]:
    values = aligned(ceil(len(x) / LANES), x.shape[1], LANES)
    view = PackedView(values, len(x), canberra, jobs)
    order = rng.permutation(view.features)
    yield from in_rounds(
        lambda tile: kernels.pack(x, order, tile, values), view.tiles, 5000 * view.features, jobs
    )
    return view


class ChunkTable:
    """Each chunk's distances, with chunks cut to suit the given block sizes."""

    def __init__(self, view: PackedView, sizes: Sequence[int]):
        self.view = view
        self.edges = _edges(view.features, _cheapest_width(view.features, sizes))
        self.fits = 4 * view.padded**2 * len(self.edges) <= TABLE_BYTES
        self._kept: dict[int, np.ndarray] = {}

    def draw_blocks(
        self, sizes: Sequence[int], tries: int, rngs: Sequence[np.random.Generator]
    ) -> np.ndarray:
        """A row for each try of each size, which has its own generator."""
        return np.vstack(
            [self._draw(size, tries, rng) for size, rng in zip(sizes, rngs, strict=True)]
        )

    def _draw(self, size: int, tries: int, rng: np.random.Generator) -> np.ndarray:
        """Blocks of exactly `size` features: chunks in random order, and a run from the next.

        The features were shuffled, so each block is a uniformly random set of them.
        """
        widths, each = np.diff(self.edges), np.arange(tries)
        order = rng.permuted(np.tile(np.arange(len(widths)), (tries, 1)), axis=1)
        ends = widths[order].cumsum(axis=1)
        last = (ends < size).sum(axis=1)
        chunk, excess = order[each, last], ends[each, last] - size
        start = self.edges[chunk] + rng.integers(excess + 1)
        stop = np.where(excess, start + widths[chunk] - excess, start)
        return np.column_stack([start, stop, last + (excess == 0), order])

    def visit(self, work: Callable[[int, np.ndarray], None], blocks: np.ndarray) -> Steps[None]:
        """Call `work` with every tile and its table, in threads."""
        view = self.view

        def run(tile: int) -> None:
            table = self._kept.get(tile)
            if table is None:
                table = view.table(tile, self.edges, view.spans)
            if self.fits:
                self._kept[tile] = table
            work(tile, table)

        terms = view.features + np.sum(blocks[:, 1] - blocks[:, 0] + blocks[:, 2] + 10)
        yield from in_rounds(run, view.tiles, LANES * view.samples * terms, view.jobs)

    def distances(self, blocks: np.ndarray) -> Steps[np.ndarray]:
        """One matrix a block; squared, if Euclidean."""
        view = self.view
        out = aligned(len(blocks), view.samples, view.padded)

        def fill(tile: int, table: np.ndarray) -> None:
            cell = aligned(kernels.CELL)
            kernels.block_distances(view.values, view.canberra, tile, table, blocks, cell, out)

        yield from self.visit(fill, blocks)
        return out[:, :, : view.samples]


def _edges(features: int, width: int) -> np.ndarray:
    return np.append(np.arange(0, features, width), features)


def _cheapest_width(features: int, sizes: Sequence[int]) -> int:
    """Adding a chunk costs about as much as computing one leftover feature."""
    narrowest = ceil(features / MOST_CHUNKS)
    widths = np.arange(narrowest, max(narrowest, features // FEWEST_CHUNKS) + 1)
    whole, leftover = np.divmod(np.array(sizes)[:, None], widths)
    return int(widths[(whole + leftover).sum(axis=0).argmin()])
