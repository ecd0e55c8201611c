"""How hooks tell Codex of messages."""

from __future__ import annotations

from agent_notify.agents import hook_replies
from agent_notify.agents.base import NUDGE, Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.agents.parts import Nudges


def reply(payload: Fields, nudges: Nudges, may_wake: bool) -> int:
    hook_replies.write(payload, hook_replies.nudge(payload, nudges, "PostToolUse", NUDGE))
    return 0
