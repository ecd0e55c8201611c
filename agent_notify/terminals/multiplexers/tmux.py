"""tmux, with its default settings."""

from typing import NamedTuple

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.system.probes import output_of
from agent_notify.terminals import ttys
from agent_notify.terminals.multiplexers.client import Client

NAME = "tmux"


class _Row(NamedTuple):
    """The fields are tmux's format variables. Only the last can hold a space."""

    client_activity: str
    client_pid: str
    client_control_mode: str
    session_id: str
    pane_id: str
    client_termtype: str


_FORMAT = " ".join(f"#{{{field}}}" for field in _Row._fields) + "."


def clients(terminal: Terminal) -> list[Client] | None:
    pane = _variables(terminal).get("TMUX_PANE", "")
    where = ("display-message", "-p", "-t", pane, "#{pane_tty} #{session_id}")
    first, *lines = (_tmux(terminal, *where, ";", "list-clients", "-F", _FORMAT) or "").split("\n")
    tty, _, session = first.partition(" ")
    if tty != terminal.tty:
        return None
    rows = [_Row(*line.removesuffix(".").split(" ", 5)) for line in lines]
    # A control client's tty carries a protocol, not a screen.
    rows = sorted((row for row in rows if row.client_control_mode != "1"), reverse=True)
    # Someone who has switched to another session is still there to be told.
    rows = [row for row in rows if row.session_id == session] or rows
    return [
        Client(_described(ttys.terminal_of(process), row), row.pane_id == pane)
        for row in rows
        for process in processes.existing([int(row.client_pid)])
    ]


def select(terminal: Terminal, client: Terminal | None) -> bool:
    pane = _variables(terminal).get("TMUX_PANE", "")
    if client:
        return _tmux(terminal, "switch-client", "-c", client.tty, "-t", pane) is not None
    if clients(terminal) is None:
        return False
    return _tmux(terminal, "select-window", "-t", pane, ";", "select-pane", "-t", pane) is not None


def _described(client: Terminal, row: _Row) -> Terminal:
    """tmux has asked the terminal for its name, which SSH would not have passed on."""
    if row.client_termtype:
        client.env["TERM_PROGRAM"] = row.client_termtype
    return client


def _variables(terminal: Terminal) -> dict[str, str]:
    """As tmux gave them to the pane. A nested client blanks its own, and some agents strip them."""
    return terminal.env | processes.variables(ttys.living(terminal)[-1])


def _tmux(terminal: Terminal, *arguments: str) -> str | None:
    env = _variables(terminal)
    if not {"TMUX", "TMUX_PANE"} <= env.keys():
        return None
    return output_of(env, "tmux", "-S", env["TMUX"].rsplit(",", 2)[0], *arguments)
