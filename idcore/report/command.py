"""The command that repeats a study's run, written from its record."""

import shlex
from collections.abc import Iterator

from idcore.io.settings import ReadOptions
from idcore.options import Options
from idcore.study.origins import Origin, Origins
from idcore.study.study import Study

# The settings whose flag has another name.
FUSION_FLAGS = {
    "method": "fuse",
    "variant": "mkl",
    "views": "fuse_views",
    "clinical": "clinical_as",
}


def repeat_command(study: Study) -> str:
    """Only what differs from the defaults is spelt out."""
    flags = (shlex.join(flag) for flag in _flags(study))
    return " \\\n    ".join(["idcore run", *flags, "--out results"])


def _flags(study: Study) -> Iterator[tuple[str, ...]]:
    cohort, settings = study.cohort, study.settings
    origins = study.origins or Origins(
        {name: Origin(f"{name}.csv", ReadOptions()) for name in cohort.views},
        Origin("clinical.csv", ReadOptions()) if len(cohort.clinical.columns) else None,
    )
    for name, origin in origins.views.items():
        yield "--view", f"{name}={origin.path}"
        yield from _changed(origin.options, name)
    if origins.clinical:
        yield "--clinical", origins.clinical.path
        yield from _changed(origins.clinical.options, "clinical")
    yield from _changed(cohort.settings)
    for column, values in cohort.settings.subset.items():
        yield "--subset", f"{column}={_joined(values)}"
    for common, by_view in (
        (cohort.settings.cleaning, cohort.settings.view_cleaning),
        (settings.reduction, settings.view_reductions),
    ):
        yield from _changed(common)
        for name, own in by_view.items():
            yield from _changed(own, name, common)
    yield from _changed(settings.blocks)
    yield from _changed(settings.fusion, renamed=FUSION_FLAGS)
    yield from _changed(settings.evaluation)
    yield "--seed", str(settings.seed)
    if study.ranking.peek() or study.worth.peek() or study.subtypes.peek():
        yield ("--explain",)
        if settings.subtypes:
            yield "--subtypes", str(settings.subtypes)


def _changed(
    options: Options,
    view: str = "",
    base: Options | None = None,
    renamed: dict[str, str] | None = None,
) -> Iterator[tuple[str, ...]]:
    defaults = dict(base or type(options)())
    for name, value in options:
        if value == defaults[name] or isinstance(value, Options | dict):
            continue
        flag = "--" + (renamed or {}).get(name, name).replace("_", "-")
        if value is True:
            yield (flag,)
            continue
        text = _joined(value) if isinstance(value, tuple) else "none" if value is None else value
        yield flag, f"{view}={text}" if view else str(text)


def _joined(names: tuple[str, ...]) -> str:
    return ",".join(name.replace(",", "\\,") for name in names)
