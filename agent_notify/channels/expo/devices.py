"""The phones that get Expo pushes, and the tickets whose receipts are still to be read."""

import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from agent_notify.errors import UserError
from agent_notify.store import stored_json
from agent_notify.store.versioned import VersionedFile

FILE = "devices.json"
_TOKEN = re.compile(r"Expo(nent)?PushToken\[[!-Z^-~]{1,200}\]|\w{8}(-\w{4}){3}-\w{12}", re.ASCII)


@dataclass
class Device:
    name: str
    token: str = field(repr=False)
    problem: str = ""  # This is the last error that Expo reported for it.


@dataclass
class Ticket:
    id: str
    token: str = field(repr=False)
    server: str  # This is a digest of the address that issued it.
    due: float
    expires: float


@dataclass
class Registry:
    devices: list[Device] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)

    def forget(self, token: str) -> None:
        self.devices = [device for device in self.devices if device.token != token]
        self.tickets = [ticket for ticket in self.tickets if ticket.token != token]


def _registry(data: dict[str, Any]) -> Registry:
    devices = [stored_json.build(Device, each) for each in data["devices"]]
    return Registry(devices, [stored_json.build(Ticket, each) for each in data["tickets"]])


_FILE = VersionedFile(
    FILE,
    "devices.lock",
    version=1,
    empty=Registry,
    build=_registry,
    if_damaged="Delete it and add the devices again.",
)
load = _FILE.load
editing = _FILE.editing


def add(state: Path, token: str, name: str = "") -> str:
    """Returns the device's name. A token that is there already is only renamed."""
    token = _unquoted(token)
    name = name.strip()
    if not _TOKEN.fullmatch(token):
        raise UserError("That is no Expo push token. Give it in quotes: 'ExponentPushToken[...]'.")
    if len(name) > 64 or not name.isprintable() or _TOKEN.search(name):
        raise UserError("A device's name is one line of at most 64 characters, and not a token.")
    with editing(state) as registry:
        names = {device.token: device.name for device in registry.devices}
        former = names.pop(token, "")
        taken = set(names.values())
        name = name or former or next(f"phone-{n}" for n in count(1) if f"phone-{n}" not in taken)
        if name in taken:
            raise UserError(f"Another device is named {name}. Remove it, or choose another --name.")
        # Its old tickets go too: a receipt from before it came back must not remove it again.
        registry.forget(token)
        registry.devices.append(Device(name, token))
    return name


def remove(state: Path, name_or_token: str) -> str:
    """Returns the name that the device had."""
    with editing(state) as registry:
        for device in registry.devices:
            if device.name == name_or_token.strip() or device.token == _unquoted(name_or_token):
                registry.forget(device.token)
                return device.name
        raise UserError("No device has that name or token. See `agent-notify device list`.")


def _unquoted(token: str) -> str:
    # cmd.exe passes single quotes on.
    return token.strip().strip("'\"")
