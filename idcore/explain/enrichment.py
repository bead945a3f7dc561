"""A ranked list under names that enrichment tools know."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from idcore.errors import IdcoreError
from idcore.explain.ranking import Ranking
from idcore.io.read import read_clinical

ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*[GTP]\d+)\.\d+$")
SYMBOL_ENTREZ = re.compile(r"^([^|]+)\|(\d+)$")


def without_version(feature: str) -> str:
    return ENSEMBL_VERSION.sub(r"\1", feature)


def known_name(feature: str, symbol: str = "", names: Mapping[str, str] | None = None) -> str:
    """The user's name for it, else its gene symbol, else its ID without a version."""
    bare = without_version(feature)
    if own := (names or {}).get(bare):
        return own
    if both := SYMBOL_ENTREZ.match(feature):
        return both[2] if both[1] == "?" else both[1]
    return symbol.split(";")[0] or bare


def ranked_list(ranking: Ranking, view: str, names: Mapping[str, str] | None = None) -> pd.Series:
    """Signed effects by name, highest first. Of features that share a name, the strongest stays."""
    features = ranking.features[ranking.features["view"] == view]
    known = [known_name(row.feature, row.symbol, names) for row in features.itertuples()]
    effects = features["effect"].set_axis(known)
    return effects[~effects.index.duplicated()].sort_values(ascending=False, kind="stable")


def read_names(path: Path) -> dict[str, str]:
    """From a table whose columns are feature IDs, then names, under a header."""
    table = read_clinical(path, samples_in="rows")
    if table.shape[1] == 0:
        raise IdcoreError("The table of names needs two columns: the feature's ID, then its name.")
    return {without_version(id_): str(name) for id_, name in table.iloc[:, 0].dropna().items()}
