"""Results as plain numbers, for JSON."""

import json
import math
from typing import Any

import numpy as np

from idcore.dimension.result import BlockAnalysis


def dimension_row(found: BlockAnalysis) -> dict[str, Any]:
    low, high = found.plateau_interval or (None, None)
    return {
        "samples": found.samples,
        "features": found.features,
        "global_id": found.global_id,
        "global_sd": found.global_sd,
        "id": found.id,
        "sd": found.sd,
        "plateau": found.plateau,
        "plateau_low": low,
        "plateau_high": high,
        "noise_floor": found.noise.id if found.noise else None,
        "components": found.noise.components if found.noise else None,
        "keep": found.keep,
        "dimension": found.dimension,
    }


def json_text(record: dict[str, Any]) -> str:
    return json.dumps(plain_values(record), indent=2, allow_nan=False)


def plain_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: plain_values(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_values, value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
