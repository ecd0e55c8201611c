"""`relay`: other machines report their waits to one desktop."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from agent_notify import paths
from agent_notify.cli import completion
from agent_notify.cli.output import JsonFlag, complain, print_json, print_table, say
from agent_notify.errors import UserError

FLUSH_WITHIN = 60.0

app = typer.Typer(no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="What its banners will call the machine.")]
Server = Annotated[
    str, typer.Option(metavar="URL", help="An ntfy server. By default it is ntfy.sh.")
]


@app.callback()
def relay() -> None:
    """Get the waits of SSH boxes, containers and CI jobs on this desktop.

    Example: agent-notify relay add box
    """


@app.command()
def add(
    host: Annotated[
        str,
        typer.Argument(
            help="What you give ssh, such as box or me@box.", autocompletion=completion.hosts
        ),
    ],
    name: Annotated[str, typer.Option(help="What its banners will call it.")] = "",
    server: Server = "",
    phone: Annotated[
        bool | None, typer.Option(help="Let it reach your phone while this desktop sleeps.")
    ] = None,
    answer: Annotated[
        bool | None, typer.Option(help="Let you answer its requests from here.")
    ] = None,
) -> None:
    """On the desktop: set up a machine over ssh.

    It installs this release there, wires its agents, pairs it, and sends a test. Run again, it
    upgrades. The machine needs Python 3.11 or uv, and a package index.

    Example: agent-notify relay add box --answer
    """
    from agent_notify.cli.relay import adding

    adding.run(_state(), host, name, server, _token(), phone, answer)


@app.command(hidden=True)
def serve() -> None:
    """What a desktop runs over ssh: one query on stdin.

    Example: echo '{"version": 1, "name": "status"}' | agent-notify relay serve
    """
    from agent_notify.cli.relay import serving

    serving.reply()


@app.command()
def invite(
    name: Name,
    server: Server = "",
) -> None:
    """On the desktop: print a secret code for one machine.

    The desktop then starts listening. If the server needs a token, give it in
    AGENT_NOTIFY_RELAY_TOKEN. The code holds it too, and later invitations reuse it.

    Example: agent-notify relay invite box | ssh box agent-notify relay join
    """
    from agent_notify.channels.ntfy.client import PUBLIC_SERVER
    from agent_notify.relay import code
    from agent_notify.relay import setup as flow

    pairing, notes = flow.invite(_state(), name, server or PUBLIC_SERVER, _token())
    print(code.write(pairing), flush=True)
    for note in notes:
        complain(note)


@app.command(context_settings={"allow_extra_args": True})
def join(context: typer.Context) -> None:
    """On the other machine: start reporting to a desktop.

    The code from `relay invite` is read from AGENT_NOTIFY_RELAY, or else from stdin.

    Example: AGENT_NOTIFY_RELAY="$CODE" agent-notify relay join
    """
    from agent_notify.relay import code
    from agent_notify.relay import setup as flow

    if context.args:  # Typer's own error would repeat them.
        raise typer.BadParameter("Give the code on stdin. Others can read a command's arguments.")
    pairing = code.read(os.environ.get("AGENT_NOTIFY_RELAY") or _read_code(code.LONGEST + 1))
    outcome, notes = flow.join(_state(), pairing)
    for note in notes:
        say(note)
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
    from agent_notify.relay import memory, pairings
    from agent_notify.relay.checks import ago

    current = pairings.load(_state())
    heard = memory.load_heard(_state()).machines
    times = {each.name: heard.get(each.machine, [0.0])[0] for each in current.machines}
    if as_json:
        machines = [
            {"name": each.name, "server": each.server, "last_heard": times[each.name] or None}
            | {"host": current.hosts.get(each.machine)}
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
        say("No machine is paired. `agent-notify relay add HOST` pairs one.")


@app.command()
def revoke(
    name: Annotated[
        str, typer.Argument(help="As `relay list` gives it.", autocompletion=completion.machines)
    ],
) -> None:
    """On the desktop: drop a machine's key, and take down its waits.

    Example: agent-notify relay revoke box
    """
    from agent_notify.cli.relay import machines
    from agent_notify.relay import pairings
    from agent_notify.relay import setup as flow

    hosts = pairings.load(_state()).hosts
    pairing = flow.revoke(_state(), name)
    for line in machines.say_farewell(_state(), [pairing], hosts):
        say(line)
    if pairing.token:
        say(
            f"Its token for {pairing.server} stays valid, and can make more. To shut it out, "
            "remove that token's user from the server, and pair again the machines that share it."
        )


@app.command()
def leave() -> None:
    """On the other machine: stop reporting.

    Example: agent-notify relay leave
    """
    from agent_notify.relay import setup as flow

    say("This machine no longer reports." if flow.leave(_state()) else "It reports to no desktop.")


@app.command()
def flush() -> None:
    """On the other machine: wait until all is sent.

    Make it a CI job's last step. It exits 1 if something could not be sent.

    Example: agent-notify relay flush
    """
    from agent_notify.cli.listing import open_history
    from agent_notify.relay import pairings
    from agent_notify.relay.memory import unsent

    if not (desktop := pairings.load(_state()).desktop):
        raise UserError("This machine reports to no desktop. Run `agent-notify relay join` first.")
    history = open_history()
    deadline = time.monotonic() + FLUSH_WITHIN
    while (left := unsent(history, desktop.machine)).is_pending and time.monotonic() < deadline:
        time.sleep(0.1)
    if left.is_pending or left.problem:
        raise UserError(f"Not all was sent. {left.problem or 'Run `agent-notify doctor`.'}")
    say("All is sent.")


def _token() -> str:
    return os.environ.get("AGENT_NOTIFY_RELAY_TOKEN", "").strip()


def _state() -> Path:
    return Path(paths.state_dir())


def _read_code(most: int) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Paste the code", hide_input=True))
    return sys.stdin.buffer.read(most).decode(errors="replace")
