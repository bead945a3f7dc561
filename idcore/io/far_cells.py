"""A stray cell far from a workbook's table, which would cost memory for all the cells between."""

import io
import re
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from zipfile import ZipFile, is_zipfile

_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*?(?:/>|>(.*?)</c>)', re.DOTALL)
_GAP = 100  # empty rows or columns, past which a few cells are no part of the table
_FEW = 20


def without_far_cells(workbook: bytes) -> tuple[bytes, list[str]]:
    """An .xlsx file without such cells, and their addresses. Other files stay as they are."""
    if not workbook.startswith(b"PK") or not is_zipfile(io.BytesIO(workbook)):
        return workbook, []
    with ZipFile(io.BytesIO(workbook)) as source:
        sparse = {name for name in source.namelist() if _mostly_empty(source, name)}
        if not sparse:
            return workbook, []
        strays: list[str] = []
        with ZipFile(result := io.BytesIO(), "w") as copy:
            for name in source.namelist():
                part = source.read(name)
                copy.writestr(name, _trim(part, strays) if name in sparse else part)
    return result.getvalue(), strays


def _mostly_empty(workbook: ZipFile, name: str) -> bool:
    """Whether a sheet spans more cells than its text has room for."""
    with workbook.open(name) as part:
        extent = _EXTENT.search(part.read(4096)) if "worksheets/" in name else None
    area = _number(extent[1]) * int(extent[2]) if extent else 0
    return 8 * area > workbook.getinfo(name).file_size


def _trim(sheet: bytes, strays: list[str]) -> bytes:
    filled = [(_number(cell[1]), int(cell[2])) for cell in _CELL.finditer(sheet) if cell[3]]
    last_column, last_row = (_last(cell[axis] for cell in filled) for axis in (0, 1))

    def near(cell: re.Match[bytes]) -> bytes:
        if _number(cell[1]) <= last_column and int(cell[2]) <= last_row:
            return cell[0]
        strays.extend([(cell[1] + cell[2]).decode()] if cell[3] else [])
        return b""

    return _CELL.sub(near, sheet)


def _last(places: Iterable[int]) -> int:
    """The place of the last cell before a wide gap that has only a few cells beyond it."""
    ordered = sorted(places)
    ends = (a for a, b in pairwise(ordered[-_FEW - 1 :]) if b - a > _GAP)
    return next(ends, ordered[-1] if ordered else 0)


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)
