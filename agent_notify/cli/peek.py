"""`peek`."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from agent_notify import agents
from agent_notify.answering.rules import in_full
from agent_notify.cli import actions, completion, listing
from agent_notify.cli.output import SESSION, JsonFlag, print_json, say
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.peek import reading
from agent_notify.peek.reading import Peek
from agent_notify.store import manifest
from agent_notify.store.history import History


def peek(
    session: Annotated[
        str | None, typer.Argument(help=SESSION, autocompletion=completion.sessions)
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what a session waits for, without going there.

    That is its open request, or else the agent's last message, or else the end of its pane.
    Without SESSION, it is the next wait.

    Example: agent-notify peek shop
    """
    history = listing.open_history()
    chosen = (
        listing.choose(history, session, or_ended=True) if session else listing.next_wait(history)
    )
    found, _ = read(history, chosen)
    if as_json:
        whose = {"agent": chosen.agent, "session": chosen.id, "kind": chosen.state}
        print_json(whose | found._asdict())
    else:
        say(f"{listing.title(chosen)}: {chosen.state}\n\n{found.text}")


def read(history: History, session: Session) -> tuple[Peek, dict[str, Any] | None]:
    """What it waits for, and that very request if it can be answered. Raises UserError for none."""
    if session.host:
        from agent_notify.cli.relay import machines

        return machines.peek(history.state, session)
    may_answer = "answer" in manifest.grant_of(history.state, session.agent, session.installed)
    if may_answer and session.open_requests and agents.named(session.agent).offers:
        with suppress(UserError):
            request = actions.open_requests(history, session)[0]
            if request["text"]:
                return Peek(request["text"], "request"), request
    found = reading.from_the_agent(session, in_full) or reading.from_the_pane(
        history.terminal(session.key)
    )
    if not found:
        raise UserError("It has no record that can be read, nor a pane of tmux, kitty or WezTerm.")
    return found, None
