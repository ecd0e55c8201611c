"""A Windows toast, as native Windows and WSL both send it."""

from html import escape

from agent_notify.model import BLOCKED, Message, Outcome
from agent_notify.paths import APP

GROUP = APP

SWITCHED_OFF = Outcome(
    "rejected",
    "not_authorised",
    "Windows has these notifications switched off. Turn them on in Settings > System >"
    " Notifications.",
)
ALLOWED = "Windows has not switched our notifications off"


def xml(message: Message, clickable: bool) -> str:
    # A toast that stays for good is a "reminder", and those get through do-not-disturb.
    duration = "long" if message.kind in BLOCKED else "short"
    launch = f"{APP}:{message.token}" if clickable else ""
    return (
        f'<toast duration="{duration}" activationType="protocol" launch="{launch}">'
        '<visual><binding template="ToastGeneric">'
        f"<text>{escape(message.title)}</text><text>{escape(message.body)}</text>"
        '</binding></visual><audio silent="true"/></toast>'
    )
