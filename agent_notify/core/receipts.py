"""The receipt: what became of one notification. The MCP server loads this: keep it lean."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from agent_notify.core.notices import Delivery, Notice

# `log` can also meet a channel that is still "sending" or "queued".
_PRECEDENCE = ("submitted", "unknown", "sending", "queued", "rejected", "suppressed")


def for_notice(notice: Notice, deliveries: Sequence[Delivery]) -> dict[str, Any]:
    deciding = min(deliveries, key=lambda delivery: _PRECEDENCE.index(delivery.status))
    fields = ("channel", "status", "reason", "explanation")
    return without_channels(
        notice.request_id, deciding.status, deciding.reason, deciding.explanation
    ) | {
        "navigation": notice.navigation or "unavailable",
        "channels": [{name: getattr(each, name) for name in fields} for each in deliveries],
    }


def without_channels(request_id: str, status: str, reason: str, explanation: str) -> dict[str, Any]:
    """The receipt of a `send` that reached no channel."""
    return {
        "request_id": request_id,
        "status": status,
        "reason": reason,
        "explanation": explanation,
        "replayed": False,
        "retry_safe": status == "rejected",
        "navigation": "unavailable",
        "channels": [],
    }
