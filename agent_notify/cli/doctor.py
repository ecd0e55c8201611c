"""`doctor`."""

import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_notify import paths
from agent_notify.cli.output import JsonFlag, print_json, say

if TYPE_CHECKING:
    from agent_notify.core.checks import Check

_MARKS = {"broken": "BROKEN", "note": "note", "ok": "ok"}
_INDENT = " " * 8


def doctor(
    send: Annotated[
        bool, typer.Option("--send", help="Also send a test to each channel that is granted.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="Also detail what works.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check each link from agent to screen.

    Gives the fix for each broken one, and exits 1 if there is any.

    Example: agent-notify doctor --send
    """
    found = run_checks(send)
    is_ok = all(check.status != "broken" for check in found)
    if as_json:
        print_json({"ok": is_ok, "checks": [check._asdict() for check in found]})
    else:
        print_checks(found, everything)
    raise typer.Exit(0 if is_ok else 1)


def run_checks(send: bool) -> "list[Check]":
    from agent_notify.cli import checks

    return checks.run(Path(paths.state_dir()), Path(paths.settings_file()), send)


def print_checks(found: "list[Check]", everything: bool = False) -> None:
    """What is wrong comes first. What works takes a line for each subject, unless `everything`."""
    absent = [check for check in found if (check.name, check.status) == ("found", "note")]
    for status, mark in _MARKS.items():
        for check in found:
            is_detailed = everything or check.name == "test" or status != "ok"
            if check.status == status and is_detailed and check not in absent:
                _say_wrapped(f"{mark:<8}", f"{check.subject}, {check.name}: {check.detail}")
                if check.fix:
                    _say_wrapped(_INDENT, f"Fix: {check.fix}")
    if not everything:
        working = [check for check in found if check.status == "ok" and check.name != "test"]
        for subject in dict.fromkeys(check.subject for check in working):
            names = dict.fromkeys(check.name for check in working if check.subject == subject)
            _say_wrapped(f"{'ok':<8}", f"{subject}: {', '.join(names)}")
    if absent:
        _say_wrapped(_INDENT, f"Not installed: {', '.join(check.subject for check in absent)}.")
    broken = [f"{check.subject} ({check.name})" for check in found if check.status == "broken"]
    say("")
    _say_wrapped(
        "", f"Broken: {', '.join(dict.fromkeys(broken))}." if broken else "Nothing is broken."
    )


def _say_wrapped(start: str, text: str) -> None:
    """Lines break between words, and never in a pipe, whose reader wants one line for each fact."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    indent = " " * len(start)
    wrapper = textwrap.TextWrapper(
        width, start, indent, break_long_words=False, break_on_hyphens=False
    )
    say(wrapper.fill(text))
