"""The command line: every command is listed here and lives in a module of its own."""

import io
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from agent_notify import __version__, agents, paths
from agent_notify.cli import (
    answer,
    config,
    device,
    doctor,
    inbox,
    log,
    queue,
    relay,
    send,
    setup,
    snooze,
    status,
)
from agent_notify.cli import run as run_command
from agent_notify.cli.output import complain, say
from agent_notify.cli.sections import InSections
from agent_notify.errors import UserError

AGENTS = ", ".join(agents.NAMES)

app = typer.Typer(
    name="agent-notify",
    cls=InSections,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"agent-notify {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """One alert each time your coding agent is really waiting for you.

    Example: agent-notify setup --desktop
    """
    # These commands start a worker themselves, or must not.
    if context.invoked_subcommand not in ("send", "run", "setup", "remove", "doctor"):
        _revive_workers()


def _revive_workers() -> None:
    """A worker that was killed leaves alerts due, and no event may come to start another."""
    state = Path(paths.state_dir())
    if (state / "desks").is_dir():
        from agent_notify.store import logins
        from agent_notify.store.history import History

        # A command that needs the history says itself what is wrong with it.
        with suppress(UserError, OSError, sqlite3.Error), closing((history := History(state)).db):
            logins.revive(history)


# `__main__` runs these two without Typer. They are here for their help.
def hook(agent: Annotated[str, typer.Argument(help=f"One of {AGENTS}.")] = "") -> None:
    """What agents run: one JSON event on stdin.

    Always exits 0. Without AGENT it takes the neutral event, whose kind is approval, question,
    plan, finished, failed, working or ended.

    Example: echo '{"agent": "aider", "kind": "finished"}' | agent-notify hook
    """


def mcp() -> None:
    """The MCP server, on stdin and stdout.

    Agents start it themselves, once it is registered with them.

    Example: agent-notify setup --mcp
    """


for command in (
    setup.setup,
    status.status,
    queue.focus,
    queue.pick,
    answer.answer,
    queue.dismiss,
    queue.rename,
    snooze.snooze,
    log.log,
    doctor.doctor,
    send.send,
):
    app.command()(command)
app.command(context_settings=run_command.SETTINGS)(run_command.run)
for command in (setup.remove, hook, mcp):
    app.command()(command)
app.command(hidden=True)(queue.click)
app.add_typer(config.app, name="config")
app.add_typer(relay.app, name="relay")
app.add_typer(device.app, name="device")
app.add_typer(inbox.app, name="inbox")


def run() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        # On Windows, Typer would expand *, ~ and %NAME% in the user's text.
        app(
            setup.with_phone_value(sys.argv[1:]),
            prog_name="agent-notify",
            windows_expand_args=False,
        )
    except UserError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")
    except sqlite3.Error as error:
        complain(f"The database cannot be used: {error}. Run `agent-notify doctor`.")
    return 1
