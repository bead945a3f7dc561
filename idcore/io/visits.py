"""Clinical tables with a row for each visit, treatment or diagnosis."""

from collections.abc import Sequence

from idcore.io.column_names import after_baseline
from idcore.io.layout import find
from idcore.io.names import word
from idcore.io.numbers import is_missing
from idcore.io.sheet import Sheet

_REDCAP = {"redcapeventname", "redcaprepeatinstrument", "repeatinstrument"}


def is_redcap(header: Sequence[str]) -> bool:
    names = [word(name) for name in header]
    return not _REDCAP.isdisjoint(names) or names[:2] == ["recordid", "eventname"]


def one_row_each(sheet: Sheet, rows: list[list[str]], ids: int) -> list[list[str]]:
    """Of GDC's diagnoses the primary one counts, and of REDCap's visits the last follow-up."""
    primary = find((".*diagnosisisprimarydisease",), [word(name) for name in sheet.header])
    visits = is_redcap(sheet.header)
    steps = [-1 if visits and after_baseline(name) else 1 for name in sheet.header]
    patients: dict[str, list[list[str]]] = {}
    for row in rows:
        patients.setdefault(row[ids], []).append(row)
    merged = []
    for own in patients.values():
        own = [row for row in own if any(row[c].lower() == "true" for c in primary)] or own
        columns = zip(zip(*own, strict=True), steps, strict=False)
        merged.append(
            [next((c for c in cells[::step] if not is_missing(c)), "") for cells, step in columns]
        )
    if len(merged) < len(rows):
        sheet.notes.append(
            f"{len(rows):,} rows became {len(merged):,}, one a patient, with the first value "
            f"that each column gives{', and the last for follow-up' if visits else ''}."
        )
    return merged
