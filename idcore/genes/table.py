"""The human genes that idcore ships. `data/CREDITS.md` says where they come from."""

from functools import cache
from pathlib import Path

import pandas as pd

DATA = Path(__file__).parent / "data"


@cache
def human_genes() -> pd.DataFrame:
    """Symbol, entrez, ensembl, uniprot, band and aliases. Several values are joined by |."""
    return pd.read_csv(DATA / "human_genes.tsv.gz", sep="\t", dtype=str, na_filter=False)


@cache
def symbol_by(column: str) -> dict[str, str]:
    """From that column's values, in capitals. One that several genes share leads to the first."""
    genes = human_genes()[::-1]
    pairs = zip(genes[column].tolist(), genes["symbol"].tolist(), strict=True)
    return {one: symbol for cell, symbol in pairs if cell for one in cell.upper().split("|")}
