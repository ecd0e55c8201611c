"""The receipt: what became of one notification. The MCP server loads this: keep it lean."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from agent_notify.model import Delivery, Notice

# `log` can also meet a channel that is still "sending" or "queued".
_PRECEDENCE = ("submitted", "unknown", "sending", "queued", "rejected", "suppressed")


def of(notice: Notice, deliveries: Sequence[Delivery]) -> dict[str, Any]:
    lead = min(deliveries, key=lambda delivery: _PRECEDENCE.index(delivery.status))
    fields = ("channel", "status", "reason", "explanation")
    return bare(notice.request_id, lead.status, lead.reason, lead.explanation) | {
        "navigation": notice.navigation or "unavailable",
        "channels": [{name: getattr(each, name) for name in fields} for each in deliveries],
    }


def bare(request_id: str, status: str, reason: str, explanation: str) -> dict[str, Any]:
    """For a request that reached no channel."""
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
