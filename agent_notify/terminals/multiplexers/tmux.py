"""tmux, with its default settings."""

import os
import re
import sys
import time
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Client, output_of, program

NAME = "tmux"
WINDOW_OPTION = "@agent_notify"
PANE_OPTION = "@agent_notify_pane"
REPORT_WITHIN = 0.2
# These are GNOME's terminals. Each tells its present state when it is asked for focus reports.
_REPORT_FOCUS_AT_ONCE = ("gnome-terminal-", "ptyxis-agent", "kgx")


class _Row(NamedTuple):
    """A client. The fields here and below are tmux's formats. Only the last can hold a space."""

    client_activity: str
    client_pid: str
    client_tty: str
    client_control_mode: str
    client_flags: str
    focus_events: str
    session_id: str
    pane_id: str
    client_termtype: str


class _Pane(NamedTuple):
    pane_id: str
    pane_tty: str
    session_id: str
    window_index: str
    pane_index: str
    session_name: str


Line = TypeVar("Line", _Row, _Pane)


def clients(terminal: Terminal) -> list[Client] | None:
    panes, rows = _listing(terminal)
    if not panes:
        return None
    # A control client's tty carries a protocol, not a screen.
    rows = sorted((row for row in rows if row.client_control_mode != "1"), reverse=True)
    # Someone who has switched to another session is still there to be told.
    sessions = {pane.session_id for pane in panes}
    rows = [row for row in rows if row.session_id in sessions] or rows
    pane = panes[0].pane_id
    return [
        Client(partial(_terminal_of, row), row.pane_id == pane, partial(_has_focus, terminal, row))
        for row in rows
    ]


def where(terminal: Terminal) -> str:
    for pane in _listing(terminal)[0]:
        return f"{pane.session_name}:{pane.window_index}.{pane.pane_index} {pane.pane_id}"
    return ""


def select(terminal: Terminal, client: Terminal | None) -> bool:
    pane = _variables(terminal).get("TMUX_PANE", "")
    if client:
        return _tmux(terminal, "switch-client", "-c", _tty_of(client), "-t", pane) is not None
    if clients(terminal) is None:
        return False
    return _tmux(terminal, "select-window", "-t", pane, ";", "select-pane", "-t", pane) is not None


def screen(terminal: Terminal) -> str:
    for pane in _listing(terminal)[0]:
        return _tmux(terminal, "-u", "capture-pane", "-p", "-J", "-t", pane.pane_id) or ""
    return ""


def names(terminal: Terminal) -> list[str]:
    """What a person may call the pane: by its id, its place, its window or its session."""
    listing = _tmux(terminal, "-u", "list-panes", "-a", "-F", "#{pane_id} #{window_name}") or ""
    window_names = dict(line.partition(" ")[::2] for line in listing.split("\n"))
    found = []
    for pane in _listing(terminal)[0]:
        window = f"{pane.session_name}:{pane.window_index}"
        found += [pane.pane_id, f"{window}.{pane.pane_index}", window, pane.session_name]
        found.append(window_names.get(pane.pane_id, ""))
    return found


def attach_command(terminal: Terminal, always: bool) -> list[str]:
    """What shows the pane in the caller's own terminal: `always`, or if no client is attached."""
    panes, rows = _listing(terminal)
    if not panes or (any(row.client_control_mode != "1" for row in rows) and not always):
        return []
    socket = _variables(terminal)["TMUX"].rsplit(",", 2)[0]
    return [program(terminal, NAME), "-S", socket, "attach-session", "-t", panes[0].pane_id]


def show_sign(terminal: Terminal, sign: str, by_urgency: list[str]) -> None:
    """Give the pane its sign, and each window the most urgent of its panes'.

    The panes hold theirs in an option, since the others may be the business of another worker.
    """
    pane = _variables(terminal).get("TMUX_PANE", "")
    if re.fullmatch(r"%\d+", pane):
        _tmux(terminal, "-u", *_setting("-p", pane, PANE_OPTION, sign))
    fields = f"#{{window_id}},#{{{PANE_OPTION}}},#{{{WINDOW_OPTION}}}"
    listing = _tmux(terminal, "-u", "list-panes", "-a", "-F", fields) or ""
    rows = [line.split(",", 2) for line in listing.split("\n") if line.count(",") >= 2]
    for window, shown in {row[0]: row[2] for row in rows}.items():
        signs = {row[1] for row in rows if row[0] == window}
        wanted = next((each for each in by_urgency if each in signs), "")
        if wanted != shown:
            _tmux(terminal, "-u", *_setting("-w", window, WINDOW_OPTION, wanted))


