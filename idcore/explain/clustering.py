"""Spectral clustering of a fused similarity, and how well it survives resampling."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.linalg import eigh, qr
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from idcore.progress import Progress, silent

RESAMPLES = 30
RESAMPLED_SHARE = 0.8
MAX_RESAMPLED = 600


class Spectrum:
    """The leading eigenvectors of a neighbour graph, enough for up to `most` groups.

    Only the ranks within each row of the similarity count, so every fusion's scale suits it.
    """

    def __init__(self, similarity: np.ndarray, most: int, progress: Progress = silent):
        size = len(similarity)
        remoteness = -similarity
        np.fill_diagonal(remoteness, np.inf)
        neighbours = min(2 * np.sqrt(size), size / 2)
        # Ranks beyond the nearest get no weight, so they need not be told apart.
        nearest = np.sort(remoteness, axis=1)[:, : int(neighbours) + 1]
        ranks = np.array(list(map(np.searchsorted, nearest, remoteness)), np.float32)
        graph = np.maximum(1 - ranks / neighbours, 0)
        graph /= graph.sum(axis=1, keepdims=True)
        graph = graph + graph.T + 0.1 / size  # weak links everywhere keep it in one piece
        scale = graph.sum(axis=1) ** -0.5
        graph *= np.outer(scale, scale)
        progress(0.3, "Clustering the patients")
        values, vectors = eigh(
            graph.astype(np.float32), subset_by_index=(size - most - 1, size - 1)
        )
        self.values, self.vectors = values[::-1].astype(float), vectors[:, ::-1].astype(float)

    def gap(self, groups: int) -> float:
        """The eigengap: how much cleaner this many groups are than one more."""
        return float(self.values[groups - 1] - self.values[groups])

    def leak(self, groups: int) -> float:
        """About the share of links that cross between groups. Slices of a continuum leak much."""
        return float(1 - self.values[groups - 1])

    def split(self, groups: int) -> np.ndarray:
        """Each sample's group, numbered from 0 by falling size."""
        vectors = self.vectors[:, :groups]
        points = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        # Pivoting picks samples that are far apart, so k-means needs no random restarts.
        starts = qr(vectors.T, mode="r", pivoting=True)[1][:groups]
        labels = KMeans(groups, init=points[starts], n_init=1).fit_predict(points)
        by_size = np.argsort(-np.bincount(labels, minlength=groups), kind="stable")
        return np.argsort(by_size)[labels]


def resampled_size(samples: int) -> int:
    return min(int(RESAMPLED_SHARE * samples), MAX_RESAMPLED)


def resampled_splits(
    similarity: np.ndarray, counts: Sequence[int], seed: int
) -> Iterator[tuple[np.ndarray, dict[int, np.ndarray]]]:
    """For each resample: its rows, and their groups at each of `counts`."""
    rng, samples = np.random.default_rng(seed), len(similarity)
    for _ in range(RESAMPLES):
        rows = np.sort(rng.choice(samples, resampled_size(samples), replace=False))
        spectrum = Spectrum(similarity[np.ix_(rows, rows)], max(counts))
        yield rows, {count: spectrum.split(count) for count in counts}


def stayed(labels: np.ndarray, again: np.ndarray) -> np.ndarray:
    """Whether each sample kept its group, once the groups of the two splits are paired."""
    overlap = np.zeros((max(labels.max(), again.max()) + 1,) * 2)
    np.add.at(overlap, (labels, again), 1)
    return linear_sum_assignment(overlap, maximize=True)[1][labels] == again


def stability(
    similarity: np.ndarray,
    splits: dict[int, np.ndarray],
    groups: int,
    seed: int,
    progress: Progress,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The stability of each split, and each sample's consistency in the chosen one."""
    agreement: list[list[float]] = []
    drawn, kept = np.zeros((2, len(similarity)))
    for rows, again in resampled_splits(similarity, list(splits), seed):
        progress(len(agreement) / RESAMPLES, "Clustering again without some patients")
        agreement.append([adjusted_rand_score(splits[n][rows], again[n]) for n in splits])
        drawn[rows] += 1
        kept[rows] += stayed(splits[groups][rows], again[groups])
    low, high = np.quantile(agreement, [0.1, 0.9], axis=0)
    choices = {"groups": list(splits), "stability": np.mean(agreement, 0), "low": low, "high": high}
    return pd.DataFrame(choices), kept / np.where(drawn, drawn, np.nan)
