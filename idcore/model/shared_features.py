"""Which of another table's features are a training view's."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.genes.ids import without_version
from idcore.genes.names import Names, gene_keys

# A phosphorylated form, as in Akt_pS473, or a CpG. It is a part of its gene, and no probe for it.
_SITE = re.compile(r"[\W_]p?[STY]\d+(?![A-Za-z\d])|^cg\d{8}")
_REPEAT = re.compile(r" \(\d{1,2}\)$")  # as a reader numbers a name that a file repeats


class FeatureNames(NamedTuple):
    features: pd.Index
    symbols: Mapping[str, str]


def feature_positions(
    wanted: FeatureNames,
    given: FeatureNames,
    names: Names = None,
    level: np.ndarray | None = None,
    probes: bool = False,
) -> np.ndarray:
    """Where each wanted feature is, or -1: by its name, by its spelling, or else by its gene.

    Of several rows under one name, that of the highest `level` is taken. A spelling or gene must be
    unique on both sides. With `probes`, a gene's highest given probe stands for all wanted ones.
    """
    positions = given.features.get_indexer(wanted.features)
    order = np.arange(len(given.features))
    if level is not None:
        order = np.lexsort((np.array(given.features, str), -level))

    def spellings(own: FeatureNames) -> np.ndarray:
        return np.array([_spelling(name) for name in own.features.tolist()], object)

    def genes(own: FeatureNames) -> np.ndarray:
        keys = gene_keys(features := own.features.tolist(), own.symbols, names)
        return np.where([probes and bool(_SITE.search(name)) for name in features], "", keys)

    for keys_of in (spellings, genes):
        spare = order[~np.isin(order, positions)]
        if (positions >= 0).all() or not len(spare):
            break
        offered = pd.Series(spare, keys_of(given)[spare])
        offered = offered[~offered.index.duplicated(keep="first" if probes else False)]
        keys = pd.Index(keys_of(wanted))
        lost = (positions < 0) & (keys != "") & (probes | ~keys.duplicated(keep=False))
        positions[lost] = offered.reindex(keys[lost], fill_value=-1)
    return _highest_repeats(positions, wanted.features, given.features, order)


def _highest_repeats(
    positions: np.ndarray, wanted: pd.Index, given: pd.Index, order: np.ndarray
) -> np.ndarray:
    """A name that both tables repeat keeps its rows in their order."""
    plain = given.str.replace(_REPEAT, "", regex=True)
    if plain.is_unique:
        return positions
    highest = pd.Series(order, plain[order]).groupby(level=0).first()
    single = (positions >= 0) & ~wanted.str.replace(_REPEAT, "", regex=True).duplicated(keep=False)
    return np.where(single, highest[plain].to_numpy()[positions], positions)


def _spelling(feature: str) -> str:
    """Equal across Ensembl versions, letter case, and R's way of rewriting names."""
    return re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", without_version(feature))).casefold()
