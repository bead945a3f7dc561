"""Which of another table's features are a training view's."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.genes.ids import without_version
from idcore.genes.names import Names, gene_keys


class FeatureNames(NamedTuple):
    features: pd.Index
    symbols: Mapping[str, str]


def feature_positions(
    wanted: FeatureNames, given: FeatureNames, names: Names = None, level: np.ndarray | None = None
) -> np.ndarray:
    """Where each wanted feature is, or -1: by its name, by its spelling, or else by its gene.

    A spelling or gene must be unique on both sides, so that a protein is never taken for its
    phosphorylated form. With `level`, the highest of a gene's several probes stands for it.
    """
    positions = given.features.get_indexer(wanted.features)
    order = np.arange(len(given.features))
    if level is not None:
        order = np.lexsort((np.array(given.features, str), -level))

    def spellings(own: FeatureNames) -> np.ndarray:
        return np.array([_spelling(name) for name in own.features.tolist()], object)

    def genes(own: FeatureNames) -> np.ndarray:
        return gene_keys(own.features.tolist(), own.symbols, names)

    for keys_of in (spellings, genes):
        spare = order[~np.isin(order, positions)]
        if (positions >= 0).all() or not len(spare):
            break
        offered = pd.Series(spare, keys_of(given)[spare])
        offered = offered[~offered.index.duplicated(keep=False if level is None else "first")]
        keys = pd.Index(keys_of(wanted))
        lost = (positions < 0) & ~keys.duplicated(keep=False) & (keys != "")
        positions[lost] = offered.reindex(keys[lost], fill_value=-1)
    return positions


def _spelling(feature: str) -> str:
    """Equal across Ensembl versions, letter case, and R's way of rewriting names."""
    return re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", without_version(feature))).casefold()
