"""The `graphshop` command."""

import sys

import typer

from graphshop.cli import gnn
from graphshop.cli.bench import bench
from graphshop.cli.check import check
from graphshop.cli.generate import generate
from graphshop.cli.replan import replan
from graphshop.cli.simulate import simulate
from graphshop.cli.solve import solve
from graphshop.cli.train import train
from graphshop.runtime.errors import InputError, MissingExtraError

BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def graphshop() -> None:
    """Plan a job shop, train dispatching policies, and learn on graphs."""


app.command()(solve)
app.command()(check)
app.command()(replan)
app.command()(simulate)
app.command()(generate)
app.command()(train)
app.command()(bench)
app.add_typer(gnn.app, name="gnn")


def main() -> None:
    try:
        app()
    except (InputError, MissingExtraError) as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
