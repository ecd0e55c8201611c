"""`doctor --try`: proves with the user's own eyes what no program can see from inside."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from agent_notify.core.checks import Check
from agent_notify.spool import client
from agent_notify.store.history import History

SUBJECT = "trial"
FIRST_AFTER = 4
CLICK_WITHIN = 30
SHOWN_FOR = 4
REPORT_IT = "Please report this, with the output of `agent-notify doctor --try --report`."

Json = dict[str, Any]


def run(state: Path) -> Iterator[Check]:
    """Both banners take the way that every alert takes, through the worker."""
    _tell(f"Switch to another window now. In {FIRST_AFTER} seconds a banner comes: click it.")
    time.sleep(FIRST_AFTER)
    receipt = _post(state, "Click this banner", "It should take you back to your terminal.")
    if receipt["status"] not in ("submitted", "unknown") or "terminal_bell" in receipt["reason"]:
        detail = f"It was not shown ({receipt['reason']})."
        yield Check(SUBJECT, "banner", "broken", detail, receipt["explanation"])
        return
    arrival = _await_click(state, receipt)
    _withdraw(state, receipt)
    is_seen = bool(arrival) or _confirm("Did a banner appear?")
    yield _result("banner", is_seen, "It was seen.", "The system took it, and it was not seen.")
    if not is_seen:
        return
    yield _click(receipt, arrival)
    _tell(f"Watch the next banner. It should go by itself after {SHOWN_FOR} seconds.")
    receipt = _post(state, "Watch this banner go", "So does an alert, once you have answered.")
    time.sleep(SHOWN_FOR)
    _withdraw(state, receipt)
    is_gone = _confirm("Is it gone, from the system's list of notifications too?")
    yield _result("withdrawal", is_gone, "The banner went.", "The banner stayed.")


def _click(receipt: Json, arrival: str) -> Check:
    if arrival:
        is_in_front = _confirm("Did the click bring this terminal to the front?")
        heard = f"The click was heard. {arrival}"
        return _result("click", is_in_front, heard, f"{heard} The terminal did not come forward.")
    if receipt["navigation"] != "available":
        detail = "A click cannot lead to this terminal from here."
        return Check(SUBJECT, "click", "note", detail, "Use `agent-notify focus` instead.")
    if not _confirm("Did you click it?"):
        return Check(SUBJECT, "click", "note", "It was not tried.")
    return Check(SUBJECT, "click", "broken", "The click was not heard.", REPORT_IT)


def _post(state: Path, title: str, body: str) -> Json:
    fields = {"title": title, "body": body, "category": "attention", "navigation": "best_effort"}
    own = {"request_id": os.urandom(8).hex(), "is_a_trial": True}
    return client.ask(str(state), "send", None, fields | own)


def _withdraw(state: Path, receipt: Json) -> None:
    client.ask(str(state), "withdraw", None, {"request_id": receipt["request_id"]})


def _await_click(state: Path, receipt: Json) -> str:
    """What the click did, or "" if none came."""
    _tell(f"Waiting up to {CLICK_WITHIN} seconds for the click. Ctrl-C goes on without it.")
    history = History(state)
    deadline = time.monotonic() + CLICK_WITHIN
    try:
        while time.monotonic() < deadline:
            for notice in history.notices_named("", receipt["request_id"], time.time()):
                if notice.arrival:
                    return notice.arrival
            time.sleep(0.1)
    except KeyboardInterrupt:
        _tell("")
    return ""


def _result(name: str, has_worked: bool, if_so: str, if_not: str) -> Check:
    if has_worked:
        return Check(SUBJECT, name, "ok", if_so)
    return Check(SUBJECT, name, "broken", if_not, REPORT_IT)


def _tell(text: str) -> None:
    """The dialogue is on stderr, so that the result can be piped."""
    typer.echo(text, err=True)


def _confirm(question: str) -> bool:
    return typer.confirm(question, default=True, err=True)
