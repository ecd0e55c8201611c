"""How hooks tell Claude Code of messages."""

from __future__ import annotations

import os

from agent_notify.agents import inbox_replies
from agent_notify.agents.base import NUDGE, Fields
from agent_notify.agents.claude.events import WAKE_UP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_notify.agents.parts import Nudges


def reply(payload: Fields, nudges: Nudges, may_wake: bool) -> int:
    event = payload.get("hook_event_name")
    if event == "FileChanged":
        # Claude Code wakes when an `asyncRewake` handler exits 2, and hands the model its stderr.
        line = nudges.on_change(str(payload.get("file_path"))) if may_wake else ""
        os.write(2, line.encode())
        return 2 if line else 0
    output = inbox_replies.nudge(payload, nudges, "PostToolBatch", NUDGE, WAKE_UP)
    if event in ("SessionStart", "CwdChanged"):  # A change of folder drops the watch.
        output["watchPaths"] = [nudges.file_to_watch()]
    inbox_replies.write(payload, output)
    return 0