def _setting(scope: str, target: str, option: str, value: str) -> list[str]:
    return ["set-option", scope, "-t", target, *([option, value] if value else ["-u", option])]


def _tty_of(client: Terminal) -> str:
    """tmux knows a client by the tty that it reads, which may be an inner one."""
    return next(map(processes.tty, ttys.living(client)[:1]), client.tty)


def _listing(terminal: Terminal) -> tuple[list[_Pane], list[_Row]]:
    """This pane, once for each session that has it, and every client.

    The command is the same for all panes of a server, so that one answer can serve them all.
    """
    commands = ("list-panes", "-a", "-F", _format(_Pane), ";", "list-clients", "-F", _format(_Row))
    output = _tmux(terminal, "-u", *commands) or ""
    lines = [line.removesuffix(".") for line in output.split("\n") if line]
    panes = [_parse(_Pane, line) for line in lines if line.startswith("%")]
    rows = [_parse(_Row, line) for line in lines if not line.startswith("%")]
    return [pane for pane in panes if _is_its_pane(terminal, pane)], rows


def _is_its_pane(terminal: Terminal, pane: _Pane) -> bool:
    """A sandbox can hide the tty, and then there is only the variable to go by."""
    if terminal.tty:
        return pane.pane_tty == terminal.tty
    return pane.pane_id == terminal.env.get("TMUX_PANE")


def _format(kind: type[Line]) -> str:
    """It ends in a dot, so that an empty last field is not stripped away."""
    names = (field.replace("focus_events", "focus-events") for field in kind._fields)
    return " ".join(f"#{{{name}}}" for name in names) + "."


def _parse(kind: type[Line], line: str) -> Line:
    return kind(*line.split(" ", len(kind._fields) - 1))


def _has_focus(terminal: Terminal, row: _Row) -> bool:
    """tmux calls a client focused until its terminal says otherwise, and not all of them do."""
    if row.focus_events != "1" or "focused" not in row.client_flags.split(","):
        return False
    client = _terminal_of(row)
    if not ttys.host_name(client).startswith(_REPORT_FOCUS_AT_ONCE):
        return False
    _ask_for_focus_reports(client.tty, client.started[0])
    flags = _tmux(terminal, "display-message", "-p", "-c", row.client_tty, "#{client_flags}") or ""
    return "focused" in flags.split(",")


@lru_cache(64)
def _ask_for_focus_reports(tty: str, since: float) -> None:
    """tmux asks only when a client attaches, which may have been before the option was set."""
    if sys.platform != "linux":
        return
    with open(os.open(tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK), "wb", 0) as device:
        device.write(b"\x1b[?1004h")
    time.sleep(REPORT_WITHIN)


def _terminal_of(row: _Row) -> Terminal:
    pid = int(row.client_pid)
    client = _client_terminal(pid, processes.start_time(pid))
    # From a sandbox, its id is nobody's or another's.
    if not processes.is_on_tty(pid, row.client_tty):
        client = Terminal(tty=row.client_tty)
    # tmux has asked the terminal its name, which SSH does not pass on.
    named = {"TERM_PROGRAM": row.client_termtype} if row.client_termtype else {}
    return replace(client, env=client.env | named)


@lru_cache(64)
def _client_terminal(pid: int, started: float) -> Terminal:
    return next(map(ttys.terminal_of, processes.existing([pid])), Terminal())


def _variables(terminal: Terminal) -> dict[str, str]:
    """As tmux gave them to the pane. A nested client blanks its own, and some agents strip them."""
    return terminal.env | ttys.first_variables(terminal)


def _tmux(terminal: Terminal, *arguments: str) -> str | None:
    env = _variables(terminal)
    if not {"TMUX", "TMUX_PANE"} <= env.keys():
        return None
    return output_of(
        replace(terminal, env=env), "tmux", "-S", env["TMUX"].rsplit(",", 2)[0], *arguments
    )
