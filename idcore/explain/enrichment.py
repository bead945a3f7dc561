"""A ranked list under names that enrichment tools know."""

import re

import pandas as pd

from idcore.genes.ids import without_version
from idcore.genes.names import gene_keys

NAMELESS = re.compile(r"^\?\|(?=\d+$)")  # as in ?|100130426


def ranked_list(features: pd.DataFrame) -> pd.Series:
    """One view's signed effects by name, highest first. Of namesakes, the strongest stays."""
    ids = features["feature"].tolist()
    names = list(map(_known_name, ids, features["symbol"], gene_keys(ids)))
    effects = features["effect"].set_axis(names)
    return effects[~effects.index.duplicated()].sort_values(ascending=False, kind="stable")


def _known_name(feature: str, symbol: str, gene: str) -> str:
    """A name that was given beside the ID, or else today's symbol for a human gene."""
    if symbol and not feature.startswith(f"{symbol}|"):
        return symbol.split(";")[0]
    if gene and not feature[1:].split("|")[0].islower():  # as mouse symbols are
        return gene
    return symbol or NAMELESS.sub("", without_version(feature))
