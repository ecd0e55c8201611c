"""What our plugins and extensions pipe to the hook. The hook loads this: keep it lean."""

from agent_notify.agents.base import Fields, Malformed, cause_of_status
from agent_notify.fields import pick, text

_MEANINGS: dict[str, Fields] = {
    "started": {"type": "session_started"},
    "busy": {"type": "resumed"},
    "approval": {"type": "request_opened", "kind": "approval"},
    "question": {"type": "request_opened", "kind": "question"},
    "plan": {"type": "request_opened", "kind": "plan"},
    "answered": {"type": "request_closed"},
    "finished": {"type": "turn_ended", "kind": "finished"},
    "paused": {"type": "turn_ended", "kind": "finished", "reason": "background_work"},
    "failed": {"type": "turn_ended", "kind": "failed"},
    "stopped": {"type": "interrupted"},
    "exited": {"type": "session_ended", "certain": True},
    "deleted": {"type": "session_ended", "quit": True},
}
_CAUSES = {
    "ProviderAuthError": "authentication",
    "ContextOverflowError": "context full",
    "provider.auth": "authentication",
    "provider.rate-limit": "rate limit",
    "provider.internal": "server error",
    "provider.no-route": "unknown model",
}


def reduce(payload: Fields) -> Fields | None:
    name, child, request = (text(payload, field) for field in ("event", "child", "id"))
    if name not in _MEANINGS:
        raise Malformed("it did not come from the plugin")
    if child and name == "busy":
        return None
    meaning = (
        {"type": "actor_done"} if child and name in ("stopped", "deleted") else _MEANINGS[name]
    )
    at = pick(payload, "at")
    pid = pick(payload, "pid")
    return meaning | {
        "session": text(payload, "session"),
        "actor": child,
        "id": request if "kind" in meaning else "",
        "key": request,
        "asker": text(payload, "asker"),
        "cwd": text(payload, "directory"),
        "title": text(payload, "title"),
        "text": text(payload, "text"),
        "cause": _CAUSES.get(text(payload, "error")) or cause_of_status(text(payload, "status")),
        "headless": payload.get("headless") is True,
        "unprompted": payload.get("isTick") is True,
        "wakers": ["schedule"] if payload.get("willWake") is True else [],
        "pid": pid if isinstance(pid, int) else 0,
        # Hooks race each other to the spool, so the plugin gives each event its time.
        "at": at / 1000 if isinstance(at, int | float) else 0,
    }
