"""`log`."""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify.cli.output import JsonFlag, print_json, say
from agent_notify.cli.send import describe
from agent_notify.core import receipts
from agent_notify.text import dotted

if TYPE_CHECKING:
    from agent_notify.store.history import History

Entries = dict[str, dict[str, Any]]


def log(
    count: Annotated[int, typer.Option("-n", min=0, max=10**6, help="How many to show.")] = 20,
    follow: Annotated[bool, typer.Option("--follow", help="Go on printing new ones.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show recent notifications, and why each did or did not go out.

    Example: agent-notify log -n 5
    """
    from agent_notify.cli.listing import follow as follow_history
    from agent_notify.cli.listing import open_history

    history = open_history()
    known = _entries(history, max(count, 200) if follow else count)
    entries = list(known.values())[-count:] if count else []
    if as_json and not follow:
        print_json(entries)
        return
    if not entries and not follow:
        say("Nothing yet. If an agent has waited for you, `agent-notify doctor` finds the cause.")
    while True:
        for entry in entries:
            if as_json:
                print_json(entry)
            else:
                say(_describe(entry))
        if not follow:
            return
        time.sleep(0.5)
        history = follow_history(history) or history
        latest = _entries(history, 200)
        entries = [entry for token, entry in latest.items() if entry != known.get(token)]
        known = latest


def _entries(history: "History", count: int) -> Entries:
    from agent_notify.core import wording

    return {
        notice.token: {
            "at": notice.at,
            "agent": notice.agent,
            "session": notice.session,
            "kind": notice.kind,
            "title": wording.headline(notice),
            "project": notice.project,
            "branch": notice.branch,
            "name": wording.session_name(notice),
            **receipts.for_notice(notice, history.deliveries(notice.token)),
        }
        for notice in history.latest_notices(count)
    }


def _describe(entry: dict[str, Any]) -> str:
    # Release 0.1.0 stored any time that it was given.
    at = entry["at"] if 0 <= entry["at"] < 1e10 else 0
    when = time.strftime("%b %d %H:%M:%S", time.localtime(at))
    what = dotted(entry["title"], entry["name"])
    how = entry["explanation"] if entry["kind"] in ("problem", "answer") else describe(entry)
    return f"{when}  {what}\n" + "\n".join(f"    {line}" for line in how.splitlines())
