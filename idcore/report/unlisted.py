"""idcore's own files in a folder of release 0.2.0 or earlier, which kept no list of them."""

import json
import re
from contextlib import suppress
from pathlib import Path

# By command: a pattern for each file's name, and one for how idcore began that file.
# VIEW stands for the name of a view in results.json.
ZIP = "PK"
STARTS = {
    "run": {
        r"results\.json": "{",
        r"project\.idcore|tables\.xlsx": ZIP,
        r"report\.html": "(?s).*<title>idcore report</title>",
        r"(score_summary|scores|held_out_predictions)\.csv": '"model","(metric|holdout|score)',
        r"(dimensions|blocks|second_opinions|guarino_steps|worth_of_views)\.csv": '"view","',
        r"(dropped_features|selected_features|subtype_markers)\.csv": '"view","feature"',
        r"feature_ranking\.csv": '"rank","view","feature"',
        r"subtypes\.csv": '"sample","subtype","consistency"',
        r"(subtype_tests|subtypes_by_clinical)\.csv": '"column","(kind|level)"',
        r"dropped_samples\.csv": '"sample","view","reason"',
        r"fused\.csv": '"sample","fused_1"',
        r"reduced_VIEW\.csv": '"sample","',
        r"VIEW\.rnk": r"(\S+\t-?[01]\.\d{6}\n){2}",
    },
    "compare": {
        r"comparison\.idcore": ZIP,
        r"(leaderboard|comparison_scores)\.csv": '"pipeline","reduction","fusion"',
        r"win_tie_loss\.csv": '"between","score"',
        r"top_three\.csv": '"step","method"',
    },
    "pool": {r"pooled_\w+\.csv": '"(pipeline","reduction|between","score|step","method)"'},
}


def unlisted_files(folder: Path) -> dict[str, list[Path]]:
    """By the command that wrote them. A folder is known by its results.json, or its like."""
    from idcore.io.text import distinct_stems  # it loads pandas, which --help must not wait for

    marks = folder / "comparison.idcore", folder / "pooled_leaderboard.csv"
    views = _views_in(folder / "results.json")
    if views is None and not any(mark.is_file() for mark in marks):
        return {}
    files = [path for path in folder.iterdir() if path.is_file()]
    view = f"({'|'.join(map(re.escape, distinct_stems(views or ())))})"
    found = {
        command: [path for path in files if _starts_as(path, starts, view)]
        for command, starts in STARTS.items()
    }
    if views is None:
        del found["run"]
    elif not marks[0].is_file():  # the comparison's tables were exported with the run
        found["run"] += found.pop("compare")
    return {command: paths for command, paths in found.items() if paths}


def _views_in(results: Path) -> list[str] | None:
    """None unless it is idcore's results.json."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(results.read_bytes())
        return sorted(record["views"]) if "idcore" in record["versions"] else None
    return None


def _starts_as(path: Path, starts: dict[str, str], view: str) -> bool:
    for name, start in starts.items():
        if re.fullmatch(name.replace("VIEW", view), path.name):
            with path.open("rb") as file:
                return bool(re.match(start, file.read(1000).decode("latin-1")))
    return False
