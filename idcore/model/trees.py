"""The trees of scikit-learn's random forest, grown by its own builder.

Its forest checks the data again for each tree, which takes longer than to grow the tree on a few
hundred patients. The builder is not public, so requirements.txt limits the library's version.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

ANY_DEPTH = LARGEST_SEED = np.iinfo(np.int32).max


def grow_trees(
    x: np.ndarray,
    y: np.ndarray,
    classes: int,
    trees: int,
    seed: int,
    max_features: str | float,
    min_samples_leaf: int,
) -> Iterator[tuple[Any, np.ndarray]]:
    """Each tree, and the rows that it drew. `y` holds codes, or numbers if there are no classes."""
    samples, width = x.shape
    size, chances = balanced_draws(y) if classes else (samples, None)
    tried = max(1, int(width**0.5 if isinstance(max_features, str) else max_features * width))
    outputs = np.array([classes or 1], np.intp)
    # A split reads one feature at a time.
    x, y = np.asfortranarray(x, np.float32), np.ascontiguousarray(y[:, None], float)
    chance = np.random.RandomState(seed)
    for own_seed in chance.randint(LARGEST_SEED, size=trees):
        chance.seed(own_seed)
        drawn = chance.choice(samples, size, p=chances)
        chance.seed(own_seed)
        criterion = Gini(1, outputs) if classes else MSE(1, samples)
        splitter = BestSplitter(criterion, tried, min_samples_leaf, 0, chance, None)
        leaves = 2 * min_samples_leaf, min_samples_leaf, 0
        tree = Tree(width, outputs, 1)
        weights = np.bincount(drawn, minlength=samples).astype(float)
        DepthFirstTreeBuilder(splitter, *leaves, ANY_DEPTH, 0).build(tree, x, y, weights)
        yield tree, drawn


def balanced_draws(codes: np.ndarray) -> tuple[int, np.ndarray]:
    """How many rows a tree draws, and their chances, which are the same for each class.

    Drawing as many as there are samples would put nearly all of a rare class in every tree.
    """
    _, own, counts = np.unique(codes, return_inverse=True, return_counts=True)
    return len(counts) * counts.min(), 1 / (len(counts) * counts[own])
