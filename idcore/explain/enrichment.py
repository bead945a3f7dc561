"""A ranked list under names that enrichment tools know."""

import re
from pathlib import Path

import pandas as pd

from idcore.errors import IdcoreError
from idcore.genes.ids import without_version
from idcore.io.read import read_clinical

SYMBOL_ENTREZ = re.compile(r"^([^|]+)\|(\d+)$")


def known_name(feature: str, symbol: str = "") -> str:
    """Its gene symbol, or else its ID without a version."""
    if not symbol and (both := SYMBOL_ENTREZ.match(feature)):
        return both[2] if both[1] == "?" else both[1]
    return symbol.split(";")[0] or without_version(feature)


def ranked_list(features: pd.DataFrame, view: str) -> pd.Series:
    """Signed effects by name, highest first. Of features that share a name, the strongest stays."""
    own = features[features["view"] == view]
    effects = own["effect"].set_axis(list(map(known_name, own["feature"], own["symbol"])))
    return effects[~effects.index.duplicated()].sort_values(ascending=False, kind="stable")


def read_names(path: Path) -> dict[str, str]:
    """From a table whose columns are feature IDs, then names, under a header."""
    table = read_clinical(path, samples_in="rows")
    if table.shape[1] == 0:
        raise IdcoreError("The table of names needs two columns: the feature's ID, then its name.")
    return {without_version(id_): str(name) for id_, name in table.iloc[:, 0].dropna().items()}
