"""What an agent's process says of how it was started and ended, where its events do not."""

from dataclasses import replace

from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.system import processes


def with_quit(session: Session, ending: Event) -> Event:
    """Some agents report a quit and a lost terminal alike. After a quit, it is still there."""
    if ending.quit or session.headless:
        return ending
    outside = [pid for pid in session.origin.ancestors if pid != session.pid]
    has_terminal = any(map(processes.tty, processes.existing(outside[:3])))
    return replace(ending, quit=ending.certain and has_terminal)


def has_flag(session: Session, *flags: str) -> bool:
    """Whether the agent was started with one of these flags."""
    return any(argument.partition("=")[0] in flags for argument in session.arguments or [])
