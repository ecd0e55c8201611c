"""sway, through `swaymsg`."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import output_of
from agent_notify.terminals.parts import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if "SWAYSOCK" not in terminal.env:
        return []
    tree = json.loads(output_of(terminal.env, "swaymsg", "-r", "-t", "get_tree") or "{}")
    return [
        Window(
            str(node["id"]),
            node["pid"],
            node["focused"],
            partial(_activate, terminal, node["id"]),
            title=node.get("name") or "",
        )
        for node in _nodes(tree)
        if node.get("pid") in pids
    ]


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in (*node.get("nodes", ()), *node.get("floating_nodes", ())):
        yield from _nodes(child)


def _activate(terminal: Terminal, container: int) -> bool:
    return output_of(terminal.env, "swaymsg", f"[con_id={container:d}] focus") is not None
