"""Linux has no one place to ask, so ask them all at once and take whatever answers."""

import asyncio
import os
import time
from collections.abc import Awaitable, Mapping
from typing import Any

from agent_notify.focus import xlib
from agent_notify.focus.programs import run
from agent_notify.model import Presence

_LOCKERS = ("swaylock", "hyprlock", "gtklock", "waylock", "i3lock", "slock")


def probe(env: Mapping[str, str]) -> Presence:
    sources: list[Awaitable[Presence]] = []
    if address := _bus_address(env):
        from agent_notify.focus.presence import bus

        sources.append(bus.probe(address))
    if "DISPLAY" in env or "WAYLAND_DISPLAY" in env:
        sources += [asyncio.to_thread(ask, env) for ask in (_x11, _gnome, _logind, _lockers)]
    answers = asyncio.run(_gather(sources)) if sources else []
    locked, idle, quiet = ([a[i] for a in answers if a[i] is not None] for i in range(3))
    return Presence(max(locked, default=None), next(iter(idle), None), max(quiet, default=None))


async def _gather(sources: list[Awaitable[Presence]]) -> list[tuple[Any, ...]]:
    answers = await asyncio.gather(*sources, return_exceptions=True)
    return [answer for answer in answers if isinstance(answer, Presence)]


def _bus_address(env: Mapping[str, str]) -> str:
    socket = os.path.join(env["XDG_RUNTIME_DIR"], "bus") if "XDG_RUNTIME_DIR" in env else ""
    default = f"unix:path={socket}" if os.path.exists(socket) else ""
    return env.get("DBUS_SESSION_BUS_ADDRESS", default)


def _x11(env: Mapping[str, str]) -> Presence:
    # XWayland sees only the input that goes to its own windows.
    idle = None if "WAYLAND_DISPLAY" in env else run(env, *xlib.COMMAND, "idle")
    return Presence(idle=int(idle) / 1000 if idle else None)


def _gnome(env: Mapping[str, str]) -> Presence:
    if "GNOME" not in env.get("XDG_CURRENT_DESKTOP", ""):
        return Presence()
    banners = run(env, "gsettings", "get", "org.gnome.desktop.notifications", "show-banners")
    return Presence(do_not_disturb={"false": True, "true": False}.get(banners or ""))


def _logind(env: Mapping[str, str]) -> Presence:
    """Its hints are "no" wherever nothing sets them, so only "yes" says anything."""
    if "XDG_SESSION_ID" not in env:
        return Presence()
    wanted = ("-p", "LockedHint", "-p", "IdleHint", "-p", "IdleSinceHint")
    answer = run(env, "loginctl", "show-session", env["XDG_SESSION_ID"], *wanted) or ""
    hints = dict(line.split("=", 1) for line in answer.splitlines())
    idle = (
        time.time() - int(hints["IdleSinceHint"]) / 1e6 if hints.get("IdleHint") == "yes" else None
    )
    return Presence(locked=hints.get("LockedHint") == "yes" or None, idle=idle)


def _lockers(env: Mapping[str, str]) -> Presence:
    """These run only while the screen is locked."""
    from agent_notify.focus import processes

    screen = "WAYLAND_DISPLAY" if "WAYLAND_DISPLAY" in env else "DISPLAY"
    # A locker that guards its memory hides its variables too.
    screens = [processes.variables(p).get(screen, env[screen]) for p in processes.named(*_LOCKERS)]
    return Presence(locked=env[screen] in screens or None)
