"""`doctor`'s checks for a person: what is wrong comes first, and what works takes a few lines."""

from collections.abc import Iterator

from agent_notify import agents
from agent_notify.cli.output import say, show
from agent_notify.core.checks import Check
from agent_notify.text import counted, listed

_MARKS = {
    "broken": ("BROKEN  ", "bold red"),
    "note": ("note    ", "bold yellow"),
    "tip": ("tip     ", "dim"),
    "ok": ("ok      ", "green"),
}
_INDENT = " " * 8
_LABELS = [agents.label(name) for name in agents.NAMES]


def print_checks(found: list[Check], everything: bool = False) -> None:
    absent = [check for check in found if (check.name, check.status) == ("found", "note")]
    found = [check for check in found if check not in absent]
    for level, mark in _MARKS.items():
        for check in (each for each in found if _level(each) == level):
            if everything or level in ("broken", "note") or _was_asked_for(check):
                # A check's name says what ought to be so, and would mislead beside a fault.
                is_named = level == "ok" or _was_asked_for(check)
                subject = f"{check.subject}, {check.name}" if is_named else check.subject
                show(f"{subject}: {check.detail}", *mark)
                if check.fix:
                    show(check.fix if check.is_a_tip else f"Fix: {check.fix}", _INDENT)
    for line in [] if everything else _what_works(found):
        show(line, *_MARKS["ok"])
    if absent and (everything or len(absent) == len(_LABELS)):
        show(f"Not installed: {', '.join(check.subject for check in absent)}.", _INDENT)
    say("")
    tips = sum(check.is_a_tip for check in found if not everything)
    more = f" `agent-notify doctor --all` has {counted(tips, 'tip')}." if tips else ""
    if broken := [check for check in found if check.status == "broken"]:
        subjects = listed(list(dict.fromkeys(check.subject for check in broken)))
        show(f"Broken: {subjects}. The cause and the fix are above.", style="bold")
    else:
        show(f"Nothing is broken.{more}", style="bold")


def _level(check: Check) -> str:
    return "tip" if check.is_a_tip else check.status


def _was_asked_for(check: Check) -> bool:
    return check.name == "test" or check.subject == "trial"


def _what_works(found: list[Check]) -> Iterator[str]:
    broken = {check.subject for check in found if check.status == "broken"}
    passed = [check for check in found if check.status == "ok" and check.subject not in broken]
    if wired := [check.subject for check in passed if check.name == "command"]:
        yield f"The hooks of {listed(wired)} are in place, and a test event came through."
    of_the_desktop = {check.name: check.detail for check in passed if check.subject == "desktop"}
    if "backend" in of_the_desktop:
        yield f"Banners go to {of_the_desktop.get('daemon') or of_the_desktop['backend']}."
    if others := [check.subject for check in passed if check.name in ("consent", "program")]:
        yield f"Alerts also go to {listed(others)}."
    if any(check.subject == "relay" for check in passed):
        yield "The relay's server answers."
