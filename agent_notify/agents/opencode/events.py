"""What plugin.js pipes to the hook."""

from agent_notify.agents import Fields, Malformed
from agent_notify.agents.payload import pick, text

_MEANINGS: dict[str, Fields] = {
    "busy": {"type": "resume"},
    "approval": {"type": "ask", "kind": "approval"},
    "question": {"type": "ask", "kind": "question"},
    "answered": {"type": "answer"},
    "finished": {"type": "finish", "kind": "finished"},
    "paused": {"type": "finish", "kind": "finished", "excuse": "background_work"},
    "failed": {"type": "finish", "kind": "failed"},
    "stopped": {"type": "stop"},
    "deleted": {"type": "end", "quit": True},
}
_CAUSES = {
    "401": "authentication",
    "403": "authentication",
    "402": "usage limit",
    "429": "rate limit",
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
    meaning = {"type": "settle"} if child and name in ("stopped", "deleted") else _MEANINGS[name]
    at, pid = pick(payload, "at"), pick(payload, "pid")
    return meaning | {
        "session": text(payload, "session"),
        "actor": child,
        "id": request if "kind" in meaning else "",
        "key": request,
        "cwd": text(payload, "directory"),
        "title": text(payload, "title"),
        "text": text(payload, "text"),
        "cause": _cause(text(payload, "error"), text(payload, "status")),
        "headless": payload.get("headless") is True,
        "pid": pid if isinstance(pid, int) else 0,
        # Hooks race each other to the spool, so the order is the plugin's to give.
        "at": at / 1000 if isinstance(at, int | float) else 0,
    }


def _cause(error: str, status: str) -> str:
    return _CAUSES.get(error) or _CAUSES.get(status) or ("server error" * status.startswith("5"))
