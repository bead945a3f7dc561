"""Exports whose header is a stack of rows: Olink's, SomaScan's, MS-DIAL's and NanoString's."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from idcore.io.names import tidy

Line = tuple[int, str]  # with its number in the file

# How a file begins, and the row that is the last of its header.
_STACKS = (
    (r'"?(!Checksum|\^HEADER)\b', r'("?\w+"?[\t,])*"?(PlateId|SampleId)\b'),
    (r"<Header>", r"CodeClass,Name,"),
)
_LAST_ROW = re.compile(r'[\t,;"]*(Alignment ID|Olink ?ID)"?[\t,;]', re.IGNORECASE)
_FEW, _MANY = 12, 500  # rows in a stack without a mark at its top, and with one


def split_stack(lines: Iterator[Line]) -> tuple[list[str], Iterator[Line]]:
    """The rows above the header's last, if the file has such a stack, and all the others."""
    top = list(islice(lines, 1))
    rows = (row for mark, row in _STACKS if top and re.match(mark, top[0][1]))
    marked = next(rows, None)
    ending = re.compile(marked) if marked else _LAST_ROW
    for line in islice(lines, _MANY if marked else _FEW):
        if ending.match(line[1]) and (marked or not ending.match(top[0][1])):
            body = takewhile(lambda row: not row[1].startswith("</"), lines)
            return [text for _, text in top], chain([line], body)
        top.append(line)
        if not marked and len(line[1]) > 10**6:  # no stack is that wide
            break
    return [], chain(top, lines)


def last_row(rows: list[list[str]]) -> list[str]:
    """The header's last row, which need not reach the columns that the rows above it name."""
    return tidy(rows[0]) + [""] * (max(map(len, rows)) - len(rows[0]))
