"""`relay`: other machines report their waits to one desktop."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from agent_notify import paths
from agent_notify.cli.output import JsonFlag, complain, print_json, print_table, say
from agent_notify.errors import UserError

FLUSH_WITHIN = 60.0

app = typer.Typer(no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="What its banners will call the machine.")]


@app.callback()
def relay() -> None:
    """Get the waits of SSH boxes, containers and CI jobs on this desktop.

    Example: agent-notify relay invite box | ssh box agent-notify relay join
    """


@app.command()
def invite(
    name: Name,
    server: Annotated[
        str, typer.Option(metavar="URL", help="An ntfy server. By default it is ntfy.sh.")
    ] = "",
) -> None:
    """On the desktop: print a secret code for one machine.

    The desktop then starts listening. If the server needs a token, give it in
    AGENT_NOTIFY_RELAY_TOKEN. The code holds it too.

    Example: agent-notify relay invite box | ssh box agent-notify relay join
    """
    from agent_notify.channels.relay import code
    from agent_notify.install import relay as flow

    token = os.environ.get("AGENT_NOTIFY_RELAY_TOKEN", "").strip()
    pairing, listening = flow.invite(_state(), name, server or code.PUBLIC_SERVER, token)
    print(code.write(pairing), flush=True)
    complain(listening)


@app.command(context_settings={"allow_extra_args": True})
def join(context: typer.Context) -> None:
    """On the other machine: start reporting to a desktop.

    The code from `relay invite` is read from AGENT_NOTIFY_RELAY, or else from stdin.

    Example: AGENT_NOTIFY_RELAY="$CODE" agent-notify relay join
    """
    from agent_notify.channels.relay import code
    from agent_notify.install import relay as flow

    if context.args:  # Typer's own error would repeat them.
        raise typer.BadParameter("Give the code on stdin. Others can read a command's arguments.")
    pairing = code.read(os.environ.get("AGENT_NOTIFY_RELAY") or _read_code(code.LONGEST + 1))
    outcome = flow.join(_state(), pairing)
    say(f"This machine now reports as {pairing.name}, through {pairing.server}.")
    if not (_state() / paths.MANIFEST).exists():
        say("To do: Run `agent-notify setup` here, to wire its agents.")
    if outcome.status != "submitted":
        raise UserError(f"Its first report did not go out. {outcome.explanation}")


@app.command("list")
def list_machines(as_json: JsonFlag = False) -> None:
    """List the paired machines, and when each was last heard.

    Example: agent-notify relay list --json
    """
    from agent_notify.channels.relay.checks import ago
    from agent_notify.store import pairings, relay_state

    current, heard = pairings.load(_state()), relay_state.load_heard(_state()).machines
    times = {each.name: heard.get(each.machine, [0.0])[0] for each in current.machines}
    if as_json:
        machines = [
            {"name": each.name, "server": each.server, "last_heard": times[each.name] or None}
            for each in current.machines
        ]
        desktop = current.desktop
        joined = desktop and {"name": desktop.name, "server": desktop.server}
        print_json({"machines": machines, "joined": joined})
        return
    if current.machines:
        rows = [(each.name, ago(times[each.name]), each.server) for each in current.machines]
        print_table(("Machine", "Last heard", "Server"), rows)
    if current.desktop:
        say(f"This machine reports as {current.desktop.name}, through {current.desktop.server}.")
    elif not current.machines:
        say("No machine is paired. `agent-notify relay invite --help` shows how.")


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="As `relay list` gives it.")]) -> None:
    """On the desktop: drop a machine's key, and take down its waits.

    Example: agent-notify relay revoke box
    """
    from agent_notify.install import relay as flow

    flow.revoke(_state(), name)
    say(f"{name} is no longer heard. It cannot tell, so run `agent-notify relay leave` there too.")


@app.command()
def leave() -> None:
    """On the other machine: stop reporting.

    Example: agent-notify relay leave
    """
    from agent_notify.install import relay as flow

    say("This machine no longer reports." if flow.leave(_state()) else "It reports to no desktop.")


@app.command()
def flush() -> None:
    """On the other machine: wait until all is sent.

    Make it a CI job's last step. It exits 1 if something could not be sent.

    Example: agent-notify relay flush
    """
    from agent_notify.cli.listing import open_history
    from agent_notify.store import pairings
    from agent_notify.store.unsent import unsent

    if not (desktop := pairings.load(_state()).desktop):
        raise UserError("This machine reports to no desktop. Run `agent-notify relay join` first.")
    history, deadline = open_history(), time.monotonic() + FLUSH_WITHIN
    while (left := unsent(history, desktop.machine)).is_pending and time.monotonic() < deadline:
        time.sleep(0.1)
    if left.is_pending or left.problem:
        raise UserError(f"Not all was sent. {left.problem or 'Run `agent-notify doctor`.'}")
    say("All is sent.")


def _state() -> Path:
    return Path(paths.state_dir())


def _read_code(most: int) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Paste the code", hide_input=True))
    return sys.stdin.buffer.read(most).decode(errors="replace")
