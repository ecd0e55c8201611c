"""KDE on Wayland, through scripts that KWin runs. On X11 it needs nothing of its own."""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from agent_notify.core.terminal import Terminal
from agent_notify.system import bus, probes
from agent_notify.terminals.parts import Window

KWIN = "org.kde.KWin"
# Plasma 5 calls a window a client.
_PRELUDE = """
const isOld = !workspace.windowList;
const windows = (isOld ? workspace.clientList() : workspace.windowList()).filter(
    (each) => each.normalWindow
);
"""
_LIST = "windows.map((each) => [String(each.internalId), each.pid, each.active, each.caption])"
_ACTIVATE = """windows.filter((each) => String(each.internalId) === data).map((each) => {
    workspace[isOld ? "activeClient" : "activeWindow"] = each;
    return each.active;
})"""


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not {"KDE_SESSION_VERSION", "WAYLAND_DISPLAY"} <= terminal.env.keys():
        return []
    key = (KWIN, terminal.env.get("DBUS_SESSION_BUS_ADDRESS"))
    listing = probes.once(key, partial(_evaluate, terminal.env, _LIST))
    return [
        Window(window, pid, is_active, partial(_activate, terminal, window), title=title)
        for window, pid, is_active, title in listing or ()
        if pid in pids
    ]


def _activate(terminal: Terminal, window: str) -> bool:
    return bool(_evaluate(terminal.env, _ACTIVATE, data=window) == [True])


def _evaluate(env: dict[str, str], expression: str, data: str = "") -> Any:
    """Its value in KWin, or None. A script has no result, so it calls us back with one."""
    load = bus.Method(KWIN, "/Scripting", "org.kde.kwin.Scripting", "loadScript", "ss")
    try:
        with (
            bus.expecting_a_call(env) as (reply, answer),
            tempfile.NamedTemporaryFile("w", suffix=".js", dir=env.get("XDG_RUNTIME_DIR")) as file,
        ):
            address = ", ".join(map(json.dumps, reply[:4]))
            print(f"const data = {json.dumps(data)};{_PRELUDE}", file=file)
            print(f"callDBus({address}, JSON.stringify({expression}));", file=file, flush=True)
            name = Path(file.name).stem
            if bus.call(env, load, file.name, name) is None:
                return None
            try:
                # KWin may give a new script the number of another, so none is run by its number.
                bus.call(env, load._replace(member="start", signature=""))
                return json.loads(answer.result(probes.time_left(bus.PATIENCE)))
            finally:
                bus.send(env, load._replace(member="unloadScript", signature="s"), name)
    except OSError:
        return None
