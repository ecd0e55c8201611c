"""What `doctor` says of the notification daemon that is running, and of its desktop."""

from collections.abc import Iterator

from agent_notify.channels.desktop.linux import entry, hints
from agent_notify.channels.desktop.linux.banner import GO_THERE
from agent_notify.channels.desktop.linux.daemon import Daemon
from agent_notify.core.checks import Check
from agent_notify.spool import origin

_CLICKS = {
    hints.DUNST: (
        "With dunst's stock settings, a middle click goes to the terminal and a left one closes.",
        "For the left one, set `mouse_left_click = do_action, close_current` in dunstrc.",
    ),
    hints.XFCE: (
        f'The button "{GO_THERE}" goes there. A click elsewhere only closes the banner.',
        "",
    ),
}
_WITHOUT_THE_ENTRY = {
    hints.GNOME: "a click cannot raise the terminal",
    hints.PLASMA: "a finish is not kept in the history",
}
_ON_GNOME = (
    Check(
        "desktop",
        "quiet",
        "note",
        "GNOME does not say which window is in front, so you are notified even at the session.",
        "Work in tmux with `set -s focus-events on`, or in kitty with remote control.",
        is_a_tip=True,
    ),
    Check(
        "desktop",
        "click",
        "note",
        "On GNOME a click reaches GNOME Terminal's tab, and the latest window of Ptyxis or Console."
        " Other terminals are not raised, and `focus` raises none.",
        is_a_tip=True,
    ),
)


def of(daemon: Daemon) -> Iterator[Check]:
    product = f"{daemon.product} {daemon.version}"
    if daemon.takes_clicks:
        yield Check("desktop", "daemon", "ok", product)
    else:
        detail = f"{product} does not report clicks."
        yield Check("desktop", "daemon", "note", detail, "Use `agent-notify focus` instead.")
    if daemon.product in _CLICKS:
        yield Check("desktop", "click", "note", *_CLICKS[daemon.product], is_a_tip=True)
    if loss := _WITHOUT_THE_ENTRY.get(daemon.product):
        yield _entry(loss)
    if daemon.product == hints.GNOME and "WAYLAND_DISPLAY" in origin.variables():
        yield from _ON_GNOME


def _entry(loss: str) -> Check:
    if entry.path().exists():
        return Check("desktop", "entry", "ok", str(entry.path()))
    detail = f"{entry.path()} is missing, so {loss}."
    return Check("desktop", "entry", "broken", detail, "Run `agent-notify setup`.")
