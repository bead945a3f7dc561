"""Results as plain numbers, for JSON."""

import json
import math
from typing import Any

import numpy as np

from idcore.dimension.result import BlockAnalysis


def dimension_row(found: BlockAnalysis) -> dict[str, Any]:
    return found.record()


def json_text(record: dict[str, Any]) -> str:
    return json.dumps(plain_values(record), indent=2, allow_nan=False)


def plain_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: plain_values(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_values, value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
