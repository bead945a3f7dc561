"""Long tables, which have a row for each pair of a sample and a feature."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from idcore.errors import IdcoreError
from idcore.io.columns import SYMBOLS, flag_columns, has_fractions, is_text
from idcore.io.formats import Opened
from idcore.io.layouts import LONG, Layout, find
from idcore.io.matrix import Matrix
from idcore.io.names import FEATURE_HEADER, SAMPLE_HEADER, names_ids, word
from idcore.io.numbers import BadCell, NumberReader, is_missing
from idcore.io.pivot import Labels, pivot
from idcore.io.quantities import ask_quantity, is_measure
from idcore.io.settings import ReadOptions
from idcore.io.sheet import Sheet
from idcore.io.streaming import labels_of, read_columns
from idcore.progress import Progress

_SAMPLE = (
    f"(tumou?r|bio)?(?:{SAMPLE_HEADER.pattern})",
    r"run|(r|raw)?file(name)?|(bio)?replicate(name)?",
)
_FEATURE = (FEATURE_HEADER.pattern, r"(assay|analyte|marker|lipid|molecule|species)(name|id)?")
_WIDEST = 100  # columns
_MOST_PAIRS = 10


@dataclass(frozen=True)
class Plan:
    """Positions in the header of a table that may be long."""

    pairs: list[tuple[int, int]]  # that may hold the samples and the features, best first
    named: int  # how many of the two the headers name
    numbers: list[int]


def plan_long(sheet: Sheet, layout: Layout, options: ReadOptions) -> Plan | None:
    """None if the first rows rule a long table out."""
    if not sheet.head or not any(sheet.header):
        return None
    if not layout.samples and (layout.values or len(sheet.header) > _WIDEST or sheet.gct):
        return None
    words = [word(name) for name in sheet.header]
    columns = list(zip(*sheet.head, strict=True))
    keys = [
        column
        for column, cells in enumerate(columns)
        if is_text(cells)
        or (names_ids(words[column]) and words[column] and not has_fractions(cells))
    ]
    numbers = [c for c in range(len(words)) if c not in keys and words[c]]
    of_keys = [name if column in keys else "" for column, name in enumerate(words)]
    samples = list(find(layout.samples, words) or find(_SAMPLE, of_keys))
    features = list(find(layout.ids, words) if layout.samples else find(_FEATURE, of_keys))
    if options.id_column in sheet.header:
        features = [sheet.header.index(options.id_column)]
    if len(chosen := options.sample_columns) == 1 and chosen[0] in sheet.header:
        samples = [sheet.header.index(chosen[0])]
    named = bool(samples) + bool(features)
    if not numbers or not (named == 2 or len(numbers) <= 3 or "value" in words):
        return None
    pairs = [(s, f) for s in samples or keys for f in features or keys if s != f]
    pairs = pairs if named else list(combinations(keys, 2))
    return Plan(pairs[:_MOST_PAIRS], named, numbers) if pairs else None


def looks_long(sheet: Sheet, layout: Layout) -> bool:
    """By the first rows alone."""
    if layout.samples:
        return True
    plan = plan_long(sheet, layout, ReadOptions())
    if plan is None or not any(is_measure(sheet.header[column]) for column in plan.numbers):
        return False
    rows = len(sheet.head)
    for first, second in plan.pairs:
        fewest = min(len({row[column] for row in sheet.head}) for column in (first, second))
        apart = len({(row[first], row[second]) for row in sheet.head}) == rows
        if apart and fewest < rows and (plan.named == 2 or len(sheet.header) <= 4):
            return True
    return False


def read_long(
    opened: Opened,
    layout: Layout,
    plan: Plan,
    options: ReadOptions,
    dtype: type[np.floating],
    progress: Progress,
) -> Matrix | None:
    """Samples in rows. None if the table turns out to be no long one."""
    sheet = opened.sheet
    words = [word(name) for name in sheet.header]
    offered = _offered(sheet, layout, plan, options)
    flags = flag_columns(layout, words)
    symbols = list(find((*SYMBOLS, "assay"), words))[:1]
    texts = {*(c for pair in plan.pairs for c in pair), *(c for c, _, _ in flags), *symbols}
    cells = read_columns(opened, [*texts, *offered[:1]], progress)
    labels = {column: Labels(*labels_of(cells[column])) for column in texts}
    pairs = (p for p in plan.pairs if layout.samples or _is_long(labels[p[0]], labels[p[1]], plan))
    if (pair := next(pairs, None)) is None:
        return None
    quantities = [sheet.header[column] for column in plan.numbers]
    if len(offered) != 1:
        raise ask_quantity(sheet.name, [sheet.header[c] for c in offered] or quantities)
    quantities = [q for q in quantities if is_measure(q) or q == sheet.header[offered[0]]]
    samples, features = labels[pair[0]], labels[pair[1]]
    values = _numbers(sheet, cells[offered[0]], samples, features, options.decimal, dtype)
    if layout.zero_is_missing:
        values[values == 0] = np.nan
    keep = ~features.where(is_missing if layout.samples else "".__eq__)
    keep &= ~samples.where(lambda name: name in ("", sheet.header[pair[0]]))
    notes = [
        "It is a long table, and was turned into a row a sample and a column a feature: "
        f"'{sheet.header[offered[0]]}' by '{sheet.header[pair[0]]}' and '{sheet.header[pair[1]]}'."
    ]
    if nameless := int((~keep & ~np.isnan(values)).sum()):
        notes.append(f"Rows without a sample or a feature were left out: {nameless:,}.")
    for column, pattern, reason in flags:
        flagged = labels[column].where(re.compile(pattern, re.IGNORECASE).fullmatch) & keep
        keep &= ~flagged
        notes += [f"Rows were left out ({reason}): {flagged.sum():,}."] if flagged.any() else []
    beside = labels[symbols[0]].only(keep) if symbols and symbols[0] != pair[1] else None
    matrix = pivot(sheet, samples.only(keep), features.only(keep), values[keep], beside)
    if layout.by_symbol and matrix.symbols:
        matrix = replace(matrix, columns=matrix.symbols, symbols=[])
    return replace(
        matrix,
        layout=layout
        if layout.samples
        else replace(LONG, samples_in="rows" if plan.named else None),
        format=opened.format,
        notes=sheet.account() + notes + matrix.notes,
        sheets=opened.sheets,
        part=opened.part,
        quantities=tuple(quantities),
        quantity=sheet.header[offered[0]],
    )


def _offered(sheet: Sheet, layout: Layout, plan: Plan, options: ReadOptions) -> list[int]:
    """The columns that may be the one to analyse."""
    if options.quantity is not None:
        return [c for c, name in enumerate(sheet.header) if name == options.quantity][:1]
    if layout.values:
        return list(find(layout.values, sheet.header))[:1]
    return [column for column in plan.numbers if is_measure(sheet.header[column])] or plan.numbers


def _is_long(first: Labels, second: Labels, plan: Plan) -> bool:
    """Each sample has several features and each feature several samples."""
    counts = len(first.names), len(second.names)
    # A narrow panel may be measured at a few visits.
    if min(counts) < (2 if len(plan.numbers) == 1 or plan.named == 2 else 5):
        return False
    rows = len(first.codes)
    if rows < 1.5 * max(counts):
        return False
    if counts[0] * counts[1] > 20 * rows:  # too sparse to tell, and to hold a mark for each pair
        return plan.named == 2
    listed = np.zeros(counts, bool)
    listed[first.codes, second.codes] = True
    pairs = np.count_nonzero(listed)
    full = pairs > max(0.9 * rows, 0.3 * counts[0] * counts[1])
    return bool(pairs >= 1.5 * max(counts) and (plan.named == 2 or full))


def _numbers(
    sheet: Sheet,
    cells: pa.ChunkedArray,
    samples: Labels,
    features: Labels,
    decimal: str | None,
    dtype: type[np.floating],
) -> np.ndarray:
    reader, pieces = NumberReader(sheet.separator, decimal), [np.empty(0, dtype)]
    for chunk in filter(len, cells.chunks):
        lines = pc.binary_join(pa.ListArray.from_arrays([0, len(chunk)], chunk), "\n")
        try:
            pieces.append(reader.read(lines[0].as_py() + "\n", dtype))
        except BadCell as bad:
            row = sum(map(len, pieces)) + bad.position
            raise IdcoreError(
                f"{sheet.name}, the row of '{samples.at(row)}' and '{features.at(row)}': "
                + bad.problem,
                *(("decimal", (".", ",")) if bad.ambiguous else ()),
            ) from None
    return np.concatenate(pieces)
