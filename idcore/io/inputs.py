"""Read the files of one cohort together."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from idcore.io.read import DEFAULTS, load_clinical, load_view
from idcore.io.settings import ReadOptions
from idcore.io.table import Table
from idcore.progress import Progress, silent


@dataclass(frozen=True)
class Source:
    paths: tuple[Path, ...]
    options: ReadOptions = DEFAULTS


def load_inputs(
    views: Mapping[str, Source], clinical: Source | None, progress: Progress = silent
) -> tuple[dict[str, Table], Table | None]:
    table = load_clinical(clinical.paths[0], clinical.options) if clinical else None
    return {
        name: load_view(source.paths, source.options, compact=True)
        for name, source in views.items()
    }, table
