"""Reading new patients' files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from idcore.cohort.cohort import Cohort, View
from idcore.errors import IdcoreError
from idcore.genes.names import Names
from idcore.io.inputs import Source, orient_inputs
from idcore.io.matrix import Matrix
from idcore.io.names import few
from idcore.io.read import load_clinical, load_matrix
from idcore.io.table import Table
from idcore.model.alignment import require_known
from idcore.model.shared_features import FeatureNames, feature_positions
from idcore.progress import silent

LOOKED_AT = 3000  # of a file's labels


def load_new_samples(
    cohort: Cohort,
    views: Mapping[str, Source | Sequence[Source]],
    clinical: Source | None,
    names: Names = None,
) -> tuple[dict[str, Table], Table | None]:
    """The training features say which way round a file is, even with one patient in it."""
    require_known(views, list(cohort.views))
    parts: dict[str, list[Table]] = {name: [] for name in views}
    for name, own in views.items():
        for source in [own] if isinstance(own, Source) else own:
            matrix = load_matrix(source.paths, source.options, True, silent)
            turned = oriented(source, matrix, [cohort.views[name]], names)
            # Where the features settle nothing, the clinical table's IDs still may.
            helper = None if turned.options.samples_in else clinical
            parts[name].append(orient_inputs({name: matrix}, {name: turned}, helper)[0][name])
    tables = {name: stacked(own) for name, own in parts.items()}
    if clinical is None:
        return tables, None
    known = [sample for table in tables.values() for sample in table.values.index]
    return tables, load_clinical(clinical.paths, clinical.options, known_ids=known)


def oriented(source: Source, matrix: Matrix, views: Sequence[View], names: Names) -> Source:
    """With `samples_in` set, if one axis has far more of these views' features than the other."""
    if source.options.samples_in or matrix.layout.samples_in:
        return source
    in_rows, in_columns = (
        max(shared_count(view, labels, {}, names) for view in views)
        for labels in (matrix.rows, matrix.columns)
    )
    if max(in_rows, in_columns) <= 3 * min(in_rows, in_columns):
        return source
    axis = "columns" if in_rows > in_columns else "rows"
    return replace(source, options=source.options.replace(samples_in=axis))


def shared_count(view: View, labels: Sequence[str], symbols: Names, names: Names) -> int:
    """About how many of the view's features are among these labels."""
    step = len(labels) // LOOKED_AT + 1
    given = FeatureNames(pd.Index(labels[::step], dtype=str).unique(), symbols or {})
    positions = feature_positions(FeatureNames(view.values.columns, view.symbols), given, names)
    return step * int((positions >= 0).sum())


def stacked(tables: Sequence[Table]) -> Table:
    """Several files of one view, each with patients of its own."""
    if len(tables) == 1:
        return tables[0]
    values = pd.concat([table.values for table in tables])
    source = few([table.source for table in tables], 3)
    if len(twice := values.index[values.index.duplicated()]):
        raise IdcoreError(
            f"{few(twice.unique(), 3)}: in more than one of {source}. The files of one view must "
            "hold different samples. Remove one, or name it as another view."
        )
    merged: dict[str, Any] = {
        field: {key: own for table in tables for key, own in getattr(table, field).items()}
        for field in ("symbols", "flagged", "repeats", "patients")
    }
    return replace(tables[0], values=values, source=source, **merged)
