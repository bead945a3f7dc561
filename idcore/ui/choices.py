"""All that a visitor has uploaded and chosen, as one value that is saved after each change."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.io.settings import ReadOptions
from idcore.options import Options
from idcore.study.settings import Settings

Address = tuple[str, ...]  # where a value lies in the choices: ("settings", "fusion", "method")


class Upload(Options):
    name: str  # the view's name
    paths: tuple[Path, ...]  # several where counts come as one file a sample
    role: Literal["view", "clinical"] = "view"
    options: ReadOptions = ReadOptions()


class Choices(Options):
    uploads: dict[str, Upload] = {}  # noqa: RUF012  (pydantic copies defaults)
    cohort: CohortSettings | None = None  # None until the clinical table has suggested some
    settings: Settings = Settings()
    demo: bool = False
    project: Path | None = None  # an opened project stands in for uploads and cohort
    earlier: str | None = None  # the workspace that the visitor left for this one

    def renamed(self, key: str, name: str) -> "Choices":
        """With one upload under a new name, which the choices about that view follow."""
        old, name = self.uploads[key].name, name.strip()
        others = {upload.name for upload in self.uploads.values() if upload.role == "view"} - {old}
        if not name or name in others:
            raise IdcoreError("Give each view a name of its own.")

        def moved(by_view: Mapping[str, Any]) -> dict[str, Any]:
            return {name if view == old else view: choice for view, choice in by_view.items()}

        settings, cohort = self.settings, self.cohort
        fused = [name if view == old else view for view in settings.fusion.views]
        settings = settings.replace(
            view_reductions=moved(settings.view_reductions),
            fusion=settings.fusion.replace(views=fused),
        )
        if cohort is not None:
            cohort = cohort.replace(view_cleaning=moved(cohort.view_cleaning))
        choices = self.replace(settings=settings, cohort=cohort)
        return with_value(choices, ("uploads", key, "name"), name)

    def tidy(self) -> "Choices":
        """Without the choices about views that were removed."""
        if self.project:
            return self
        views = {upload.name for upload in self.uploads.values() if upload.role == "view"}
        settings, cohort = self.settings, self.cohort
        settings = settings.replace(
            view_reductions=_only(views, settings.view_reductions),
            fusion=settings.fusion.replace(views=[v for v in settings.fusion.views if v in views]),
        )
        if cohort is not None:
            cohort = cohort.replace(view_cleaning=_only(views, cohort.view_cleaning))
        return self.replace(settings=settings, cohort=cohort)


def _only(views: set[str], by_view: Mapping[str, Any]) -> dict[str, Any]:
    return {view: choice for view, choice in by_view.items() if view in views}


def value_at(root: Any, address: Address) -> Any:
    for name in address:
        root = root[name] if isinstance(root, Mapping) else getattr(root, name)
    return root


def with_value(root: Any, address: Address, value: Any) -> Any:
    """A validated copy of `root` with one nested value changed."""
    if not address:
        return value
    name, rest = address[0], address[1:]
    changed = {name: with_value(value_at(root, (name,)), rest, value) if rest else value}
    return {**root, **changed} if isinstance(root, Mapping) else root.replace(**changed)
