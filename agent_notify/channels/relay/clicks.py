"""Going to a session's terminal, which for a relayed one takes a step on each machine."""

import os
from collections.abc import Mapping
from pathlib import Path

from agent_notify import terminals
from agent_notify.channels.relay import server
from agent_notify.core.terminal import Terminal
from agent_notify.store import pairings
from agent_notify.terminals import Arrival


def go_to(state: Path, terminal: Terminal, env: Mapping[str, str], activation: str = "") -> Arrival:
    """`env` has the proxies. `activation` is as for `terminals.go_to`."""
    far = terminal.far_end
    if not far:
        return terminals.go_to(terminal, activation)
    # The connection may have been made again since the wait came.
    near = terminal if terminals.is_open(terminal) else terminals.holder_of(far)
    arrival = terminals.go_to(near, activation)
    known = {each.machine: each for each in pairings.load(state).machines}
    click = {"id": os.urandom(8).hex(), "go_to": far["wait"]}
    is_asked = (
        far["shown"] != "always"
        and far["where"] != ""
        and far["machine"] in known
        and server.publish(known[far["machine"]], "down", click, env) is server.RELAYED
    )
    if not near.pids:
        cause = "and no terminal here is known to be connected to it"
        return Arrival("none", f"It is on {terminals.where(terminal)}, {cause}.")
    if arrival.reached == "none" or far["shown"] == "always":
        return arrival
    if is_asked:
        return arrival._replace(message=f"{arrival.message} Asked {far['name']} to show the pane.")
    return Arrival("part", f"{arrival.message} There, it is in {terminals.where(terminal)}.")
