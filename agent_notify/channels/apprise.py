"""Every other scheme (Slack, Discord, Telegram and the rest), through Apprise."""

import re
from typing import Any

from agent_notify.channels import http
from agent_notify.channels.destination import Destination, Unusable, bad_url, expand
from agent_notify.core.notices import Alert, Outcome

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
    return f"{_service(destination).service_name}, through Apprise"


def send(destination: Destination, alert: Alert) -> Outcome:
    service = _service(destination)
    import apprise

    title, body = (_literal(text, service) for text in (alert.title, alert.body))
    if not body.strip():  # Apprise refuses an empty body.
        title, body = "", title
    result = apprise.Apprise(service).notify(body, title, body_format="text")
    return Outcome("submitted", "accepted") if result else _FAILED


def _service(destination: Destination) -> Any:
    try:
        import apprise
    except ImportError:
        fix = "Install agent-notify again with its `apprise` extra, as the installer does."
        raise Unusable("apprise_missing", "This URL needs Apprise.", fix) from None
    http.mute("apprise", "urllib3")
    # Its default icons would have the service fetch images from Apprise's site.
    asset = apprise.AppriseAsset(
        app_id="agent-notify", app_desc="agent-notify", app_url="", async_mode=False
    )
    asset.image_url_mask = asset.image_url_logo = ""
    service = apprise.Apprise.instantiate(expand(destination.url), asset=asset)
    if service is None or not service.enabled:
        raise bad_url(destination, "Apprise does not accept this URL.")
    # Options in the URL could repeat an uncertain send, or report a failure as a success.
    service.retry, service.optional, service.redirects = 0, False, False
    return service


def _literal(text: str, service: Any) -> str:
    text = _MENTION.sub("\\g<0>\u200b", text)
    return _MARKDOWN.sub(r"\\\g<0>", text) if service.service_name in _ALWAYS_MARKDOWN else text
