"""From files to a cohort, cached by the files' content."""

from collections.abc import Mapping

from idcore.analysis.cache import Cache
from idcore.analysis.provenance import digest
from idcore.cohort.build import build_cohort
from idcore.cohort.cohort import Cohort
from idcore.cohort.settings import CohortSettings
from idcore.io.inputs import Source, load_inputs
from idcore.io.limits import MAX_BYTES
from idcore.progress import Progress, silent, span


def load_cohort(
    views: Mapping[str, Source],
    clinical: Source | None,
    settings: CohortSettings,
    progress: Progress = silent,
) -> Cohort:
    def build() -> Cohort:
        tables, table = load_inputs(views, clinical, span(progress, 0, 0.7))
        return build_cohort(tables, table, settings, span(progress, 0.7, 1))

    paths = [path for source in (*views.values(), clinical) if source for path in source.paths]
    if any(path.stat().st_size > MAX_BYTES for path in paths):
        return build()  # which refuses it, without the wait for a hash
    names = [path.name for path in paths]  # they name samples, and appear in the account
    return Cache().remember(digest("cohort", dict(views), clinical, names, settings), build)
