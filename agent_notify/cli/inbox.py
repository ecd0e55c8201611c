"""`inbox`: messages between sessions."""

import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify import agents, paths
from agent_notify.cli import completion
from agent_notify.cli.output import SESSION, JsonFlag, complain, print_json, print_table, say

if TYPE_CHECKING:
    from agent_notify.inbox.store import Inbox

app = typer.Typer(no_args_is_help=True)
Session = Annotated[str, typer.Argument(help=SESSION, autocompletion=completion.sessions)]


@app.callback()
def inbox() -> None:
    """Pass messages between sessions. Each is kept until it is acknowledged.

    Agents get the same as MCP tools from `agent-notify setup --inbox`.

    Example: agent-notify inbox send shop "The schema has changed; rebase first."
    """


@app.command("agents")
def list_agents(as_json: JsonFlag = False) -> None:
    """List the sessions that can be sent a message.

    Example: agent-notify inbox agents --json
    """
    from agent_notify.inbox import directory

    with _open() as inbox:
        rows = directory.listing(inbox, directory.everyone(inbox))
    if as_json:
        print_json(rows)
    elif rows:
        columns = ("state", "agent", "project", "pending", "session")
        shown = [row | {"agent": agents.label(row["agent"])} for row in rows]
        print_table([c.title() for c in columns], [[str(r[c]) for c in columns] for r in shown])
    else:
        say("No session is known yet. One appears with its first hook event or tool call.")


@app.command()
def send(
    session: Session,
    text: Annotated[str, typer.Argument(help="At most 64 KiB.")],
    request_id: Annotated[str, typer.Option(help="A retry with this id is stored once.")] = "",
    reply_to: Annotated[str, typer.Option(help="The id of the message that this answers.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Store a message for a session, and nudge it.

    Example: agent-notify inbox send shop "CI is green" --request-id build-512
    """
    from agent_notify.inbox import directory, exchange

    with _open() as inbox:
        known = directory.everyone(inbox)
        sent = exchange.send(
            inbox, known, "", session, text, request_id=request_id, reply_to=reply_to
        )
        key = inbox.get(sent["id"]).recipient
        recipient = next(each for each in known if each.key == key)
        if not directory.has_inbox(inbox, recipient.agent, recipient.installed):
            agent = agents.named(recipient.agent)
            until = "until you run `agent-notify setup --inbox`" if agent.has_inbox else "itself"
            complain(f"{agent.label} cannot read it {until}.")
    if sent["recipient_state"] == "offline":
        complain(exchange.OFFLINE)
    if as_json:
        print_json(sent)
    else:
        say(f"{sent['id']} {sent['state']}, for {sent['to']} ({sent['recipient_state']}).")


@app.command()
def read(
    session: Session,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait if there is none.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Print a session's unacknowledged messages, and mark them as read.

    Example: agent-notify inbox read aider --wait 60 --json
    """
    from agent_notify.inbox import directory, exchange

    with _open() as inbox:
        key = directory.find(directory.everyone(inbox), session).key
        exchange.wait(inbox, key, wait, time.sleep)
        messages = [exchange.contents(message) for message in inbox.read(key)]
    if as_json:
        print_json(messages)
    else:
        say("\n\n".join(map(_describe, messages)) or "No messages pending.")


@app.command()
def ack(
    ids: Annotated[list[str], typer.Argument(metavar="ID...")], as_json: JsonFlag = False
) -> None:
    """Acknowledge messages, so that they are not offered again.

    Example: agent-notify inbox ack 5f0c1a9e3b7d2c48
    """
    with _open() as inbox:
        inbox.acknowledge(ids)
    if as_json:
        print_json({"acknowledged": ids})
    else:
        say(f"Acknowledged {', '.join(ids)}.")


@app.command()
def show(id: Annotated[str, typer.Argument(metavar="ID")], as_json: JsonFlag = False) -> None:
    """Print a message and its state, without changing it.

    The state is stored, read or acknowledged.

    Example: agent-notify inbox show 5f0c1a9e3b7d2c48
    """
    from agent_notify.inbox import exchange

    with _open() as inbox:
        message = inbox.get(id)
    shown = exchange.contents(message) | exchange.progress(message) | {"reply_to": message.reply_to}
    if as_json:
        print_json(shown | {"read_at": message.read_at, "acknowledged_at": message.acknowledged_at})
    else:
        say(f"{_describe(shown)}\nTo {shown['to']}: {message.state}.")


def _open() -> "closing[Inbox]":
    from agent_notify.inbox.store import Inbox

    return closing(Inbox(Path(paths.state_dir())))


def _describe(message: dict[str, Any]) -> str:
    """The text is indented, so that it cannot pass for the heading of another message."""
    sent_at = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(message["sent_at"]))
    text = "\n".join(f"  {line}" for line in message["text"].splitlines())
    return f"{message['id']}  from {message['from']}  {sent_at}\n{text}"
