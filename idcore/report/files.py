"""Everything that a run writes to its folder."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from idcore.analysis.project import save_project
from idcore.analysis.study import Study
from idcore.explain.enrichment import ranked_list
from idcore.io.atomic import write_atomically
from idcore.progress import Progress, silent
from idcore.report.numbers import json_text
from idcore.report.page import report_html
from idcore.report.results import results
from idcore.report.tables import all_tables
from idcore.report.text import csv_bytes, distinct_stems, rnk_bytes
from idcore.report.workbook import workbook_bytes

Files = Iterator[tuple[str, bytes]]


def export(
    study: Study,
    folder: str | Path,
    names: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> None:
    """Write the finished results. `names` renames features in the lists for enrichment tools."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    progress(0, "project.idcore")
    save_project(study, folder / "project.idcore")
    progress(0.2, "tables")
    write_files(folder, [("results.json", json_text(results(study)).encode())])
    write_files(folder, table_files(study, names))
    progress(0.4, "tables.xlsx")
    write_files(folder, [("tables.xlsx", workbook_bytes(all_tables(study)))])
    progress(0.7, "report.html")
    write_files(folder, [("report.html", report_html(study).encode())])


def table_files(study: Study, names: Mapping[str, str] | None = None) -> Files:
    yield from csv_files(all_tables(study))
    if ranking := study.ranking.peek():
        for view, stem in zip(study.fused_views, distinct_stems(study.fused_views), strict=True):
            yield f"{stem}.rnk", rnk_bytes(ranked_list(ranking, view, names))


def csv_files(tables: Iterable[tuple[str, pd.DataFrame]]) -> Files:
    named = dict(tables)
    for stem, table in zip(distinct_stems(named), named.values(), strict=True):
        yield f"{stem}.csv", csv_bytes(table)


def write_files(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        write_atomically(folder / name, content)
