"""The base of every group of settings: frozen, validated, and failing in the user's terms."""

from collections.abc import Collection
from typing import Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from idcore.errors import IdcoreError


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, **values: Any):
        try:
            super().__init__(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), IdcoreError):
                raise cause from None
            name = ".".join(map(str, problem["loc"]))
            reason = problem["msg"].removeprefix("Value error, ")
            raise IdcoreError(f"{name} cannot be {problem['input']!r}. {reason}.") from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some values changed."""
        return type(self)(**{**dict(self), **changes})


def one_of(names: Collection[str]) -> AfterValidator:
    """Annotates a text setting that must name a row of a method table."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"Choose one of: {', '.join(names)}")
        return name

    return AfterValidator(check)
