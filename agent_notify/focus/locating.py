"""Works out which terminal an event came from."""

import sys
from dataclasses import replace

from agent_notify.focus.programs import bounded
from agent_notify.focus.terminal import Terminal
from agent_notify.model import Origin

# A process with none of these has neither a terminal nor a window.
_SIGNS = {"TERM", "TMUX", "SSH_TTY", "DISPLAY", "WAYLAND_DISPLAY", "__CFBundleIdentifier"}
_MARKS = ("WINDOWID", "TMUX_PANE", "ZELLIJ_PANE_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE")


@bounded(1.0, Terminal)
def locate(
    origin: Origin, cwd: str, previous: Terminal | None = None, at_prompt: bool = False
) -> Terminal:
    """`previous` is the last result for this session. `at_prompt`: a prompt was just submitted."""
    if sys.platform != "win32" and not _SIGNS & origin.env.keys():
        return Terminal()
    from agent_notify.focus import daemons, layers, processes

    previous = previous or Terminal()
    if daemon := daemons.among(origin.ancestors):
        terminal = daemons.terminal(daemon, cwd, None if at_prompt else previous)
    elif previous.tty and previous.pids[-1] in origin.ancestors:
        terminal = previous
    else:
        terminal = _from_ancestors(origin)
    if at_prompt and processes.is_open(terminal):
        return replace(terminal, typed_in=terminal.typed_in | layers.typed_in(terminal))
    return terminal


def _from_ancestors(origin: Origin) -> Terminal:
    """Hooks have no tty, and a headless agent is gone by now: take the nearest that has one."""
    from agent_notify.focus import processes, windows

    ancestors = list(processes.existing(origin.ancestors))
    if not ancestors or processes.ask(ancestors[-1].ppid, 0) == 1:
        # In a container, the agent or its shell can be process 1.
        ancestors += [init for init in processes.existing([1]) if processes.tty(init)]
    for process in ancestors:
        # Either of these means that the terminal has closed, and what lies above only started it.
        if windows.is_emulator(process) and sys.platform != "win32":
            return Terminal()
        if processes.tty(process):
            theirs = processes.variables(process)
            if any(theirs[m] != origin.env[m] for m in _MARKS if m in theirs and m in origin.env):
                return Terminal()
            return processes.terminal_of(process, origin.env)
    return processes.terminal_of(ancestors[0], origin.env) if ancestors else Terminal()
