"""What only some kinds of pane can do: show their text, answer to names, and carry a sign."""

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import bounded
from agent_notify.terminals import multiplexers, ttys
from agent_notify.terminals.multiplexers import tmux
from agent_notify.terminals.tabs import kitty, wezterm


@bounded(1.5, str)
def screen(terminal: Terminal) -> str:
    """The text in the pane. zellij and GNU screen would write it to a file, so they give none."""
    if _is_in_tmux(terminal):
        return tmux.screen(terminal)
    host = ttys.host_name(terminal) if _is_local_and_open(terminal) else ""
    return next(
        (each.screen(terminal) for each in (kitty, wezterm) if each.applies(terminal, host)), ""
    )


@bounded(1.5, list[str])
def names(terminal: Terminal) -> list[str]:
    if _is_in_tmux(terminal):
        return tmux.names(terminal)
    return [terminal.tty.removeprefix("/dev/")] if _is_local_and_open(terminal) else []


@bounded(1.5, list[str])
def attach_command(terminal: Terminal, always: bool = False) -> list[str]:
    return tmux.attach_command(terminal, always) if _is_in_tmux(terminal) else []


@bounded(3.0, lambda: None)
def show_sign(terminal: Terminal, sign: str, by_urgency: list[str]) -> None:
    """A pane that has closed may have left its sign on the window."""
    if _is_in_tmux(terminal) or not (sign or terminal.far_end or ttys.is_open(terminal)):
        tmux.show_sign(terminal, sign, by_urgency)


def _is_local_and_open(terminal: Terminal) -> bool:
    return not terminal.far_end and ttys.is_open(terminal)


def _is_in_tmux(terminal: Terminal) -> bool:
    return _is_local_and_open(terminal) and multiplexers.around(terminal) is tmux
