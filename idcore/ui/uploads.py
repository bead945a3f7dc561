"""Getting files into a workspace: dropped tables, the demo, a saved project."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from idcore import demo
from idcore.bundled import DEMO_FOLDER
from idcore.errors import IdcoreError
from idcore.io.annotated import list_modalities
from idcore.io.inputs import guess_role
from idcore.io.settings import ReadOptions
from idcore.progress import silent
from idcore.study.project import SUFFIX, open_project
from idcore.ui.choices import Choices, Upload
from idcore.ui.workspace import Workspace, find_workspace

TYPE_ENDINGS = re.compile(r"(\.(csv|tsv|txt|gz|zip|xlsx?|parquet|h5ad|h5mu|gct|cct|out))+$", re.I)
UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]')


def fresh(workspace: Workspace) -> Workspace:
    """An empty workspace. One with the visitor's own data is kept, and linked from the new one."""
    own = workspace.has_data and not workspace.choices.demo
    if not own:
        workspace.runner.cancel()
    new = find_workspace(None)
    new.choices = Choices(earlier=workspace.token if own else workspace.choices.earlier)
    return new


def start_demo(workspace: Workspace) -> Workspace:
    """Loads the simulated cohort and sets every step going."""
    workspace = fresh(workspace)
    uploads = {
        name: Upload(name=name, paths=(DEMO_FOLDER / f"{name}.csv.gz",)) for name in demo.VIEWS
    }
    uploads["clinical"] = Upload(name="", paths=(DEMO_FOLDER / "clinical.csv",), role="clinical")
    workspace.choose(
        (), workspace.choices.replace(uploads=uploads, cohort=demo.SETTINGS, demo=True)
    )
    workspace.reading(silent, None)
    study = workspace.study
    assert study is not None
    for stage in (study.evaluation, study.subtypes, study.ranking, study.worth):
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
    workspace.studies = {workspace.reading.key: study}
    return workspace


def add_tables(workspace: Workspace, files: Sequence[UploadedFile]) -> None:
    """Each file's role is guessed, and files of one sample each are merged into one view."""
    if any(file.name.lower().endswith(SUFFIX) for file in files):
        raise IdcoreError("That is a project file. Open it from the Home page.")
    paths = [store(workspace, file) for file in files]
    roles = {path: guess_role(path) for path in paths}
    samples = [path for path in paths if roles[path] == "sample"]
    if len(samples) > 1:
        add(workspace, Upload(name="counts", paths=tuple(samples)))
    for path in paths:
        if roles[path] == "clinical":
            add(workspace, Upload(name=view_name(path.name), paths=(path,), role="clinical"))
        elif len(samples) < 2 or path not in samples:
            for upload in _views_in(path):
                add(workspace, upload)


def add(workspace: Workspace, upload: Upload) -> None:
    uploads = workspace.choices.uploads
    taken = {other.name for other in uploads.values()}
    names = (upload.name, *(f"{upload.name}_{number}" for number in range(2, len(taken) + 3)))
    upload = upload.replace(name=next(name for name in names if name not in taken))
    if upload.role == "clinical":
        workspace.choose(("cohort",), None)
    key = f"{upload.paths[0].parent.name}-{upload.role}-{upload.name}"
    workspace.choose(("uploads",), uploads | {key: upload})


def remove(workspace: Workspace, key: str) -> None:
    uploads = dict(workspace.choices.uploads)
    if (gone := uploads.pop(key, None)) is None:
        return
    if gone.role == "clinical":
        workspace.choose(("cohort",), None)
    workspace.choose(("uploads",), uploads)
    needed = {path for upload in uploads.values() for path in upload.paths}
    discard(workspace, set(gone.paths) - needed)


def store(workspace: Workspace, file: UploadedFile) -> Path:
    """In a folder of its own, under its own name made safe, since names can be sample IDs."""
    name = UNSAFE.sub("_", file.name).strip(". ").encode()[-200:].decode(errors="ignore")
    try:
        path = workspace.new_folder() / (name or "table")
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
            shutil.rmtree(path.parent, ignore_errors=True)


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


def view_name(file_name: str) -> str:
    return TYPE_ENDINGS.sub("", file_name) or "view"


def _views_in(path: Path) -> list[Upload]:
    """One view a file, or one for each of its modalities."""
    if path.suffix.lower() == ".h5mu" and (modalities := list_modalities(path)):
        return [Upload(name=m, paths=(path,), options=ReadOptions(modality=m)) for m in modalities]
    return [Upload(name=view_name(path.name), paths=(path,))]
