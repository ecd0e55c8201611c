"""What `doctor` can tell about the destinations without using the network."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_notify import paths
from agent_notify.channels.remote.destination import (
    Destination,
    Unusable,
    destinations,
    for_webhook,
)
from agent_notify.channels.remote.routes import route
from agent_notify.config.schema import Settings
from agent_notify.errors import UserError
from agent_notify.model import Check
from agent_notify.store import devices

_FLAGS = ("desktop", "webhook", "push")


def checks(settings: Settings, state: Path, consent: frozenset[str]) -> list[Check]:
    configured = destinations(settings, state)
    channels = {destination.channel for destination in configured}
    found = []
    for destination in configured:
        found += [_address(destination), _consent(destination, consent, channels)]
    found += [*_without_url(settings, state), *_devices(state), *_unused(consent - channels)]
    if settings.webhook or settings.push.access_token:
        found += _privacy(Path(paths.settings_file()))
    return found


def _address(destination: Destination) -> Check:
    try:
        return Check(destination.name, "address", "ok", route(destination).check(destination))
    except Unusable as error:
        return Check(destination.name, "address", "broken", error.cause, error.fix)


def _consent(destination: Destination, consent: frozenset[str], channels: set[str]) -> Check:
    if destination.channel in consent:
        return Check(destination.name, "consent", "ok", "allowed by setup")
    # Channel flags replace the earlier choice, so the one command names them all.
    flags = " ".join(f"--{flag}" for flag in _FLAGS if flag in consent | channels)
    detail = "Nothing is sent there until you allow it."
    return Check(
        destination.name, "consent", "broken", detail, f"Run `agent-notify setup {flags}`."
    )


def _without_url(settings: Settings, state: Path) -> Iterator[Check]:
    for name, hook in settings.webhook.items():
        if not hook.url:
            subject = for_webhook(name, hook, state).name
            fix = f"Run `agent-notify config set {subject}.url URL`."
            yield Check(subject, "address", "broken", "It has no URL.", fix)


def _devices(state: Path) -> Iterator[Check]:
    try:
        for problem in sorted({device.problem for device in devices.load(state).devices} - {""}):
            yield Check("push", "devices", "note", problem, "See `agent-notify device list`.")
    except UserError as error:
        yield Check("push", "devices", "broken", "The devices cannot be read.", str(error))


def _unused(granted: frozenset[str]) -> Iterator[Check]:
    commands = {"webhook": "config set webhook.NAME.url URL", "push": "device add TOKEN"}
    for channel, command in commands.items():
        if channel in granted:
            fix = f"Run `agent-notify {command}`."
            yield Check(channel, "address", "note", "Allowed, but it has nowhere to send.", fix)


def _privacy(path: Path) -> Iterator[Check]:
    with suppress(OSError):
        if os.name == "posix" and path.stat().st_mode & 0o044:
            detail = f"Other users may be able to read the secrets in {path}."
            fix = f"Run `chmod 600 {shlex.quote(str(path))}`."
            yield Check("settings", "private", "note", detail, fix)
