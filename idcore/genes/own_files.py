"""Reading a table of names, and gene sets in GMT format."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path, PurePath

from idcore.errors import IdcoreError
from idcore.genes.table import symbol_by
from idcore.io.files import blaming, open_files
from idcore.io.formats import open_lines, open_sheet
from idcore.io.names import SYMBOL_HEADER, tidy, word
from idcore.io.numbers import is_missing
from idcore.progress import silent

ID_HEADER = re.compile("ids?$|^(probe|feature|ensembl|entrez|uniprot)")
MOST_SETS = 50_000
GMT_FORM = "Each line of a GMT file has a name, a description and the genes, with tabs between."


def read_names(path: Path) -> dict[str, str]:
    """From a table of ID, then name. Of several names for an ID, the first stays."""
    with open_files([path]) as files, blaming(path.name), open_sheet(files[0], None, silent) as own:
        # The header is read as a row too, since a table of two text columns may have none.
        rows = [own.sheet.header, *(tidy(own.sheet.cells(text)) for _, text in own.sheet.lines())]
    columns = [own for own in zip_longest(*rows, fillvalue="") if any(own[1:] or own)]
    if len(columns) > 2 and columns[0] == ("", *map(str, range(1, len(rows)))):
        del columns[0]  # R's row numbers
    pairs = list(zip(*_ids_and_names(columns), strict=True)) if len(columns) > 1 else []
    if not (names := {id_: name for id_, name in pairs[::-1] if id_ and not is_missing(name)}):
        raise IdcoreError(
            f"{path.name} holds no names. It needs two columns: a feature's ID, then its name.",
            file=path.name,
        )
    return names


def _ids_and_names(columns: list[tuple[str, ...]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The first two, unless the headers say otherwise."""
    first, second = (word(column[0]) for column in columns[:2])
    if (first == "name" or SYMBOL_HEADER.match(first)) and ID_HEADER.search(second):
        return columns[1], columns[0]
    symbols = (column for column in columns[1:] if SYMBOL_HEADER.match(word(column[0])))
    return columns[0], next(symbols, columns[1])


def read_gmt(path: Path) -> dict[str, tuple[str, ...]]:
    """A line a set: its name, a description and its genes, with tabs between them."""
    with open_files([path]) as files, blaming(path.name):
        with open_lines(files[0]) as lines:
            rows = list(islice(_rows(path.name, lines), MOST_SETS + 1))
        if len(rows) > MOST_SETS:
            raise IdcoreError(f"{path.name} has over {MOST_SETS:,} sets. Use a part of it.")
        # Sets typed by hand often lack the description.
        undescribed = all(row[1] != row[0] and row[1] in symbol_by("symbol") for row in rows)
        sets: dict[str, tuple[str, ...]] = {}
        for name, *cells in rows:
            genes = tuple(dict.fromkeys(filter(None, cells if undescribed else cells[1:])))
            if sets.setdefault(name, genes) != genes:
                raise IdcoreError(f"{path.name} has two sets called {name}. Rename one.")
        if not any(sets.values()):
            raise IdcoreError(f"{path.name} holds no gene set. {GMT_FORM}")
    return sets


def _rows(file: str, lines: Iterable[str]) -> Iterator[list[str]]:
    for number, line in enumerate(lines, 1):
        cells = tidy(next(csv.reader([line], delimiter="\t"), []))
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2 or not cells[0]:
            raise IdcoreError(f"{file}, line {number} is not a gene set. {GMT_FORM}")
        yield cells


def collection_name(file: str) -> str:
    return PurePath(file.removesuffix(".gz")).stem
