"""The flags that name new patients' files, of which a view can have several."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from idcore.cli.flags import flag
from idcore.cli.inputs import FileFlags, ReadFlags
from idcore.io.settings import CLINICAL

if TYPE_CHECKING:
    from idcore.io.inputs import Source


@dataclass
class NewFileFlags:
    view: Annotated[
        list[str] | None,
        flag("A table or folder of a project's view. Repeat it, also for one view.", "NAME=FILE"),
    ] = None
    clinical: Annotated[
        list[Path] | None, flag("The clinical table. Repeat it to join several.", "FILE")
    ] = None

    def _each(self) -> list[FileFlags]:
        return [FileFlags([one], self.clinical) for one in self.view or ()] or [FileFlags()]

    def sources(self, reading: ReadFlags) -> tuple[dict[str, list["Source"]], "Source | None"]:
        from idcore.io.inputs import Source

        given = [pair for files in self._each() for pair in files.views().items()]
        names = [*dict(given), CLINICAL]
        views: dict[str, list[Source]] = {name: [] for name, _ in given}
        for name, source in given:
            views[name].append(Source(source.paths, reading.options(name, names)))
        clinical = FileFlags(None, self.clinical).clinical_tables()
        return views, clinical and Source(clinical.paths, reading.options(CLINICAL, names))

    def paths(self) -> list[Path]:
        return list(dict.fromkeys(path for files in self._each() for path in files.paths()))
