"""Long tables, which have a row for each pair of a sample and a feature."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from idcore.errors import IdcoreError
from idcore.io.columns import SYMBOLS, flag_columns, has_fractions, is_text
from idcore.io.formats import Opened
from idcore.io.layout import Layout, find
from idcore.io.layouts import LONG, TABLE
from idcore.io.matrix import Matrix
from idcore.io.names import FEATURE_HEADER, SAMPLE_HEADER, names_ids, some, word
from idcore.io.numbers import BadCell, NumberReader, is_missing
from idcore.io.pivot import Labels, pivot
from idcore.io.quantities import ask_quantity, is_bare_measure, is_measure
from idcore.io.settings import ReadOptions
from idcore.io.sheet import Sheet
from idcore.io.streaming import labels_of, read_columns
from idcore.progress import Progress

_SAMPLE = (
    f"(tumou?r|bio)?(?:{SAMPLE_HEADER.pattern})",
    r"u?subjid|eid|ptid",
    r"originalrun",
    r"run|(r|raw)?file(name)?|rlabel|(bio)?replicate(name)?",
)
_FEATURE = (
    FEATURE_HEADER.pattern,
    r"(assay|analyte|(bio)?marker|cytokine|lipid|molecule|species)(name|id)?|lbtestcd|paramcd",
)
_CODED = re.compile("|".join(_SAMPLE))  # columns whose numbers are labels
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
        if is_text(cells) or (_names_labels(words[column]) and not has_fractions(cells))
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


def _names_labels(name: str) -> bool:
    return bool(name and (names_ids(name) or _CODED.fullmatch(name)))


def looks_long(sheet: Sheet, layout: Layout) -> bool:
    """By the first rows alone."""
    if layout.samples:
        return True
    if (plan := plan_long(sheet, layout, ReadOptions())) is None:
        return False
    rows = len(sheet.head)
    measured = any(is_measure(sheet.header[column]) for column in plan.numbers)
    for first, second in plan.pairs:
        fewest, most = sorted(len({row[c] for row in sheet.head}) for c in (first, second))
        pairs = len({(row[first], row[second]) for row in sheet.head})
        if plan.named == 2 and fewest > 1 and pairs >= 1.5 * most:
            return True
        narrow = plan.named == 2 or len(sheet.header) <= 4
        # In a large table, the first rows are all of one sample or of one feature.
        if narrow and fewest < pairs == rows and (measured or (plan.named == 2 and fewest == 1)):
            return True
    return False


def refuse_unlabelled(sheet: Sheet, matrix: Matrix) -> None:
    """A long table without its features or samples would pass for a narrow table of repeats."""
    if matrix.layout is not TABLE or len(matrix.columns) > 5:
        return
    if 2 * len(set(matrix.rows)) > len(matrix.rows):
        return
    empty = [
        name
        for name, *cells in zip(sheet.header, *sheet.head, strict=True)
        if all(map(is_missing, cells)) and find((*_SAMPLE, *_FEATURE), [word(name)])
    ]
    one_a_sample = len(matrix.columns) == 1 and find(_SAMPLE, [word(matrix.corner)])
    if not (empty or one_a_sample or all(map(is_bare_measure, matrix.columns))):
        return
    cause = f"its column {some(empty)} is empty" if empty else "no column tells those rows apart"
    raise IdcoreError(
        f"{matrix.source} looks like a long table, with several rows for each "
        f"'{matrix.corner}', but {cause}. Give every row its sample and its feature. If the rows "
        "are repeated measurements, say that the samples are in rows.",
        "samples_in",
        ("rows", "columns"),
    )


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
    reader = NumberReader(sheet.separator, options.decimal)
    reader.learn("\n".join(row[column] for column in offered[:1] for row in sheet.head))
    decimal = reader.decimal or ("." if sheet.separator == "," else None)
    cells = read_columns(opened, texts, offered[:1], progress, decimal)
    labels = {column: labels_of(cells[column]) for column in texts}
    pairs = (p for p in plan.pairs if layout.samples or _is_long(labels[p[0]], labels[p[1]], plan))
    if (pair := next(pairs, None)) is None:
        return None
    quantities = [sheet.header[column] for column in plan.numbers]
    if len(offered) != 1:
        raise ask_quantity(sheet.name, [sheet.header[c] for c in offered] or quantities)
    quantities = [q for q in quantities if is_measure(q) or q == sheet.header[offered[0]]]
    samples, features = labels[pair[0]], labels[pair[1]]
    try:
        values = reader.read_column(cells[offered[0]], dtype)
    except BadCell as bad:
        row = f"'{samples.at(bad.position)}' and '{features.at(bad.position)}'"
        raise bad.at(f"{sheet.name}, the row of {row}") from None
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
    values = values if keep.all() else values[keep]
    matrix = pivot(sheet, samples.only(keep), features.only(keep), values, beside)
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
    # A table of a few features at a few visits also repeats its samples, but is not long.
    if min(counts) < (2 if len(plan.numbers) == 1 or plan.named == 2 else 5):
        return False
    rows = len(first.codes)
    if rows < 1.5 * max(counts):
        return False
    if counts[0] * counts[1] > 20 * rows:  # so few pairs have a row that only the headers can tell
        return plan.named == 2
    listed = np.zeros(counts, bool)
    listed.ravel()[first.codes * np.intp(counts[1]) + second.codes] = True
    pairs = np.count_nonzero(listed)
    full = pairs > max(0.9 * rows, 0.3 * counts[0] * counts[1])
    return bool(pairs >= 1.5 * max(counts) and (plan.named == 2 or full))
