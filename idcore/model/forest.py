"""The papers' random forest, and what it shares with the survival forest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from idcore.model.trees import grow_trees
from idcore.outcomes.target import Target


class Forest(ABC):
    """Votes are read from the fitted trees, which skips the library's checks for every tree."""

    def __init__(self, trees: int, seed: int, **parameters: Any):
        self.trees, self.seed, self.parameters = trees, seed, parameters

    @abstractmethod
    def _grow(self, x: np.ndarray, target: Target) -> Iterable[tuple[Any, np.ndarray]]:
        """Each of scikit-learn's trees, and the rows of `x` that it drew."""

    @abstractmethod
    def _scores(self, votes: np.ndarray) -> np.ndarray:
        """The trees' mean leaf values as the target's score columns."""

    def fit(self, x: np.ndarray, target: Target) -> Self:
        self.target_ = target
        self.trees_, self.drawn_ = zip(*self._grow(_as_trees_read(x), target), strict=True)
        return self

    def score(self, x: np.ndarray) -> np.ndarray:
        x = _as_trees_read(x)
        return self._scores(np.mean([_votes(tree, x) for tree in self.trees_], axis=0))

    def out_of_bag(self, x: np.ndarray) -> np.ndarray:
        """Each training sample's score from the trees that drew no sample of that patient."""
        x, patient = _as_trees_read(x), self.target_.patient
        drawn = np.zeros((self.trees, patient.max() + 1), dtype=bool)
        np.put_along_axis(drawn, patient[np.array(self.drawn_)], True, 1)
        unseen = ~drawn[:, patient, None]
        votes = np.stack([_votes(tree, x) for tree in self.trees_])
        # With very few trees, a sample that all of them drew gets the forest's average vote.
        count = unseen.sum(axis=0)
        mean = (votes * unseen).sum(axis=0) / np.maximum(count, 1)
        return self._scores(np.where(count > 0, mean, votes.mean(axis=(0, 1))))


class RandomForest(Forest):
    """Where there are classes, each tree's bootstrap draws them with the same probability."""

    def importances(self) -> np.ndarray:
        """Each feature's share of a tree's fall in impurity, on average."""
        return np.mean([tree.compute_feature_importances() for tree in self.trees_], axis=0)

    def _grow(self, x: np.ndarray, target: Target) -> Iterable[tuple[Any, np.ndarray]]:
        codes = target.forest_classes
        y, classes, leaf = (
            (target.label, 0, 5) if codes is None else (codes, len(target.classes), 1)
        )
        usual: dict[str, Any] = {"max_features": "sqrt", "min_samples_leaf": leaf}
        return grow_trees(x, y, classes, self.trees, self.seed, **usual | self.parameters)

    def _scores(self, votes: np.ndarray) -> np.ndarray:
        # Of two classes, the second is the event.
        return votes[:, [1] * len(self.target_.columns)] if votes.shape[1] == 2 else votes


def _as_trees_read(x: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(x, dtype=np.float32)


def _votes(tree: Any, x: np.ndarray) -> np.ndarray:
    return tree.predict(x).reshape(len(x), -1)
