"""Every other scheme (Slack, Discord, Telegram and the rest), through Apprise."""

import json
import os
import re
import sys
from typing import Any

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, Unusable, bad_url, expand
from agent_notify.core.notices import Alert, Outcome
from agent_notify.spool.origin import NETWORK_VARIABLES
from agent_notify.system import programs

SEND_WITHIN = 11.0
# A mention is @name nearly everywhere, <at ...> in Lark and Teams, and <users/all> in Google Chat.
_MENTION = re.compile(r"@(?=\S)|<(?=at\b|users/)", re.IGNORECASE)
_MARKDOWN = re.compile(r"[\\*_~`|\[\]<>]|^[#+-]", re.MULTILINE)
# These render Markdown in what Apprise sends them as plain text.
_ALWAYS_MARKDOWN = ("Discord", "Guilded", "Fluxer", "Mattermost", "Zulip")
_FAILED = Outcome(
    "unknown",
    "apprise_failed",
    "Apprise failed and cannot tell whether it arrived, so it is not sent again. Check the URL.",
)


def check(destination: Destination) -> str:
    return f"{_service_of(destination).service_name}, through Apprise"


def send(destination: Destination, alert: Alert) -> Outcome:
    _service_of(destination)
    arguments = [expand(destination.url, destination.env), alert.title, alert.body]
    network = {name: destination.env[name] for name in NETWORK_VARIABLES if name in destination.env}
    if network:
        # Apprise takes these only from the process's environment, which all sessions share.
        command = (sys.executable, "-E", "-P", "-m", __name__)
        stdin = json.dumps(arguments).encode()
        env = {**os.environ, **network}
        is_sent = programs.run(*command, stdin=stdin, env=env, within=SEND_WITHIN)[0] == 0
    else:
        is_sent = _notify(*arguments)
    return Outcome("submitted", "accepted") if is_sent else _FAILED


def _notify(url: str, title: str, body: str) -> bool:
    import apprise

    service = _service(url)
    title = _literal(title, service)
    body = _literal(body, service)
    if not body.strip():  # Apprise refuses an empty body.
        body = title
        title = ""
    return bool(apprise.Apprise(service).notify(body, title, body_format="text"))


def _service_of(destination: Destination) -> Any:
    try:
        service = _service(expand(destination.url, destination.env))
    except ImportError:
        fix = "Install agent-notify again with its `apprise` extra, as the installer does."
        if sys.platform == "win32":
            fix += " On ARM, that takes Python 3.12 or newer."
        raise Unusable("apprise_missing", "This URL needs Apprise.", fix) from None
    if service is None:
        raise bad_url(destination, "Apprise does not accept this URL.")
    return service


def _service(url: str) -> Any:
    import apprise

    http.mute("apprise", "urllib3")
    # Its default icons would have the service fetch images from Apprise's site.
    asset = apprise.AppriseAsset(
        app_id="agent-notify", app_desc="agent-notify", app_url="", async_mode=False
    )
    asset.image_url_mask = asset.image_url_logo = ""
    service = apprise.Apprise.instantiate(url, asset=asset)
    if service is None or not service.enabled:
        return None
    # Options in the URL could repeat an uncertain send, or report a failure as a success.
    service.retry = 0
    service.optional = False
    service.redirects = False
    return service


def _literal(text: str, service: Any) -> str:
    text = _MENTION.sub("\\g<0>\u200b", text)
    return _MARKDOWN.sub(r"\\\g<0>", text) if service.service_name in _ALWAYS_MARKDOWN else text


if __name__ == "__main__":
    sys.exit(0 if _notify(*json.load(sys.stdin)) else 1)
