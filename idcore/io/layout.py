"""How a layout is described, and how its patterns are looked up in a header."""

import re
from dataclasses import dataclass

from idcore.io.settings import Axis


@dataclass(frozen=True)
class Layout:
    """Patterns match the `word` of a header, except `values`, which match it as it is written."""

    name: str
    sign: str = "(?!)"  # found in the header's words, each with a space on both sides
    samples_in: Axis | None = "columns"
    ids: tuple[str, ...] = ()  # the column of IDs, best first
    values: tuple[str, ...] = ()  # the columns of values, best first; a group names the sample
    measures: tuple[str, ...] = ()  # the same, under a second header row
    samples: tuple[str, ...] = ()  # in a long table, the column that names them
    # A column, its cells that mark a row for dropping, and why.
    flags: tuple[tuple[str, str, str], ...] = ()
    by_symbol: bool = False  # whether features go by their symbols, as their IDs say nothing
    runs: bool = False  # whether samples are named by the instrument's files
    zero_is_missing: bool = False
    counts: bool = False  # of reads, though they may be estimates with fractions
    one_sample: bool = False  # named after its file
    one_row_a_patient: bool = False


def find(patterns: tuple[str, ...], names: list[str]) -> dict[int, re.Match[str]]:
    """The matches, by position, of the first pattern that matches any name."""
    for pattern in patterns:
        matches = enumerate(map(re.compile(pattern, re.IGNORECASE).fullmatch, names))
        if found := {position: match for position, match in matches if match}:
            return found
    return {}
