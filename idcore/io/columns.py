"""Which of a view's columns hold the IDs, the values and the annotations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from idcore.errors import IdcoreError
from idcore.io.layouts import COUNTS, STAR, Layout, find
from idcore.io.names import (
    FEATURE_HEADER,
    PLAIN_HEADER,
    SAMPLE_HEADER,
    SYMBOL_HEADER,
    is_summary,
    like_codes,
    names_ids,
    some,
    word,
)
from idcore.io.numbers import is_missing, is_number, is_word
from idcore.io.sheet import Sheet

# Annotations that may hold numbers or gaps, so that only their header gives them away.
_ANNOTATION = re.compile(
    r"chr|chrom|chromosome(name)?|seqnames?|strand|cytoband|description|gene(bio)?type|biotype"
    r"|(gene|tx|chrom|exon|transcript)?(start|end|stop|length|width)(position|bp)?|pos|position"
    r"|mapinfo|genomiccoordinate|gweight|gcontent|basemean"
)
# Describes the samples. Taken for a feature, it could give the outcome away.
_GROUPING = re.compile(r"(sample)?(group|label|class|condition)s?")
_EDGE = 40  # annotations lie within this many columns of either end


@dataclass(frozen=True)
class Columns:
    """Positions in the header."""

    ids: int
    values: Sequence[int]
    names: list[str]  # of the values
    annotations: list[int]  # kept as text
    guessed: list[int]  # annotations known only by their first rows, to be checked on them all
    symbols: int | None
    flags: dict[int, str]


def choose_columns(sheet: Sheet, layout: Layout, id_column: str | None) -> Columns:
    """Also moves the sheet past any rows that extend its header."""
    header = sheet.header
    if layout is STAR:
        sheet.notes.append("Of STAR's three counts, the unstranded one was read.")
    if layout in (STAR, COUNTS):
        return Columns(0, [1], [""], [], [], None, {})
    sheet.require_header()

    described, chosen = header, None
    if sheet.gct:
        sheet.skip(sheet.gct[1])
        chosen = {column: header[column] for column in range(1 + sheet.gct[0], sheet.named)}
    elif layout.measures and sheet.head and _names_measures(sheet.head[0][1 : sheet.named]):
        described = sheet.head[0]
        sheet.skip(1)
        measures = find(layout.measures, [word(name) for name in described[1 : sheet.named]])
        chosen = {column + 1: header[column + 1] for column in measures}
        sheet.notes.append(f"The values are '{described[min(chosen)]}'.")
    elif matches := find(layout.values, header):
        chosen = {column: match[match.re.groups] for column, match in matches.items()}
        sheet.notes.append(f"The values come from {some((header[c] for c in chosen), 2)}.")

    while sheet.head and _GROUPING.fullmatch(word(sheet.head[0][0])):
        sheet.notes.append(f"The row '{sheet.head[0][0]}' is an annotation, not values.")
        sheet.skip(1)

    if chosen is None:
        named, guessed = _annotations(sheet)
        others = sorted(named + guessed)
    else:
        guessed, others = [], [column for column in range(len(header)) if column not in chosen]
    words = [word(described[column]) for column in others]

    def first(*patterns: str) -> int | None:
        return next((others[position] for position in find(patterns, words)), None)

    ids = sheet.column(id_column) if id_column is not None else first(*layout.ids)
    if ids is None:
        ids = _id_column(sheet, others)
    symbols = first(SYMBOL_HEADER.pattern, "gene", *(["description"] if sheet.gct else []))
    flags = {c: reason for pattern, reason in layout.flags if (c := first(pattern)) is not None}

    if chosen is None:
        annotations = [column for column in others if column != ids]
        left_out = {ids, *others}
        values = [column for column in range(len(header)) if column not in left_out]
        names = [header[column] for column in values]
        if shown := [header[column] for column in annotations if header[column]]:
            sheet.notes.append(f"These columns are annotations, not values: {some(shown, 12)}.")
    else:
        annotations = [column for column in (symbols, *flags) if column is not None]
        values, names = list(chosen), list(chosen.values())
    if not values:
        raise IdcoreError(
            f"{sheet.name} has no column of numbers. A view is a table of measurements; give a "
            "table of patient details as the clinical table."
        )
    return Columns(
        ids, values, names, annotations, [c for c in guessed if c != ids], symbols, flags
    )


def _names_measures(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_word, cells))


def is_text(cells: Sequence[str]) -> bool:
    """One word among numbers, or the same few again and again, is a fault and no annotation."""
    return len(set(filter(is_word, set(cells)))) > sum(map(is_number, cells))


def _annotations(sheet: Sheet) -> tuple[list[int], list[int]]:
    """The columns at either end that are annotations by their header, and by their content."""
    header, width = sheet.header, len(sheet.header)
    named, guessed = set(), set()
    for end in (range(min(width, _EDGE)), range(width - 1, max(width - _EDGE, 0), -1)):
        for column in end:
            cells = [row[column] for row in sheet.head]
            if column and not header[column]:
                guessed.add(column)
            elif _named_as_annotation(sheet, column, cells):
                named.add(column)
            elif is_text(cells):
                guessed.add(column)
            elif column and not all(map(is_missing, cells)):
                break
    return sorted(named), sorted(guessed)


def _named_as_annotation(sheet: Sheet, column: int, cells: list[str]) -> bool:
    name = word(sheet.header[column])
    if column == 0:
        return names_ids(name)
    if FEATURE_HEADER.fullmatch(name) or SAMPLE_HEADER.fullmatch(name):
        # Once the first column has given the IDs, "Case" is more likely the name of a sample.
        needed = not any(is_word(row[0]) for row in sheet.head)
        return bool(needed or re.search("id|name|symbol|entrez", name)) and not _has_fractions(
            cells
        )
    if _GROUPING.fullmatch(name) and not FEATURE_HEADER.fullmatch(word(sheet.header[0])):
        return True
    # Beside samples, "length" is something measured.
    of_samples = SAMPLE_HEADER.fullmatch(word(sheet.header[0]))
    return is_summary(sheet.header[column]) or bool(_ANNOTATION.fullmatch(name) and not of_samples)


def _has_fractions(cells: Sequence[str]) -> bool:
    return any(is_number(cell) and re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _id_column(sheet: Sheet, annotations: list[int]) -> int:
    """The first column, unless it holds row numbers or values."""
    header = sheet.header
    first = [row[0].strip() for row in sheet.head]
    if any(map(is_word, first)) and (0 in annotations or not annotations):
        return 0
    unnamed = PLAIN_HEADER.fullmatch(word(header[0])) and word(header[0])[:2] != "id"
    if 0 in annotations and not unnamed:
        return 0
    for column in annotations:
        cells = [row[column] for row in sheet.head]
        if column and header[column] and (names_ids(header[column]) or _all_differ(cells)):
            return column
    if 0 in annotations or any(map(is_word, first)):
        return 0
    if like_codes(first):
        return 0
    raise IdcoreError(
        f"The first column of {sheet.name}, '{header[0]}', holds numbers that do not look like "
        "IDs. Add a column of IDs, or choose the one that holds them.",
        "id_column",
        header[:200],
    )


def _all_differ(cells: Sequence[str]) -> bool:
    return len(set(cells)) > 0.9 * len(cells)
