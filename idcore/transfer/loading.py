"""Reading new patients' files."""

from collections.abc import Mapping

from idcore.cohort.cohort import Cohort, View
from idcore.errors import IdcoreError
from idcore.io.inputs import Source
from idcore.io.read import load_clinical, load_view
from idcore.io.table import Table
from idcore.model.alignment import LEAST_OVERLAP, feature_positions, require_known


def load_new_samples(
    cohort: Cohort, views: Mapping[str, Source], clinical: Source | None
) -> tuple[dict[str, Table], Table | None]:
    """The training features say which way round a file is, even with one patient in it."""
    require_known(views, list(cohort.views))
    tables = {name: _load(source, cohort.views[name]) for name, source in views.items()}
    if clinical is None:
        return tables, None
    known = [sample for table in tables.values() for sample in table.values.index]
    return tables, load_clinical(clinical.paths, clinical.options, known_ids=known)


def _load(source: Source, view: View) -> Table:
    """Doubt is settled by reading the file both ways and counting the training features."""
    if source.options.samples_in:
        return load_view(source.paths, source.options, compact=True)
    best, most, failure = None, -1, None
    for axis in (None, "columns", "rows"):
        try:
            table = load_view(source.paths, source.options.replace(samples_in=axis), compact=True)
        except IdcoreError as error:
            failure = error if failure is None or failure.option == "samples_in" else failure
            continue
        found = (feature_positions(view.values.columns, table.values.columns) >= 0).sum()
        if found >= LEAST_OVERLAP * view.features_kept:
            return table
        if found > most:
            best, most = table, found
    if best is None or (failure and failure.option != "samples_in" and not most):
        raise failure  # type: ignore[misc]
    return best
