"""Everything that a run writes to its folder."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from idcore.explain.enrichment import ranked_list
from idcore.io.atomic import write_files
from idcore.parallel import meanwhile
from idcore.progress import Progress, silent
from idcore.report.numbers import json_text
from idcore.report.page import report_html
from idcore.report.results import results
from idcore.report.tables import all_tables
from idcore.report.text import csv_bytes, distinct_stems, rnk_bytes
from idcore.report.workbook import workbook_bytes
from idcore.study.project import write_project
from idcore.study.study import Study

Files = Iterator[tuple[str, bytes]]


def export(study: Study, folder: str | Path, names: Mapping[str, str] | None = None) -> None:
    """Write the finished results. `names` renames features in the lists for enrichment tools."""
    write_files(Path(folder), result_files(study, names))


def result_files(
    study: Study, names: Mapping[str, str] | None = None, progress: Progress = silent
) -> Files:
    # The workbook takes as long as all the other files together.
    with meanwhile(workbook_bytes, [(list(all_tables(study)),)], study.jobs) as workbooks:
        progress(0, "project.idcore")
        write_project(study, project := io.BytesIO())
        yield "project.idcore", project.getvalue()
        progress(0.2, "tables")
        yield "results.json", json_text(results(study)).encode()
        yield from table_files(study, names)
        progress(0.4, "report.html")
        yield "report.html", report_html(study).encode()
        progress(0.7, "tables.xlsx")
        yield "tables.xlsx", workbooks()[0]


def table_files(study: Study, names: Mapping[str, str] | None = None) -> Files:
    yield from csv_files(all_tables(study))
    if ranking := study.ranking.peek():
        for view, stem in zip(study.fused_views, distinct_stems(study.fused_views), strict=True):
            yield f"{stem}.rnk", rnk_bytes(ranked_list(ranking, view, names))


def csv_files(tables: Iterable[tuple[str, pd.DataFrame]]) -> Files:
    named = dict(tables)
    for stem, table in zip(distinct_stems(named), named.values(), strict=True):
        yield f"{stem}.csv", csv_bytes(table)
