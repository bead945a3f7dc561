"""`idcore app`, and the command that deletes what it keeps on disk."""

import shutil
from typing import Annotated

import typer

from idcore.bundled import APP_FOLDER
from idcore.cli.flags import flag


def app(
    port: Annotated[int | None, flag("The port (the first free one from 8501).", "N")] = None,
    browser: Annotated[bool, flag("Open a browser tab.")] = True,
) -> None:
    """Start the app in your browser. Only this machine can reach it."""
    from streamlit.web.cli import main as streamlit

    # Streamlit reads the .streamlit folder that lies beside the script.
    arguments = ["run", str(APP_FOLDER / "app.py")]
    if port is not None:
        arguments.append(f"--server.port={port}")
    if not browser:
        arguments.append("--server.headless=true")
    streamlit(arguments, prog_name="streamlit")


def clear_cache() -> None:
    """Delete all uploads and cached results."""
    from idcore.study.cache import RESULTS, WORKSPACES, cache_folder

    for name in (RESULTS, WORKSPACES):
        if (folder := cache_folder() / name).is_dir():
            shutil.rmtree(folder)
    typer.echo(f"No uploads or results are left in {cache_folder()}.")
