"""Whether the screen is locked, the user idle, or do-not-disturb on. Each system is a module."""

import sys
from collections.abc import Mapping
from importlib import import_module

from agent_notify.core.presence import Presence
from agent_notify.system.probes import bounded

_SYSTEMS = {"darwin": "macos", "win32": "win32"}


@bounded(1.0, Presence)
def probe(env: Mapping[str, str], asks_do_not_disturb: bool = True) -> Presence:
    """`env` is the origin's. What cannot be told in time is None."""
    system = _SYSTEMS.get(sys.platform, "linux")
    presence: Presence = import_module(f"{__name__}.{system}").probe(env, asks_do_not_disturb)
    return presence
