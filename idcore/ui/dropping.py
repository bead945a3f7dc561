"""What becomes of dropped files, among those that are already there."""

import filecmp
from collections.abc import Iterator, Sequence
from pathlib import Path

from idcore.errors import IdcoreError
from idcore.io.grouping import view_name
from idcore.io.inputs import Source
from idcore.io.names import few
from idcore.io.read import load_clinical
from idcore.io.sorting import LeftOut, Sorted, sort_files
from idcore.ui.choices import Upload, Use
from idcore.ui.workspace import dropped_as

Uploads = dict[str, Upload]


def with_dropped(uploads: Uploads, paths: Sequence[Path]) -> Uploads:
    """A copy of a file is left out, and a new version of one waits for the visitor's word."""
    old = list(dict.fromkeys(path for upload in uploads.values() for path in upload.paths))
    failed = {path for own in uploads.values() if own.role == "unusable" for path in own.paths}
    tables = [own.paths[0] for own in uploads.values() if len(own.paths) == 1 and own.in_use]
    by_name = {dropped_as(path): path for path in reversed(old)}
    new = []
    for path in paths:
        namesake = by_name.get(dropped_as(path))
        if any(filecmp.cmp(path, other, False) for other in filter(None, [namesake, *tables])):
            continue
        if namesake in failed:
            uploads = {key: own for key, own in uploads.items() if namesake not in own.paths}
        elif namesake:
            uploads = with_upload(uploads, _waiting(path, namesake))
            continue
        new.append(path)
    return with_sorted(uploads, new, ask=True)


def with_sorted(uploads: Uploads, paths: Sequence[Path], ask: bool = False) -> Uploads:
    """New files are sorted with the old, since they may add samples to a view or name them."""
    if not paths:
        return uploads
    new = set(paths)
    open_to_more = (own for own in uploads.values() if own.role in ("view", "ignored"))
    old = dict.fromkeys(path for own in open_to_more for path in own.paths)
    found = sort_files([*old, *paths])
    for name, source in found.views.items():
        if new.intersection(source.paths):
            uploads = _with_view(uploads, name, source)
    earlier = [own for own in uploads.values() if own.role == "clinical"] if ask else []
    for upload in _clinical_uploads(found, new):
        rival = next((own for own in earlier if _same_columns(own, upload)), None)
        shared = any(upload.paths[0] in own.paths for own in uploads.values())
        waiting = rival and not shared and _waiting(upload.paths[0], rival.paths[0])
        uploads = with_upload(uploads, waiting or upload)
    ignored = _left_out("ignored", [file for file in found.ignored if file.path in new])
    unusable = _left_out("unusable", [file for file in found.unusable if file.path in new])
    for upload in (*ignored, *unusable):
        uploads = with_upload(uploads, upload)
    return uploads


def with_upload(uploads: Uploads, upload: Upload) -> Uploads:
    """One more, under a name and a key of its own."""
    taken = {other.name for other in uploads.values() if other.in_use and upload.in_use}
    name = next(name for name in _numbered(upload.name, len(taken)) if name not in taken)
    stem = f"{upload.paths[0].parent.name}-{name}"
    key = next(key for key in _numbered(stem, len(uploads)) if key not in uploads)
    return uploads | {key: upload.replace(name=name)}


def without(uploads: Uploads, key: str) -> Uploads:
    """The notes on an archive's other files go with the last of its tables."""
    left = {other: upload for other, upload in uploads.items() if other != key}
    if key not in uploads or not uploads[key].in_use:
        return left
    used = {path for upload in left.values() if upload.in_use for path in upload.paths}
    freed = set(uploads[key].paths) - used
    return {other: upload for other, upload in left.items() if not freed.issuperset(upload.paths)}


def with_replacement(uploads: Uploads, key: str) -> Uploads:
    """The waiting file takes the earlier one's place, name and options."""
    (new,), old = uploads[key].paths, uploads[key].replaces

    def moved(upload: Upload) -> Upload:
        paths = [new if path == old else path for path in upload.paths]
        return upload.replace(
            paths=paths, replaces=new if upload.replaces == old else upload.replaces
        )

    return {other: moved(upload) for other, upload in uploads.items() if other != key}


def with_both(uploads: Uploads, key: str) -> Uploads:
    return with_sorted(without(uploads, key), uploads[key].paths)


def settled(uploads: Uploads) -> Uploads:
    """A file that waits to replace one that has gone is sorted like any other."""
    there = {path for own in uploads.values() if own.role != "waiting" for path in own.paths}
    for key, upload in uploads.items():
        if upload.role == "waiting" and upload.replaces not in there:
            return settled(with_both(uploads, key))
    return uploads


def _with_view(uploads: Uploads, name: str, source: Source) -> Uploads:
    """A view that holds all the files of an earlier one is that view, grown."""
    view = Upload(name=name, paths=source.paths, options=source.options)
    within = [
        key
        for key, own in uploads.items()
        if own.role in ("view", "ignored") and set(own.paths) < set(source.paths)
    ]
    views = [key for key in within if uploads[key].role == "view"]
    grown = [key for key in views if uploads[key].options.table == source.options.table]
    # A sample sheet that came before its files is of use now. An archive's paperwork is not.
    listings = [k for k in within if k not in views and uploads[k].paths[0].name in uploads[k].name]
    left = {key: own for key, own in uploads.items() if key not in grown + listings}
    if not grown:
        return with_upload(left, view)
    first = uploads[grown[0]]
    if len(first.paths) == 1 and first.name == view_name(first.paths[0].name):
        return with_upload(left, view.replace(options=first.options))  # it had one sample's name
    return left | {grown[0]: first.replace(paths=source.paths)}


def _clinical_uploads(found: Sorted, new: set[Path]) -> Iterator[Upload]:
    if (source := found.clinical) is not None:
        for path in filter(new.__contains__, source.paths):
            alone = source if len(source.paths) == 1 else sort_files([path]).clinical or source
            packed = any(path in view.paths for view in found.views.values())
            name = alone.options.sheet or ("annotations" if packed else view_name(path.name))
            yield Upload(name=name, paths=(path,), role="clinical", options=alone.options)


def _left_out(role: Use, files: Sequence[LeftOut]) -> Iterator[Upload]:
    """A row for each reason."""
    for reason in dict.fromkeys(file.reason for file in files):
        own = [file for file in files if file.reason == reason]
        name = few(dict.fromkeys(file.name for file in own), 3)
        paths = tuple(dict.fromkeys(file.path for file in own))
        yield Upload(name=name, paths=paths, role=role, reason=reason)


def _same_columns(first: Upload, second: Upload) -> bool:
    """Whether one clinical table looks like another version of the other."""
    try:
        one, other = (set(load_clinical(own.paths, own.options).values) for own in (first, second))
    except IdcoreError:
        return False
    return 2 * len(one & other) > min(len(one), len(other))


def _waiting(path: Path, earlier: Path) -> Upload:
    return Upload(name=path.name, paths=(path,), role="waiting", replaces=earlier)


def _numbered(name: str, most: int) -> list[str]:
    return [name, *(f"{name}_{number}" for number in range(2, most + 3))]
