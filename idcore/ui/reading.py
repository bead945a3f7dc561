"""The task that turns a visitor's uploads into a study."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from idcore.cohort.build import build_cohort
from idcore.cohort.covariates import suggest_covariates
from idcore.cohort.outcome import suggest_outcome
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.io.inputs import Source, load_inputs
from idcore.io.table import Table
from idcore.progress import Progress, span
from idcore.study.origins import Origins
from idcore.study.project import open_project
from idcore.study.provenance import digest
from idcore.study.study import Study
from idcore.ui.choices import Choices, Upload

if TYPE_CHECKING:
    from idcore.ui.workspace import Workspace


@dataclass(frozen=True)
class Tables:
    views: dict[str, Table]
    clinical: Table | None
    origins: Origins
    suggested: CohortSettings  # stands until the visitor changes any of it

    def of(self, upload: Upload) -> Table | None:
        return self.clinical if upload.role == "clinical" else self.views[upload.name]


class Reading:
    title = "Reading the files"

    def __init__(self, workspace: "Workspace", choices: Choices):
        self.workspace = workspace
        self.choices = choices
        # Stored uploads never change, so their paths stand for their content.
        self.files_key = digest([upload.model_dump_json() for upload in choices.uploads.values()])
        self.key = digest(self.files_key, choices.cohort, str(choices.project))

    @property
    def tables(self) -> Tables | None:
        return self.workspace.tables.get(self.files_key)

    @property
    def settings(self) -> CohortSettings:
        return self.choices.cohort or (self.tables.suggested if self.tables else CohortSettings())

    def peek(self) -> Study | None:
        return self.workspace.studies.get(self.key)

    def __call__(self, progress: Progress, show: Any) -> None:
        if self.choices.project:
            study = open_project(self.choices.project, **self.workspace.machine)
            self.workspace.studies = {self.key: study}
            return
        tables = self.tables or self._read(span(progress, 0, 0.7))
        self.workspace.tables = {self.files_key: tables}
        cohort = build_cohort(tables.views, tables.clinical, self.settings, span(progress, 0.7, 1))
        progress(1, "Done")
        study = Study(cohort, origins=tables.origins, **self.workspace.machine)
        self.workspace.studies = {self.key: study}

    def _read(self, progress: Progress) -> Tables:
        views, clinical = {}, None
        for upload in self.choices.uploads.values():
            source = Source(upload.paths, upload.options)
            if upload.role == "view":
                if upload.name in views:
                    raise IdcoreError(f"Two views are named {upload.name}. Rename one of them.")
                views[upload.name] = source
            elif clinical is None:
                clinical = source
            else:
                raise IdcoreError(
                    f"Both {clinical.paths[0].name} and {source.paths[0].name} are set as the "
                    "clinical table. Remove one, or set it to be a view."
                )
        tables, table = load_inputs(views, clinical, progress)
        return Tables(tables, table, Origins.of(views, clinical, names_only=True), _suggest(table))


def _suggest(clinical: Table | None) -> CohortSettings:
    if clinical is None:
        return CohortSettings()
    outcome = suggest_outcome(clinical.values)
    return CohortSettings(
        event=outcome.event,
        event_value=outcome.event_value,
        time=outcome.time,
        covariates=suggest_covariates(clinical.values),
    )
