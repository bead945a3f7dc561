"""Getting files into a workspace: dropped tables, the demo, a saved project."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from idcore.bundled import DEMO_FOLDER, views_in
from idcore.errors import IdcoreError
from idcore.io.names import few
from idcore.progress import silent
from idcore.study.project import open_project
from idcore.ui import dropping
from idcore.ui.choices import UPLOADS, Address, Choices, Upload
from idcore.ui.dropping import Uploads
from idcore.ui.workspace import Workspace, find_workspace

UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]')


def fresh(workspace: Workspace) -> Workspace:
    """An empty workspace. One with the visitor's own data is kept, and linked from the new one."""
    own = workspace.keeps_anything and not workspace.choices.demo
    if not own:
        workspace.runner.cancel()
    new = find_workspace(None)
    new.choices = Choices(earlier=workspace.token if own else workspace.choices.earlier)
    return new


def start_demo(workspace: Workspace, folder: Path = DEMO_FOLDER) -> Workspace:
    """Loads a cohort that comes with idcore, and sets every step going."""
    workspace = fresh(workspace)
    uploads = {name: Upload(name=name, paths=(path,)) for name, path in views_in(folder).items()}
    clinical = folder / "clinical.csv"
    uploads["clinical"] = Upload(name="clinical", paths=(clinical,), role="clinical")
    workspace.choose(UPLOADS, uploads)
    workspace.reading(silent, None)
    study = workspace.study
    assert study is not None
    explaining = study.subtypes, study.pathways, study.ranking, study.worth
    for stage in (study.for_reviewers, *explaining, study.signature):
        workspace.run(stage)
    return workspace


def add_project(workspace: Workspace, file: UploadedFile) -> Workspace:
    workspace = fresh(workspace)
    path = store(workspace, file)
    try:
        study = open_project(path, **workspace.machine)
    except IdcoreError:
        workspace.delete()
        raise
    workspace.choose((), workspace.choices.replace(project=path, settings=study.settings))
    workspace.reading.opened(study)
    return workspace


def add_tables(
    workspace: Workspace, files: Sequence[UploadedFile], place: Address = UPLOADS
) -> str | None:
    """Sorts the files into the list at `place`. Returns a note if some were there already."""
    paths: list[Path] = []
    try:
        paths.extend(store(workspace, file) for file in files)
        _keep(workspace, dropping.with_dropped(workspace.value(place), paths), place)
    finally:
        copies = set(paths) - _paths(workspace.value(place))
        discard(workspace, copies)
    return f"Already here: {few(sorted(path.name for path in copies), 3)}." if copies else None


def add(workspace: Workspace, upload: Upload, place: Address = UPLOADS) -> None:
    _keep(workspace, dropping.with_upload(workspace.value(place), upload), place)


def change(
    workspace: Workspace, how: Callable[[Uploads, str], Uploads], key: str, place: Address = UPLOADS
) -> None:
    """Apply one of `dropping`'s changes to an upload, unless a second click finds it gone."""
    if key in (uploads := workspace.value(place)):
        _keep(workspace, how(uploads, key), place)


def remove_demo(workspace: Workspace) -> None:
    uploads = workspace.choices.uploads
    _keep(workspace, {key: own for key, own in uploads.items() if not own.bundled}, UPLOADS)


def _keep(workspace: Workspace, uploads: Uploads, place: Address) -> None:
    """The disk holds the listed files and no others."""
    before = _paths(workspace.value(place))
    workspace.choose(place, dropping.settled(uploads))
    discard(workspace, before - _paths(uploads))


def _paths(uploads: Uploads) -> set[Path]:
    return {path for upload in uploads.values() for path in upload.paths}


def store(workspace: Workspace, file: UploadedFile) -> Path:
    """In a folder of its own, under its own names made safe, since names can be sample IDs."""
    parts = (UNSAFE.sub("_", part).strip(". ") for part in file.name.split("/")[-4:])
    names = [part.encode()[-200:].decode(errors="ignore") for part in parts if part]
    try:
        path = workspace.new_folder().joinpath(*names or ["table"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.getbuffer())
    except OSError as error:
        raise IdcoreError(
            f"{file.name} could not be stored in {workspace.folder.parents[1]} ({error.strerror}). "
            "Free some disk space, or restart idcore with IDCORE_CACHE set to another folder."
        ) from error
    return path


def discard(workspace: Workspace, paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_relative_to(workspace.folder):  # never the demo's own files
            own = workspace.folder / path.relative_to(workspace.folder).parts[0]
            shutil.rmtree(own, ignore_errors=True)


@contextmanager
def borrowed(workspace: Workspace) -> Iterator[Callable[[UploadedFile], Path]]:
    """Gives a function that puts files on disk for as long as it takes to read them."""
    paths = []

    def borrow(file: UploadedFile) -> Path:
        paths.append(store(workspace, file))
        return paths[-1]

    try:
        yield borrow
    finally:
        discard(workspace, paths)
