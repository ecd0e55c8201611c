"""Going to a relayed session, which takes a step on the desktop and one on its machine."""

import os
from collections.abc import Mapping
from pathlib import Path

from agent_notify import terminals
from agent_notify.channels import network
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session
from agent_notify.core.terminal import Terminal
from agent_notify.relay import pairings, server
from agent_notify.terminals import Arrival
from agent_notify.worker.sessions import plain_id


def go_to(
    state: Path, terminal: Terminal, activation: str = "", env: Mapping[str, str] | None = None
) -> Arrival:
    """`activation` is as for `terminals.go_to`. The worker gives its proxies in `env`."""
    far = terminal.far_end
    if not far:
        return terminals.go_to(terminal, activation)
    # The connection may have been made again since the wait came.
    near = terminal if terminals.is_open(terminal) else terminals.holder_of(far)
    arrival = terminals.go_to(near, activation)
    known = {each.machine: each for each in pairings.load(state).machines}
    env = network.for_a_command(state) if env is None else env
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


def way_there(state: Path, notice: Notice) -> str:
    """What to run after a click on a relayed wait has got nowhere."""
    if not pairings.load(state).host_of(notice.host):
        return f"Connect to {notice.host}, and run `agent-notify focus` there."
    plain = plain_id(Session(notice.agent, notice.session))
    return f"To attach over ssh, run `agent-notify focus {plain}` in a terminal."
