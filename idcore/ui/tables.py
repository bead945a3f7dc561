"""Read a list of uploads. Each stands or falls alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from idcore.errors import IdcoreError
from idcore.io.inputs import Source, orient_inputs
from idcore.io.matrix import Matrix
from idcore.io.read import load_matrix
from idcore.io.settings import ReadOptions
from idcore.io.table import Table
from idcore.parallel import in_threads
from idcore.progress import Progress
from idcore.study.origins import Origins
from idcore.ui.choices import Upload


@dataclass(frozen=True)
class Tables:
    views: dict[str, Table]
    clinical: Table | None
    origins: Origins
    errors: dict[str, IdcoreError]  # by the key of each upload that could not be read
    matrices: dict[Source, Matrix] = field(repr=False)  # they share their memory with the views

    def of(self, upload: Upload) -> Table | None:
        return self.clinical if upload.role == "clinical" else self.views.get(upload.name)

    def sample_ids(self) -> Iterator[str]:
        for table in filter(None, [*self.views.values(), self.clinical]):
            yield from table.values.index


def read_tables(
    uploads: Mapping[str, Upload], progress: Progress, earlier: Tables | None = None
) -> Tables:
    """Views that `earlier` has read are not read again."""
    left = {key: upload for key, upload in uploads.items() if upload.in_use}
    wanted = {upload.source for upload in left.values() if upload.role == "view"}
    read = _read_views(wanted, progress, earlier.matrices if earlier else {})
    matrices = {source: own for source, own in read.items() if isinstance(own, Matrix)}
    errors = {
        key: error
        for key, upload in left.items()
        if upload.role == "view" and isinstance(error := read[upload.source], IdcoreError)
    }
    while True:
        left = {key: upload for key, upload in left.items() if key not in errors}
        views = {upload.name: upload.source for upload in left.values() if upload.role == "view"}
        clinical = _joined([upload for upload in left.values() if upload.role == "clinical"])
        try:
            tables = orient_inputs({n: matrices[views[n]] for n in views}, views, clinical)
        except IdcoreError as error:
            errors[_at_fault(error, left, matrices)] = error
        else:
            return Tables(*tables, Origins.of(views, clinical, names_only=True), errors, matrices)


def _read_views(
    sources: set[Source], progress: Progress, known: Mapping[Source, Matrix]
) -> dict[Source, Matrix | IdcoreError]:
    done = dict.fromkeys(sources, 0.0)

    def load(source: Source) -> Matrix | IdcoreError:
        def report(fraction: float, message: str) -> None:
            done[source] = fraction
            progress(sum(done.values()) / len(done), message)

        try:
            matrix = known.get(source) or load_matrix(source.paths, source.options, True, report)
        except IdcoreError as error:
            return error
        report(1, f"Reading {matrix.source}")
        return matrix

    return dict(zip(done, in_threads(load, list(done), None), strict=True))


def _joined(uploads: list[Upload]) -> Source | None:
    """Several clinical tables are read as one, and each option holds for those that it fits."""
    if not uploads:
        return None
    paths = dict.fromkeys(path for upload in uploads for path in upload.paths)
    options = [upload.options.model_dump(exclude_defaults=True) for upload in uploads]
    merged = {name: value for own in options for name, value in own.items()}
    return Source(tuple(paths), ReadOptions(**merged))


def _at_fault(
    error: IdcoreError, uploads: Mapping[str, Upload], matrices: Mapping[Source, Matrix]
) -> str:
    """The upload that the error names, or else a clinical table: its archive may hold the file."""

    def suspicion(key: str) -> tuple[bool, bool]:
        upload = uploads[key]
        if upload.role == "clinical":
            return any(path.name == error.file for path in upload.paths), True
        return error.file is not None and matrices[upload.source].source == error.file, False

    return max(uploads, key=suspicion)
