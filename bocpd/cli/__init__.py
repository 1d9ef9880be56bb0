"""The command line. Each command only parses and prints, and imports its work when it runs."""

import io
import sys
import warnings
from typing import Annotated

import typer

from .bench import bench
from .compare import compare
from .detect import detect
from .output import in_its_own_words, tell
from .track import track
from .validate import validate
from .watch import watch

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(detect)
app.command()(watch)
app.command()(track)
app.command()(compare)
app.command()(bench)
app.command()(validate)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        from bocpd_kernels import COMPILER, simd_level

        typer.echo(f"bocpd {version('bocpd-workbench')} ({simd_level()}, {COMPILER})")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Bayesian online changepoint detection."""


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status. A user's mistake is one line and status 2."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *where, **more: tell("warning", message)
        try:
            return app(arguments or ["--help"], prog_name="bocpd", standalone_mode=False) or 0
        except typer.TyperException as error:
            tell("error", error.format_message())
        except OSError as error:
            tell("error", f"{error.filename!r}: {error.strerror}" if error.filename else error)
        except (ValueError, ModuleNotFoundError, MemoryError) as error:
            tell("error", in_its_own_words(str(error)) or "out of memory")
    return 2


def main() -> None:
    """The `bocpd` program."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    sys.exit(run(sys.argv[1:]))
