"""The other machine's end of `relay add`, and of `peek`, `answer` and `status --all` after it."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_notify import agents, paths
from agent_notify.cli import actions, listing, peek
from agent_notify.config import edit
from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.install import phone as phones
from agent_notify.install import setup
from agent_notify.relay import code, pairings
from agent_notify.relay import setup as pairing_flow
from agent_notify.relay.ssh.calls import MARK, VERSION
from agent_notify.store.history import History
from agent_notify.worker import sessions

Json = dict[str, Any]
_PHONE_SETTINGS = ("detail", "after", "kinds", "clear")


def reply() -> None:
    try:
        query = json.loads(sys.stdin.buffer.read(1024 * 1024))
        if query["version"] != VERSION:
            raise UserError("Its agent-notify is of another release. Run `relay add` again.")
        result = _REPLIES[query["name"]](query)
    except UserError as error:
        result = {"error": str(error)}
    except (ValueError, LookupError, TypeError):
        result = {"error": "It cannot read that query. Run `relay add` again, which upgrades it."}
    print(f"\n{MARK}{json.dumps(result)}")


def _state() -> Path:
    return Path(paths.state_dir())


def _set_up(query: Json) -> Json:
    """Its waits are relayed through the desktop channel, so that is granted whatever else is."""
    if given := query["phone"]:
        settings_file = Path(paths.default_settings_file())
        phones.save(settings_file, phone := phones.choose(settings_file, given["url"]))
        for name in _PHONE_SETTINGS:
            edit.set_value(settings_file, ("webhook", phone.name, name), json.dumps(given[name]))
    added = frozenset({"desktop", "webhook"} if given else {"desktop"})
    reports = setup.run(_state(), [], setup.Choice(added=added, answer=query["answer"]), False)
    setup.prove(_state(), reports)
    wired = [each for each in reports if each.agent in agents.NAMES]
    labels = ", ".join(agents.label(each.agent) for each in wired if not each.errors)
    lines = [f"Wired {labels}. Restart the sessions that are open there."] if labels else []
    for report in wired:
        lines += [
            f"{agents.label(report.agent)}: {line}" for line in (*report.errors, *report.todo)
        ]
    return {"lines": lines or ["No agent is installed there yet. Run this again once one is."]}


def _join(query: Json) -> Json:
    outcome, _ = pairing_flow.join(_state(), code.read(query["code"]))
    if outcome.status != "submitted":
        raise UserError(f"Its first report did not go out. {outcome.explanation}")
    return {}


def _probe(query: Json) -> Json:
    outcome = pairing_flow.send_a_test(_state(), query["id"])
    if outcome.status != "submitted":
        raise UserError(outcome.explanation)
    return {}


def _leave(query: Json) -> Json:
    desktop = pairings.load(_state()).desktop
    if desktop and desktop.machine == query["machine"]:
        pairing_flow.leave(_state())
        pairing_flow.note_farewell(_state())
    return {}


def _status(query: Json) -> Json:
    history = listing.open_history()
    return {"rows": listing.rows(history, sessions.live(history)[:200])}


def _peek(query: Json) -> Json:
    found, request = peek.read(*_session(query))
    return found._asdict() | {"request": request}


def _requests(query: Json) -> Json:
    return {"requests": actions.open_requests(*_session(query))}


def _answer(query: Json) -> Json:
    given = (query["request"], query["choice"], "the desktop, over ssh", query["reason"])
    return actions.answer(*_session(query), *given)


def _session(query: Json) -> tuple[History, Session]:
    history = listing.open_history()
    if not (session := history.session(query["session"])):
        raise UserError("That session is over.")
    return history, session


_REPLIES: dict[str, Callable[[Json], Json]] = {
    "setup": _set_up,
    "join": _join,
    "probe": _probe,
    "leave": _leave,
    "status": _status,
    "peek": _peek,
    "requests": _requests,
    "answer": _answer,
}
