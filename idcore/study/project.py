"""The project file: a study's data, settings and finished results."""

import os
from pathlib import Path
from typing import IO, Any

from idcore.cohort.cohort import Cohort
from idcore.errors import IdcoreError
from idcore.io.atomic import replacing
from idcore.io.bundle import read_bundle, typed, write_bundle
from idcore.io.limits import TooLarge
from idcore.study.origins import Origins
from idcore.study.settings import Settings
from idcore.study.study import Study

# Results are stored field by field. To rename or add a field, raise this and migrate on opening.
FORMAT = 1
SUFFIX = ".idcore"


def save_project(study: Study, path: str | Path) -> None:
    """The file contains the patients' data."""
    with replacing(Path(path)) as file:
        write_project(study, file)
        file.flush()
        os.fsync(file.fileno())


def write_project(study: Study, file: IO[bytes]) -> None:
    results = {name: stage.peek() for name, stage in study.stages.items()}
    contents = {
        "format": FORMAT,
        "versions": study.versions,
        "settings": study.settings,
        "origins": study.origins,
        "cohort": study.cohort,
        "results": {name: result for name, result in results.items() if result is not None},
    }
    write_bundle(file, contents)


def open_project(path: str | Path, **options: Any) -> Study:
    """A study whose saved results are ready. `options` are those of Study."""
    path = Path(path)
    if not path.is_file():
        raise IdcoreError(f"There is no file {path}. Check its name and folder.")
    try:
        with path.open("rb") as file:
            contents = read_bundle(file)
        if contents["format"] <= FORMAT:
            cohort = typed(Cohort, contents["cohort"])
            study = Study(cohort, typed(Settings, contents["settings"]), **options)
            study.origins = typed(Origins | None, contents["origins"])
            study.versions = typed(dict[str, str], contents["versions"])
            for name, result in contents["results"].items():
                stage = study.stages[name]
                study.results[stage.key] = typed(stage.kind(), result)
            return study
    except (MemoryError, PermissionError, TooLarge):
        raise
    except Exception as error:
        raise IdcoreError(
            f"{path.name} is damaged, or is not an idcore project. Copy or download it again, "
            "or repeat the run from the original tables."
        ) from error
    raise IdcoreError(
        f"{path.name} was saved by a newer idcore (format {contents['format']}; this one reads "
        f"up to {FORMAT}). Upgrade idcore to open it."
    )
