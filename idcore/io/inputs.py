"""Read the files of one cohort together."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from idcore.errors import IdcoreError
from idcore.io.files import open_files
from idcore.io.formats import is_hdf5, open_sheet
from idcore.io.grouping import group_files
from idcore.io.limits import MAX_SAMPLES
from idcore.io.matrix import Matrix
from idcore.io.orientation import samples_axis
from idcore.io.read import DEFAULTS, load_clinical, load_matrix, orient
from idcore.io.roles import Role, role_of
from idcore.io.settings import ReadOptions
from idcore.io.table import Table
from idcore.parallel import in_threads
from idcore.progress import Cancelled, Progress, silent


@dataclass(frozen=True)
class Source:
    """One table's file. Or several: one a sample, or clinical tables that are to be joined."""

    paths: tuple[Path, ...]
    options: ReadOptions = DEFAULTS


def load_inputs(
    views: Mapping[str, Source],
    clinical: Source | None,
    progress: Progress = silent,
    jobs: int | None = None,
) -> tuple[dict[str, Table], Table | None]:
    """Each file is read once, as float32, and then turned by the IDs that the files share."""
    done, over = dict.fromkeys(views, 0.0), threading.Event()

    def load(name: str) -> Matrix:
        def report(fraction: float, message: str) -> None:
            if over.is_set():  # another file failed, or Ctrl-C came
                raise Cancelled
            done[name] = fraction
            progress(sum(done.values()) / len(done), message)

        matrix = load_matrix(views[name].paths, views[name].options, True, report)
        report(1, f"Reading {matrix.source}")
        return matrix

    try:
        matrices = dict(zip(views, in_threads(load, views, jobs), strict=True))
    finally:
        over.set()
    return orient_inputs(matrices, views, clinical)


def orient_inputs(
    matrices: Mapping[str, Matrix], views: Mapping[str, Source], clinical: Source | None
) -> tuple[dict[str, Table], Table | None]:
    """Read the clinical table, and turn each view's matrix by the IDs that the files share."""
    axes = {name: views[name].options.samples_in or samples_axis(matrices[name]) for name in views}

    def ids_of_views(but: str | None = None) -> set[str]:
        """Of the views whose samples are known, or else every label that could be a sample."""
        others = [name for name in views if name != but]
        return {
            label
            for name in [name for name in others if axes[name]] or others
            for axis, labels in (("rows", matrices[name].rows), ("columns", matrices[name].columns))
            if axes[name] in (axis, None) and len(labels) <= MAX_SAMPLES
            for label in labels
        }

    table = None
    if clinical:
        table = load_clinical(clinical.paths, clinical.options, known_ids=ids_of_views())

    def known_ids(name: str) -> list[str] | set[str]:
        if table:
            return table.values.index.tolist()
        # Two views can share their genes, so doubtful ones never overrule a settled one.
        return [] if axes[name] else ids_of_views(but=name)

    return {n: orient(matrices[n], views[n].options, known_ids(n)) for n in views}, table


def guess_role(path: Path, options: ReadOptions = DEFAULTS) -> Role:
    """What a file or its chosen sheet probably is. "sample" is one sample's counts.

    A file that cannot be read counts as a view: reading it then says what is wrong.
    """
    try:
        with open_files([path]) as files:
            if len(files) > 1:
                groups = group_files(files)
                return "clinical" if groups.clinical and not groups.views else "view"
            if is_hdf5(files[0]):
                return "view"
            with open_sheet(files[0], options.sheet, silent) as opened:
                return role_of(opened.sheet)[0]
    except IdcoreError:
        return "view"
