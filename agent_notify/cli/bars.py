"""The queue as status bars take it. No name in it can pass for markup, a row or an action."""

import html
import json
import re

from agent_notify.cli.listing import title
from agent_notify.core.session import Session
from agent_notify.core.wording import SIGNS
from agent_notify.text import clean
from agent_notify.worker import sessions

MOST_ROWS = 30
# SwiftBar, xbar and Argos each take the words that they know, and ignore the rest.
_AS_TEXT = "ansi=false emojize=false symbolize=false useMarkup=false unescape=false md=false"


def short(waiting: list[Session]) -> str:
    counts = {sign: sum(each.state == kind for each in waiting) for kind, sign in SIGNS.items()}
    return " ".join(f"{sign}{count}" for sign, count in counts.items() if count)


def waybar(waiting: list[Session]) -> str:
    """waybar reads a tooltip as Pango markup."""
    kinds = [kind for kind in SIGNS if any(each.state == kind for each in waiting)]
    tooltip = "\n".join(html.escape(_row(each)) for each in waiting[:MOST_ROWS])
    return json.dumps({"text": short(waiting), "tooltip": tooltip, "class": [*kinds, "none"][0]})


def xbar(waiting: list[Session], program: str) -> str:
    """A row goes to its session. Whatever follows a `|` would be read as its action."""
    command = program if re.fullmatch(r"[\w/.-]+", program) else f'"{program}"'
    rows = [
        f"{_row(each).replace('|', '¦')} | bash={command} param1=focus"
        f" param2={sessions.plain_id(each)} terminal=false refresh=true {_AS_TEXT}"
        for each in waiting[:MOST_ROWS]
    ]
    return "\n".join([short(waiting) or "○", "---", *(rows or ["Nothing is waiting."])])


def _row(session: Session) -> str:
    return clean(f"{SIGNS.get(session.state, '…')} {title(session)}")
