"""Finds the local `ssh` that a relayed session is seen through."""

import sys
import time
from functools import lru_cache
from typing import Any, NamedTuple

from psutil import Process

from agent_notify.core.terminal import FarEnd
from agent_notify.system import processes

LISTED_FOR = 1.0  # Many waits may come at once, and listing the processes is slow.
_FLAGS_WITH_A_VALUE = "BbcDEeFIiJLlmOoPpQRSWw"


class _Client(NamedTuple):
    process: Process
    host: str
    mark: str
    # The local port and the remote address of its own connection. A shared one has none.
    ports: set[str]
    addresses: set[str]


def holder(far_end: FarEnd) -> tuple[Process | None, bool]:
    """The client, and whether it is certain and not just the only one to that machine."""
    clients = _clients(time.monotonic() // LISTED_FOR)
    _, port, *server = [*far_end["connection"].split(), "", ""]
    address = " ".join(server[:2])
    marked = [each for each in clients if far_end["mark"] and each.mark == far_end["mark"]]
    if len(marked) == 1:
        return marked[0].process, True
    # Sessions that share one connection all have its port.
    shared = {each.host for each in clients if not each.ports}
    on_port = [each for each in clients if port in each.ports and each.host not in shared]
    if len(on_port) == 1:
        return on_port[0].process, address in on_port[0].addresses
    hosts = {each.host for each in clients if address in each.addresses}
    near = [each for each in clients if each.host in hosts or _is_named(each.host, far_end["name"])]
    return near[0].process if len(near) == 1 else None, False


def _is_named(host: str, name: str) -> bool:
    return name.casefold() in (host.casefold(), host.casefold().partition(".")[0])


@lru_cache(1)
def _clients(when: float) -> list[_Client]:
    found = []
    for process in processes.named("ssh"):
        if processes.name(process).removesuffix(".exe") != "ssh":
            continue
        # A client with -W only carries another's connection to a jump host.
        arguments = processes.arguments(process)
        if "-W" in arguments or not (processes.tty(process) or sys.platform == "win32"):
            continue
        every_socket: list[Any] = processes.ask(process.net_connections, [])
        sockets = [each for each in every_socket if each.raddr]
        ports = {str(each.laddr.port) for each in sockets}
        addresses = {" ".join(map(str, each.raddr)) for each in sockets}
        mark = processes.variables(process).get("LC_AGENT_NOTIFY", "")
        found.append(_Client(process, _host_in(arguments), mark, ports, addresses))
    return found


def _host_in(arguments: list[str]) -> str:
    is_a_value = False
    for word in arguments:
        if not is_a_value and not word.startswith("-"):
            return word.rpartition("@")[2]
        flags = "" if is_a_value else word[1:]
        first = next((at for at, flag in enumerate(flags) if flag in _FLAGS_WITH_A_VALUE), None)
        is_a_value = first == len(flags) - 1
    return ""
