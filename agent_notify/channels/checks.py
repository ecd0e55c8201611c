"""What `doctor` can tell about the remote channels. Nothing is sent to them."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_notify import paths
from agent_notify.channels import remote
from agent_notify.channels.base import Channel
from agent_notify.channels.destination import for_webhook
from agent_notify.core.checks import Check
from agent_notify.core.settings import Settings
from agent_notify.errors import UserError
from agent_notify.store import devices

_FLAGS = ("desktop", "webhook", "push")


def remote_checks(settings: Settings, state: Path, grant: frozenset[str]) -> list[Check]:
    channels = remote.configured(settings, state)
    needed = {channel.grant for channel in channels}
    found = []
    for channel in channels:
        found += [*channel.checks(), _granted(channel, grant, needed)]
        if channel.rules.answer != "off" and "answer" not in grant:
            fix = "Run `agent-notify setup --answer`."
            found.append(Check(channel.name, "buttons", "note", "Answering is off.", fix))
    found += [*_without_url(settings, state), *_devices(state), *_unused(grant - needed)]
    if settings.webhook or settings.push.access_token:
        found += _privacy(Path(paths.settings_file()))
    return found


def _granted(channel: Channel, grant: frozenset[str], needed: set[str]) -> Check:
    if channel.grant in grant:
        return Check(channel.name, "consent", "ok", "allowed by setup")
    # Channel flags replace the earlier choice, so the one command names them all.
    flags = " ".join(f"--{flag}" for flag in _FLAGS if flag in grant | needed)
    detail = "Nothing is sent there until you allow it."
    return Check(channel.name, "consent", "broken", detail, f"Run `agent-notify setup {flags}`.")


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
