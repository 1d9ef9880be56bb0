"""The command line. Each command only parses and prints, and imports its work when it runs."""

import typer

from .bench import bench

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(bench)


@app.callback()
def _root() -> None:
    """Bayesian online changepoint detection."""


def main() -> None:
    """Run a command."""
    app()
