"""The command line: every command is listed here and lives in a module of its own."""

import typer

from agent_notify.cli import config, device
from agent_notify.cli.output import complain
from agent_notify.errors import UserError

app = typer.Typer(name="agent-notify", no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def options() -> None:
    """One alert each time your coding agent is really waiting for you."""


app.add_typer(config.app, name="config")
app.add_typer(device.app, name="device")


def run() -> int:
    try:
        app()
    except UserError as error:
        complain(str(error))
        return 1
    return 0
