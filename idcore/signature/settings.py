"""What a signature may use."""

from typing import Annotated

from pydantic import Field

from idcore.options import Options

MOST_FEATURES = 100
Size = Annotated[int, Field(ge=1, le=MOST_FEATURES)]


class SignatureSettings(Options):
    size: Size = 15
    views: tuple[str, ...] = ()  # by default the fused ones
    planned: Size | None = None  # the size set beforehand, if `size` was picked from the curve
    planned_for: str = ""  # the hash of the patients of that curve; with others it does not apply
