"""What `doctor` can tell about the channels other than the desktop. Nothing is sent to them."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent_notify import paths
from agent_notify.channels import command, network, ntfy, remote
from agent_notify.channels.base import Channel
from agent_notify.channels.destination import Destination, Unusable, for_webhook
from agent_notify.channels.expo import devices
from agent_notify.core.checks import Check
from agent_notify.core.settings import Network, Settings
from agent_notify.errors import UserError

_FLAGS = ("desktop", "webhook", "push")


def remote_checks(settings: Settings, state: Path, grant: frozenset[str]) -> list[Check]:
    channels = remote.configured(settings, state)
    needed = {channel.grant for channel in channels}
    found = []
    for channel in channels:
        found += [*channel.checks(), _granted(channel, grant, needed)]
        if channel.rules.answer != "off" and "answer" not in grant:
            fix = "Run `agent-notify setup --answer`."
            found.append(
                Check(
                    channel.name,
                    "buttons",
                    "note",
                    "It has no buttons, since answering is off.",
                    fix,
                )
            )
        elif channel.rules.answer != "off" and channel.has_buttons():
            found += _way_of_a_press(channel.destination, settings.network)
    found += [command.check(name, each) for name, each in settings.command.items()]
    found += [*_without_url(settings, state), *_devices(state), *_unused(grant - needed)]
    if settings.webhook or settings.push.access_token or settings.network.proxy:
        found += _privacy(Path(paths.settings_file()))
    return found


def _granted(channel: Channel, grant: frozenset[str], needed: set[str]) -> Check:
    if channel.grant in grant:
        return Check(channel.name, "consent", "ok", "allowed by setup")
    # Channel flags replace the earlier choice, so the one command names them all.
    flags = " ".join(f"--{flag}" for flag in _FLAGS if flag in grant | needed)
    detail = "Nothing is sent there until you allow it."
    return Check(channel.name, "consent", "broken", detail, f"Run `agent-notify setup {flags}`.")


def _way_of_a_press(destination: Destination, settings: Network) -> Iterator[Check]:
    """The worker listens through [network], whichever way the alert itself has gone."""
    with suppress(Unusable):  # The check of the address says what is wrong with that.
        client, topic = ntfy.locate(destination)
        try:
            client = replace(client, env=network.as_variables(settings, os.environ))
        except Unusable as error:
            yield Check(destination.name, "buttons", "broken", error.cause, error.fix)
            return
        outcome = client.may_read(ntfy.answers_topic(topic))
        if outcome.reason in ("unreachable", "timeout", "tls_failed", "bad_environment"):
            detail = f"A press would not be heard. {outcome.explanation.partition('. ')[0]}."
            yield Check(destination.name, "buttons", "broken", detail, network.HOW_TO_SET)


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
    for channel, words in commands.items():
        if channel in granted:
            fix = f"Run `agent-notify {words}`."
            yield Check(channel, "address", "note", "Allowed, but it has nowhere to send.", fix)


def _privacy(path: Path) -> Iterator[Check]:
    with suppress(OSError):
        if os.name == "posix" and path.stat().st_mode & 0o044:
            detail = f"Other users may be able to read the secrets in {path}."
            fix = f"Run `chmod 600 {shlex.quote(str(path))}`."
            yield Check("settings", "private", "note", detail, fix)
