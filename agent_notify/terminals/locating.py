"""Works out which terminal an event came from."""

import os
import sys
from dataclasses import replace
from itertools import takewhile

from psutil import Process

from agent_notify import agents
from agent_notify.core.events import Origin
from agent_notify.core.terminal import FarEnd, Terminal
from agent_notify.spool.origin import DESKTOP_VARIABLES
from agent_notify.system import processes
from agent_notify.system.probes import bounded
from agent_notify.terminals import (
    editors,
    nesting,
    parts,
    shared_daemons,
    ssh_clients,
    ttys,
    window_systems,
)

# A process with none of these has neither a terminal nor a window.
_SIGNS = {"TERM", "TMUX", "SSH_TTY", "DISPLAY", "WAYLAND_DISPLAY", "__CFBundleIdentifier"}
_OTHER_HOSTS = ("tmux", "zellij", "screen", "herdr", "sshd", "mosh-server")
_SANDBOXES = ("bwrap", "firejail")
_MARKS = ("WINDOWID", "TMUX_PANE", "ZELLIJ_PANE_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE")


def locate(
    origin: Origin,
    cwd: str,
    previous: Terminal | None = None,
    at_prompt: bool = False,
    session: str = "",
    agent: str = "",
) -> Terminal:
    """`previous` is the last result for this session. `at_prompt` says that the user just typed."""
    terminal = _find(origin, cwd, previous or Terminal(), at_prompt, session)
    if not terminal.pids:
        # Its desktop can still say whether the screen is locked.
        desktop = {name: origin.env[name] for name in DESKTOP_VARIABLES if name in origin.env}
        return replace(terminal, env=desktop, link=_link(agent, session, origin, terminal))
    if terminal is not previous:
        terminal = replace(
            terminal,
            programs=parts.find_programs(origin.search_path),
            link=_link(agent, session, origin, terminal),
            typed_in=terminal.typed_in or _lone_window(terminal),
        )
    if at_prompt:
        return replace(terminal, typed_in=terminal.typed_in | _typed_in(terminal))
    return terminal


def holder_of(far_end: FarEnd, shown_until: float = 0.0) -> Terminal:
    """The terminal of a relayed session: the one here that holds its connection, if any does."""
    near, is_certain = _ssh_terminal(far_end) if far_end["connection"] else (Terminal(), False)
    if not near.pids:
        near.env = {name: os.environ[name] for name in DESKTOP_VARIABLES if name in os.environ}
    return replace(near, far_end=far_end, shown_until=shown_until if is_certain else 0)


@bounded(0, lambda: (Terminal(), False))
def _ssh_terminal(far_end: FarEnd) -> tuple[Terminal, bool]:
    client, is_certain = ssh_clients.holder(far_end)
    if not client:
        return Terminal(), False
    programs = parts.find_programs(processes.environment(client).get("PATH", ""))
    return replace(ttys.terminal_of(client), programs=programs), is_certain


def is_still_right(previous: Terminal, origin: Origin) -> bool:
    """Whether the event came from the very process that this terminal was found for."""
    return bool(previous.pids) and previous.pids[:1] == origin.ancestors[:1] and not previous.shared


@bounded(0, Terminal)
def _find(origin: Origin, cwd: str, previous: Terminal, at_prompt: bool, session: str) -> Terminal:
    if sys.platform != "win32" and not _SIGNS & origin.env.keys():
        return Terminal()
    if not at_prompt and is_still_right(previous, origin):
        return previous
    if daemon := shared_daemons.among(origin.ancestors):
        client = shared_daemons.terminal(daemon, cwd, previous, at_prompt, session)
        if client.pids or not _below_an_editor(origin):  # An editor can start a server too.
            return client
    if previous.tty and previous.pids[-1] in origin.ancestors and not ttys.is_open(previous):
        return previous
    terminal = _from_ancestors(origin)
    terminal.is_sandboxed = _is_in_a_sandbox_in_tmux(terminal)
    is_same = terminal.started[-1:] == previous.started[-1:]
    return replace(terminal, typed_in=previous.typed_in) if is_same else terminal


@bounded(1.0, dict[str, str])
def _typed_in(terminal: Terminal) -> dict[str, str]:
    return nesting.typed_in(terminal)


@bounded(1.0, dict[str, str])
def _lone_window(terminal: Terminal) -> dict[str, str]:
    return nesting.lone_window(terminal)


@bounded(0, str)
def _link(agent: str, session: str, origin: Origin, terminal: Terminal) -> str:
    panel = agents.named(agent).panel
    if terminal.tty or not panel:
        return ""
    env = next(filter(None, map(processes.environment, processes.existing(origin.ancestors))), {})
    editor = editors.around(terminal)
    return panel.link(session, env, editor.scheme if editor else "")


def _from_ancestors(origin: Origin) -> Terminal:
    """Hooks have no tty, and a headless agent is gone by now: take the nearest that has one."""
    ancestors = list(processes.existing(origin.ancestors))
    if sys.platform == "win32":  # One that has exited would break the chain of the others' parents.
        return ttys.with_processes(origin.env, "", ancestors)
    if below_an_editor := _below_an_editor(origin):
        return ttys.with_processes(origin.env, "", below_an_editor)
    if not ancestors or processes.ask(ancestors[-1].ppid, 0) == 1:
        # In a container, the agent or its shell can be process 1.
        ancestors += [init for init in processes.existing([1]) if processes.tty(init)]
    for process in ancestors:
        if _is_host(process):
            return Terminal()  # The terminal has closed, and what lies above only started it.
        if processes.tty(process):
            theirs = processes.variables(process)
            if any(theirs[m] != origin.env[m] for m in _MARKS if m in theirs and m in origin.env):
                return Terminal()
            return ttys.terminal_of(process, origin.env)
    return ttys.terminal_of(ancestors[0], origin.env) if ancestors else Terminal()


def _below_an_editor(origin: Origin) -> list[Process]:
    ancestors = takewhile(lambda each: not _is_host(each), processes.existing(origin.ancestors))
    return [] if sys.platform == "win32" else editors.with_pipes_to(list(ancestors))


def _is_host(process: Process) -> bool:
    """Whether it is a program that holds the far end of ttys."""
    return window_systems.is_emulator(process) or processes.name(process).startswith(_OTHER_HOSTS)


def _is_in_a_sandbox_in_tmux(terminal: Terminal) -> bool:
    if 1 not in terminal.pids or not {"TMUX", "TMUX_PANE"} <= terminal.env.keys():
        return False
    return bool(terminal.tty) or processes.name(Process(1)) in _SANDBOXES
