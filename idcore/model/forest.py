"""The papers' random forest, and what it shares with the survival forest."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from idcore.outcomes.target import Target


class Forest(ABC):
    """Votes are read from the fitted trees, which skips the library's checks for every tree."""

    def __init__(self, trees: int, seed: int, **parameters: Any):
        self.parameters = {"n_estimators": trees, "random_state": seed, **parameters}

    @abstractmethod
    def _grow(self, x: np.ndarray, target: Target) -> tuple[Any, np.ndarray]:
        """The library's fitted forest, and the rows of `x` that it was given."""

    @abstractmethod
    def _scores(self, votes: np.ndarray) -> np.ndarray:
        """The trees' mean leaf values as the target's score columns."""

    def fit(self, x: np.ndarray, target: Target) -> Self:
        self.target_ = target
        with sklearn.config_context(skip_parameter_validation=True):
            self.forest_, self._rows = self._grow(_as_trees_read(x), target)
        return self

    def score(self, x: np.ndarray) -> np.ndarray:
        x, trees = _as_trees_read(x), self.forest_.estimators_
        return self._scores(np.mean([_votes(tree, x) for tree in trees], axis=0))

    def out_of_bag(self, x: np.ndarray) -> np.ndarray:
        """Each training sample's score from the trees that drew no sample of that patient."""
        x, patient = _as_trees_read(x), self.target_.patient
        trees = self.forest_.estimators_
        drawn = np.zeros((len(trees), patient.max() + 1), dtype=bool)
        np.put_along_axis(drawn, patient[self._rows][self.forest_.estimators_samples_], True, 1)
        unseen = ~drawn[:, patient, None]
        votes = np.stack([_votes(tree, x) for tree in trees])
        # With very few trees, a sample that all of them drew gets the forest's average vote.
        count = unseen.sum(axis=0)
        mean = (votes * unseen).sum(axis=0) / np.maximum(count, 1)
        return self._scores(np.where(count > 0, mean, votes.mean(axis=(0, 1))))


class _QuickPlanting:
    """The library clones each tree, which takes as long as to grow it on a few hundred patients."""

    def _make_estimator(self: Any, append: bool, random_state: np.random.RandomState) -> Any:
        settings = {name: getattr(self, name) for name in self.estimator_params}
        settings["random_state"] = random_state.randint(np.iinfo(np.int32).max)
        return type(self.estimator_)(**settings)


class _Classifier(_QuickPlanting, RandomForestClassifier):
    pass


class _Regressor(_QuickPlanting, RandomForestRegressor):
    pass


class RandomForest(Forest):
    """Where there are classes, each tree's bootstrap draws them with the same probability."""

    def _grow(self, x: np.ndarray, target: Target) -> tuple[Any, np.ndarray]:
        rows = np.arange(len(x))
        if (codes := target.forest_classes) is None:
            parameters = {"max_features": "sqrt", "min_samples_leaf": 5} | self.parameters
            return _Regressor(**parameters).fit(x, target.label), rows
        # Since scikit-learn 1.9, "balanced" weights the draws. "balanced_subsample" does not.
        # Drawing N samples would put nearly all of a rare class in every tree.
        counts = np.unique(codes, return_counts=True)[1]
        forest = _Classifier(
            class_weight="balanced", max_samples=int(len(counts) * counts.min()), **self.parameters
        )
        return forest.fit(x, codes), rows

    def _scores(self, votes: np.ndarray) -> np.ndarray:
        target = self.target_
        if target.forest_classes is None:
            return votes
        shares = np.zeros((len(votes), len(target.classes)))
        shares[:, self.forest_.classes_] = votes
        return shares if len(target.classes) > 2 else shares[:, [1] * len(target.columns)]


def _as_trees_read(x: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(x, dtype=np.float32)


def _votes(tree: Any, x: np.ndarray) -> np.ndarray:
    return tree.tree_.predict(x).reshape(len(x), -1)
