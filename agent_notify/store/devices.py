"""The phones that get Expo pushes, and the tickets whose receipts are still to be read."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from agent_notify.errors import UserError
from agent_notify.files import make_private_folder, write_atomically
from agent_notify.store import stored_json, versioned

VERSION = 1
FILE = "devices.json"
_TOKEN = re.compile(r"Expo(nent)?PushToken\[[!-Z^-~]{1,200}\]|\w{8}(-\w{4}){3}-\w{12}", re.ASCII)


@dataclass
class Device:
    name: str
    token: str = field(repr=False)
    problem: str = ""  # The last error that Expo reported for it.


@dataclass
class Ticket:
    id: str
    token: str = field(repr=False)
    server: str  # A digest of the address that issued it.
    due: float
    expires: float


@dataclass
class Registry:
    devices: list[Device] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)

    def forget(self, token: str) -> None:
        self.devices = [device for device in self.devices if device.token != token]
        self.tickets = [ticket for ticket in self.tickets if ticket.token != token]


def load(state: Path) -> Registry:
    fix = "Delete it and add the devices again."
    return versioned.load(state / FILE, VERSION, _registry, fix) or Registry()


def _registry(data: dict[str, Any]) -> Registry:
    devices = [stored_json.build(Device, each) for each in data["devices"]]
    return Registry(devices, [stored_json.build(Ticket, each) for each in data["tickets"]])


@contextmanager
def editing(state: Path) -> Iterator[Registry]:
    import filelock

    try:
        make_private_folder(state)
        with filelock.FileLock(state / "devices.lock", timeout=10, mode=0o600):
            registry = load(state)
            yield registry
            text = json.dumps({"version": VERSION, **asdict(registry)})
            write_atomically(state / FILE, text.encode())
    except OSError as error:
        cause = error.strerror or "another process holds it"
        raise UserError(f"{state / FILE} cannot be written: {cause}.") from None


def add(state: Path, token: str, name: str = "") -> str:
    """Returns the device's name. A token that is there already is only renamed."""
    token, name = _unquoted(token), name.strip()
    if not _TOKEN.fullmatch(token):
        raise UserError("That is no Expo push token. Give it in quotes: 'ExponentPushToken[...]'.")
    if len(name) > 64 or not name.isprintable() or _TOKEN.search(name):
        raise UserError("A device's name is one line of at most 64 characters, and not a token.")
    with editing(state) as registry:
        names = {device.token: device.name for device in registry.devices}
        former, taken = names.pop(token, ""), set(names.values())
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
