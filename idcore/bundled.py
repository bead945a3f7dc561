"""Where the app's scripts and the demo's files lie: inside a wheel, or at the top of a checkout."""

from pathlib import Path

_package = Path(__file__).resolve().parent

APP_FOLDER = _package / "webapp" if (_package / "webapp").is_dir() else _package.parent
DEMO_FOLDER = APP_FOLDER / "sample_data"
