"""The files to read for one table, out of all that a folder, an archive or a list holds."""

from collections.abc import Sequence
from pathlib import Path

from idcore.errors import IdcoreError
from idcore.io.files import File
from idcore.io.grouping import Group, group_files, listings_for
from idcore.io.names import some
from idcore.io.settings import ReadOptions


def view_files(
    files: Sequence[File], paths: Sequence[Path], table: str | None
) -> tuple[Group, list[str]]:
    """The files of the one view among `files`, or of the one named, and notes on the others."""
    if len(files) == 1:
        return Group("", list(files)), []
    if named := _named(files, table):
        return Group("", named, listings=listings_for(named[0], files)), []
    groups = group_files(files)
    views = [group for group in groups.views if table in (None, group.name)]
    views = views or (groups.views if len(groups.views) == 1 else [])
    kept = [file for group in views for file in group.files]
    source = paths[0].name
    for file, error in groups.unusable.items():
        if not table and (not kept or file.path in paths):
            raise error
    if len(views) > 1 and all(file.path in paths for file in kept):
        return Group("", list(dict.fromkeys(kept)), listings=views[-1].listings), []
    choices = [g.name if len(g.files) > 1 else str(g.files[0].path) for g in groups.views]
    if not groups.views:
        raise IdcoreError(
            f"{source} holds no table of measurements. Check that it is the right one."
        )
    if not views:
        raise IdcoreError(
            f"{source} has no table '{table}'. Choose one of {some(choices)}.", "table", choices
        )
    if len(set(kept)) > len(views[0].files):
        raise IdcoreError(
            f"{source} holds several tables, which are not one file a sample: {some(choices)}. "
            "Choose one, or give each as a view of its own.",
            "table",
            choices,
        )
    strays = [file.name for file in groups.unusable]
    return views[0], [f"These files hold no usable table: {some(strays)}."] if strays else []


def clinical_files(
    files: Sequence[File], paths: Sequence[Path], options: ReadOptions
) -> list[File]:
    """The files that the user named, and the clinical tables among those of a download."""
    if len(files) == 1:
        return list(files)
    given = [file for file in files if file.path in paths]
    packed = [file for file in files if file.path not in paths]
    if found := _named(packed, options.table):
        return given + found
    if chosen := given + [file for file, _ in group_files(packed).clinical]:
        return chosen
    choices = [str(file.path) if file.archived else file.name for file in files]
    raise IdcoreError(
        f"No file in {paths[0].name} looks like a clinical table: {some(choices)}. Choose one.",
        "table",
        choices[:200],
    )


def _named(files: Sequence[File], table: str | None) -> list[File]:
    by_path = [file for file in files if table == str(file.path)]
    return by_path or [file for file in files if table == file.name]
