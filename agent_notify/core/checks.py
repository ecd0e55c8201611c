"""One line of `doctor`."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    subject: str  # Such as an agent's label, "desktop" or "webhook.phone".
    name: str  # Such as "found", "wired" or "daemon".
    status: Literal["ok", "note", "broken"]
    detail: str
    fix: str = ""
    is_a_tip: bool = False  # This note needs no action, and may never go away.
