"""`log`."""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify.cli.output import JsonFlag, is_still_read, print_json, say, show
from agent_notify.cli.send import with_its_cause
from agent_notify.core import receipts
from agent_notify.text import dotted

if TYPE_CHECKING:
    from agent_notify.store.history import History

WITHDRAWAL_FIELDS = ("channel", "status", "reason", "explanation")
INDENT = "    "
_STYLES = {"submitted": "green", "rejected": "red", "unknown": "yellow"}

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
                _show(entry)
        if not (follow and is_still_read(after=0.5)):
            return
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
            "withdrawals": [
                dict(zip(WITHDRAWAL_FIELDS, (channel, *outcome), strict=False))
                for channel, outcome in notice.withdrawals.items()
            ],
        }
        for notice in history.latest_notices(count)
    }


def _show(entry: dict[str, Any]) -> None:
    # Release 0.1.0 stored any time that it was given.
    at = entry["at"] if 0 <= entry["at"] < 1e10 else 0
    when = time.strftime("%b %d %H:%M:%S", time.localtime(at))
    show(dotted(entry["title"], entry["name"]), f"{when}  ", "dim")
    is_a_remark = entry["kind"] in ("problem", "answer")
    for each in [entry] if is_a_remark else entry["channels"]:
        how = each["explanation"] if is_a_remark else with_its_cause(each)
        show(how, INDENT, _STYLES.get(each["status"], ""))
    for line in _describe_withdrawals(entry["withdrawals"]):
        show(line, INDENT, "dim")


def _describe_withdrawals(withdrawals: list[dict[str, str]]) -> list[str]:
    done = [each["channel"] for each in withdrawals if each["status"] == "submitted"]
    failed = [each for each in withdrawals if each["status"] != "submitted"]
    lines = [f"not withdrawn from {each['channel']}: {each['explanation']}" for each in failed]
    return [f"withdrawn from {', '.join(done)}", *lines] if done else lines
