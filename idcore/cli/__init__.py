"""The command line. Its modules import the heavy libraries only once a command runs."""

import gc
import sys

import typer

from idcore.cli import app, blocks, compare, predict, run
from idcore.cli.flags import flattened
from idcore.errors import IdcoreError
from idcore.version import __version__

commands = typer.Typer(
    help=f"idcore {__version__}: find the intrinsic dimension of omics views, reduce and fuse "
    "them, and test whether they predict survival.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so patients' data
    rich_markup_mode=None,
    context_settings={"max_content_width": 100, "help_option_names": ["--help", "-h"]},
)
for command in (
    app.app,
    blocks.blocks,
    run.run,
    compare.compare,
    compare.pool,
    run.explain,
    predict.predict,
    run.export,
    app.clear_cache,
):
    commands.command()(flattened(command))


def main() -> None:
    try:
        commands(prog_name="idcore")
    except IdcoreError as error:
        _fail(f"{error}{_flag_hint(error)}")
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free disk space.")
    except MemoryError:
        _fail("This machine ran out of memory. Close other programs, or lower --jobs.")
    finally:
        gc.freeze()  # or Python spends half a second on collecting garbage as it exits


def _flag_hint(error: IdcoreError) -> str:
    if error.option is None:
        return ""
    choices = f" with one of: {', '.join(error.choices)}" if error.choices else ""
    return f"\nUse --{error.option.replace('_', '-')}{choices}."


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
