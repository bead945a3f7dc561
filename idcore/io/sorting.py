"""Files, folders and archives, as a user drops them together, to views and clinical tables."""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from idcore.errors import IdcoreError
from idcore.io.files import File, files_in, walk
from idcore.io.grouping import group_files
from idcore.io.inputs import Source
from idcore.io.names import few
from idcore.io.settings import ReadOptions


class LeftOut(NamedTuple):
    name: str
    reason: str
    path: Path  # the file on disk, or its archive, which other files may still need


@dataclass(frozen=True)
class Sorted:
    """What to hand to `load_inputs`, and what was left out. Paths are those of files on disk."""

    views: dict[str, Source] = field(default_factory=dict)
    clinical: Source | None = None  # its tables are joined when it is read
    ignored: tuple[LeftOut, ...] = ()  # of no use, and the reason is a clause: "it is no table"
    unusable: tuple[LeftOut, ...] = ()  # at fault, and the reason is a whole message

    def account(self) -> list[str]:
        """A sentence for each reason why files were left out."""
        names: dict[str, list[str]] = {}
        for file in self.ignored:
            names.setdefault(file.reason, []).append(file.name)
        ignored = (f"Not used ({why}): {few(dict.fromkeys(own), 3)}." for why, own in names.items())
        return [*ignored, *dict.fromkeys(f"Not used: {file.reason}" for file in self.unusable)]


def sort_files(paths: Iterable[Path]) -> Sorted:
    """Say which files make which view, and which are clinical tables, from their first rows.

    A file that cannot be read is listed with the reason, and does not stop the others.
    """
    files: list[File] = []
    unusable = []
    with ExitStack() as archives:
        for given in paths:
            try:
                found = walk(given)
            except IdcoreError as error:
                found = []
                unusable.append(LeftOut(given.name, str(error), given))
            for path in found:
                try:
                    _refuse_project(path)
                    files += files_in(path, archives)
                except IdcoreError as error:
                    unusable.append(LeftOut(path.name, str(error), path))
        groups = group_files(files)
    unusable += [LeftOut(f.name, str(error), f.on_disk) for f, error in groups.unusable.items()]
    views: dict[str, Source] = {}
    uses = Counter(path for group in groups.views for path in _on_disk(group.files))
    for group in groups.views:
        shares = any(file.archived and uses[file.on_disk] > 1 for file in group.files)
        table = str(group.files[0].path) if len(group.files) == 1 else group.name
        options = group.options.replace(table=table) if shares else group.options
        views[group.name] = Source(_on_disk(group.files + group.listings), options)
    clinical = None
    if groups.clinical:
        options = groups.clinical[0][1] if len(groups.clinical) == 1 else ReadOptions()
        clinical = Source(_on_disk(file for file, _ in groups.clinical), options)
    ignored = [LeftOut(file.name, why, file.on_disk) for file, why in groups.ignored.items()]
    for file, part in groups.unread_sheets:
        ignored.append(LeftOut(f"{file.name} (sheet {part.name})", part.unread, file.on_disk))
    return Sorted(views, clinical, tuple(ignored), tuple(unusable))


def _refuse_project(path: Path) -> None:
    if path.suffix.lower() == ".idcore":
        raise IdcoreError(f"{path.name} is a project file, not a table. Open it as a project.")


def _on_disk(files: Iterable[File]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(file.on_disk for file in files))
