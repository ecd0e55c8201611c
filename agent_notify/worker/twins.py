"""Numbers the live sessions that would read the same, so that each has a name of its own."""

from agent_notify.core.session import Session
from agent_notify.store import sessions
from agent_notify.store.history import History
from agent_notify.system import processes

CHECKED = 20  # Only this many holders of a name are tested for life, so that the cost stays flat.


class Twins:
    def __init__(self, history: History, login: str) -> None:
        self._history, self._login = history, login
        self._holders: dict[tuple[str, str], dict[int, Session]] = {}
        self._names: dict[str, tuple[tuple[str, str], int]] = {}  # By key, what each one holds.
        self._of_other_logins: set[str] = set()
        self._changes_by_others: int | None = None

    def hold(self, session: Session) -> None:
        """Note the name that `session` has. One that has ended, or is a helper, holds none."""
        self.release(session.key)
        self._of_other_logins.discard(session.key)
        if not (session.ended or session.helper_role):
            self._holders.setdefault(_reads_as(session), {})[session.number] = session
            self._names[session.key] = _reads_as(session), session.number

    def release(self, key: str) -> None:
        if key in self._names:
            name, number = self._names.pop(key)
            holders = self._holders.get(name, {})
            if number in holders and holders[number].key == key:
                del holders[number]
            if not holders:
                self._holders.pop(name, None)

    def number(self, session: Session) -> None:
        """It keeps its number for as long as that is free, and otherwise takes a low one."""
        name = _reads_as(session), session.number
        if session.helper_role or self._names.get(session.key) == name:
            return
        self._learn_of_other_logins()
        holders = self._holders.get(_reads_as(session), {})

        def is_free(number: int) -> bool:
            holder = holders.get(number)
            if not holder or holder.key == session.key:
                return True
            return number <= CHECKED and not self._is_live(holder)

        if not is_free(session.number):
            session.number = next(filter(is_free, range(1, CHECKED + 1)), 0) or max(holders) + 1

    def _is_live(self, session: Session) -> bool:
        if not processes.is_alive(session):
            return False
        return sessions.is_active(session) or not sessions.has_quit(self._history, session)

    def _learn_of_other_logins(self) -> None:
        changes = self._history.changes_by_others()
        if changes != self._changes_by_others:
            self._changes_by_others = changes
            for key in self._of_other_logins:
                self.release(key)
            self._of_other_logins = set()
            for session in self._history.unended_sessions():
                if session.login != self._login:
                    self.hold(session)
                    self._of_other_logins.add(session.key)


def _reads_as(session: Session) -> tuple[str, str]:
    return session.agent, session.unnumbered_name
