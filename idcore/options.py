"""The base of every group of settings: frozen, validated, and failing in the user's terms."""

import html
from collections.abc import Collection, Iterator
from typing import Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from idcore.errors import IdcoreError

# By the start of pydantic's name for the fault. The fields come from its context.
ADVICE = {
    "greater_than_equal": "The least is {ge:,g}.",
    "greater_than": "It must be above {gt:,g}.",
    "less_than_equal": "The most is {le:,g}.",
    "less_than": "It must be under {lt:,}.",
    "too_short": "Choose at least {min_length}.",
    "too_long": "Choose at most {max_length}.",
    "literal_error": "Choose {expected}.",
    "value_error": "{error}.",
    "int": "Give a whole number.",
    "float": "Give a number.",
    "finite": "Give a number.",
    "bool": "Give True or False.",
    "string": "Give a name, as text.",
    "tuple": "Give a list.",
    "path": "Give a file's path.",
    "": "Give its settings as a dictionary.",
}

# The settings whose flag has another name.
FLAGS = {"method": "fuse", "variant": "mkl", "views": "fuse_views", "clinical": "clinical_as"}


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, **values: Any):
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self._refusal(error.errors()[0]) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some values changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def _refusal(cls, fault: Any) -> IdcoreError:
        context, name = fault.get("ctx", {}), str(fault["loc"][0])
        if isinstance(cause := context.get("error"), IdcoreError):
            return cause
        if fault["type"] == "extra_forbidden":
            known = ", ".join(cls.model_fields)
            return IdcoreError(f"There is no setting {name!r} here. The settings are: {known}.")
        if fault["type"] == "missing":
            return IdcoreError.of_setting(name, "is needed. Give it a value.")
        advice = next(text for kind, text in ADVICE.items() if fault["type"].startswith(kind))
        given = "empty" if fault["input"] in ((), [], "", None) else repr(fault["input"])
        return IdcoreError.of_setting(name, f"cannot be {given}. {advice.format(**context)}")

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Only what differs from the defaults."""
        for name, field in type(self).model_fields.items():
            if (value := getattr(self, name)) != field.get_default(call_default_factory=True):
                yield name, value

    def _repr_html_(self) -> str:
        return f"<code>{html.escape(repr(self))}</code>"


def one_of(names: Collection[str]) -> AfterValidator:
    """Annotates a text setting that must name a row of a method table."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"Choose one of: {', '.join(names)}")
        return name

    return AfterValidator(check)


def flag_of(setting: str) -> str:
    return "--" + FLAGS.get(setting, setting).replace("_", "-")
