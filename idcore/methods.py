"""A row of a method table. Menus, flags, the comparison and the report all read these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Method:
    label: str
    target: str  # "module:name", imported on first use so that a table loads at once
    summary: str  # what it does, in a line
    advice: str  # when to choose it, in a line
    citation: str
    # A rough time for one fit on one core, from its input's samples and features and its size.
    seconds: Callable[[int, int, int], float]
    options: Mapping[str, Any] = field(default_factory=dict)
    slow_start: bool = False  # its first fit in a process takes far longer than `seconds`

    @property
    def cited(self) -> str:
        return f"{self.label} ({self.citation})"

    def build(self, **options: Any) -> Any:
        return resolve_name(self.target)(**{**self.options, **options})
