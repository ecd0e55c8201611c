"""Linux has no one place to ask, so ask them all at once and take whatever answers."""

import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from functools import partial

from agent_notify.core.presence import Presence
from agent_notify.spool import origin
from agent_notify.system import threads, xlib
from agent_notify.system.presence import bus
from agent_notify.system.probes import output_of

_PATIENCE = 2.0
_LOCKERS = ("swaylock", "hyprlock", "gtklock", "waylock", "i3lock", "slock")


def probe(env: Mapping[str, str], asks_do_not_disturb: bool) -> Presence:
    sources: list[Future[Presence]] = []
    if address := origin.bus_address(dict(env)):
        sources.append(bus.start_probe(address, asks_do_not_disturb))
    if "DISPLAY" in env or "WAYLAND_DISPLAY" in env:
        questions = [_x11, _logind, _lockers] + ([_gnome] if asks_do_not_disturb else [])
        sources += [threads.start(partial(question, env)) for question in questions]
    answered = wait(sources, timeout=_PATIENCE).done
    answers = [each.result() for each in sources if each in answered and not each.exception()]
    locked = [each.locked for each in answers if each.locked is not None]
    idle = [each.idle for each in answers if each.idle is not None]
    quiet = [each.do_not_disturb for each in answers if each.do_not_disturb is not None]
    return Presence(max(locked, default=None), next(iter(idle), None), max(quiet, default=None))


def _x11(env: Mapping[str, str]) -> Presence:
    # XWayland sees only the input that goes to its own windows.
    idle = None if "WAYLAND_DISPLAY" in env else output_of(env, *xlib.COMMAND, "idle")
    return Presence(idle=int(idle) / 1000 if idle else None)


def _gnome(env: Mapping[str, str]) -> Presence:
    if "GNOME" not in env.get("XDG_CURRENT_DESKTOP", ""):
        return Presence()
    banners = output_of(env, "gsettings", "get", "org.gnome.desktop.notifications", "show-banners")
    return Presence(do_not_disturb={"false": True, "true": False}.get(banners or ""))


def _logind(env: Mapping[str, str]) -> Presence:
    """Its hints are "no" wherever nothing sets them, so only "yes" says anything."""
    if "XDG_SESSION_ID" not in env:
        return Presence()
    wanted = ("-p", "LockedHint", "-p", "IdleHint", "-p", "IdleSinceHint")
    answer = output_of(env, "loginctl", "show-session", env["XDG_SESSION_ID"], *wanted) or ""
    hints = dict(line.split("=", 1) for line in answer.splitlines())
    idle = (
        time.time() - int(hints["IdleSinceHint"]) / 1e6 if hints.get("IdleHint") == "yes" else None
    )
    return Presence(locked=hints.get("LockedHint") == "yes" or None, idle=idle)


def _lockers(env: Mapping[str, str]) -> Presence:
    """These run only while the screen is locked."""
    from agent_notify.system import processes

    screen = "WAYLAND_DISPLAY" if "WAYLAND_DISPLAY" in env else "DISPLAY"
    # A locker that guards its memory hides its variables too.
    screens = [processes.variables(p).get(screen, env[screen]) for p in processes.named(*_LOCKERS)]
    return Presence(locked=env[screen] in screens or None)
