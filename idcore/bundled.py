"""Where the app's scripts and the two cohorts lie: inside a wheel, or at the top of a checkout."""

from pathlib import Path

_package = Path(__file__).resolve().parent

APP_FOLDER = _package / "webapp" if (_package / "webapp").is_dir() else _package.parent
DEMO_FOLDER = APP_FOLDER / "sample_data"
# Not inside the demo's folder, which is run as one cohort.
EXAMPLE_FOLDER = APP_FOLDER / "real_example"


def views_in(folder: Path) -> dict[str, Path]:
    """The files of one of these cohorts' views, by name."""
    return {path.name.removesuffix(".csv.gz"): path for path in sorted(folder.glob("*.csv.gz"))}
