"""The `graphshop` command."""

import sys

import typer

from graphshop.runtime.errors import InputError, MissingExtraError

BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def graphshop() -> None:
    """Plan a job shop, train dispatching policies, and learn on graphs."""


def main() -> None:
    try:
        app()
    except (InputError, MissingExtraError) as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
