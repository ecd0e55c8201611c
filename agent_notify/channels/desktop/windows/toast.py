"""A Windows toast, as native Windows and WSL both send it."""

from html import escape

from agent_notify.core.events import BLOCKED
from agent_notify.core.notices import Alert, Outcome
from agent_notify.paths import APP

GROUP = APP
REFUSED_WITHIN = 0.1  # Windows may refuse a toast just after the call that shows it has returned.

SWITCHED_OFF = Outcome(
    "rejected",
    "not_authorised",
    "Windows has these notifications switched off. Turn them on in Settings > System >"
    " Notifications.",
)
UNRESPONSIVE = Outcome(
    "rejected",
    "unresponsive",
    "The Windows notification service does not answer. Sign out and in again.",
    retry_after=1.0,
)
ALLOWED = "Windows has not switched our notifications off"


def xml(alert: Alert, clickable: bool) -> str:
    # A toast that stays for good is a "reminder", and those get through do-not-disturb.
    duration = "long" if alert.kind in BLOCKED else "short"
    launch = f"{APP}:{alert.token}" if clickable else ""
    return (
        f'<toast duration="{duration}" activationType="protocol" launch="{launch}">'
        '<visual><binding template="ToastGeneric">'
        f"<text>{escape(alert.title)}</text><text>{escape(alert.body)}</text>"
        f'</binding></visual>{_actions(alert) if clickable else ""}<audio silent="true"/></toast>'
    )


def _actions(alert: Alert) -> str:
    buttons = "".join(
        f'<action content="{escape(label)}" activationType="protocol" arguments="{APP}:{token}"/>'
        for label, token in alert.buttons
    )
    return f"<actions>{buttons}</actions>" if buttons else ""
