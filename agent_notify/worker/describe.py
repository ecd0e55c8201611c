"""Notes where a session runs, from its events: its project, its name and its agent's process."""

from collections.abc import Mapping
from pathlib import PurePath

from agent_notify import agents
from agent_notify.agents.base import Agent
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Session
from agent_notify.store.history import History
from agent_notify.system import git, processes
from agent_notify.text import label
from agent_notify.worker import sessions
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences

# It holds the live sessions of each process, by their keys.
ByPid = Mapping[int, Mapping[str, Session]]
# These come with every tool call, and say nothing new of where the session runs.
_FREQUENT = ("tool_started", "request_closed", "actor_done", "model_succeeded")
CHECKED = 20  # Only this many holders of a name are tested for life, so that the cost stays flat.
_NEAREST = 4  # At most a launcher and a shell stand between an agent and its hook.


def describe(
    session: Session,
    event: Event,
    origin: Origin,
    by_pid: ByPid,
    preferences: Preferences,
    log: Log,
) -> None:
    session.host = origin.host
    session.variable_names = sorted(origin.secrets)
    session.neutral = event.neutral
    session.run_by_an_agent = event.run_by_an_agent
    session.one_shot = session.one_shot or event.one_shot
    if session.wrapped != event.wrapped:  # It passes from `wrap` to the hooks, or back.
        session.wrapped = event.wrapped
        session.is_examined = False
        session.pid = 0
        session.process_start = 0
    session.forked = session.forked or event.forked
    if event.lead or not event.actor:
        session.role = "" if session.forked else event.role
    session.home = event.home or session.home
    session.wants_title = preferences.shows(session, "title")
    if event.transcript and not event.actor:
        session.transcript = event.transcript
    if event.type in _FREQUENT and session.project:
        return
    cwd = event.cwd or ("" if session.project else event.working_folder)
    if cwd and not (event.actor and session.cwd):
        _note_folder(session, cwd, event.working_folder, preferences, log)
    session.cwd = session.cwd or event.working_folder
    processes.complete_ancestors(origin)
    session.origin = origin
    session.host_id = origin.host_id
    # A process that has exited can no longer be examined, so what is known of it stands.
    is_settled = session.is_examined or not processes.is_alive(session)
    if not (is_settled and _has_the_same_process(session, event)):
        session.is_examined = True
        session.headless = False
        _find_process(session, event, by_pid)


def is_from_an_earlier_process(session: Session, event: Event, origin: Origin) -> bool:
    """Whether the session lives on in a process other than the one that this event came from."""
    if not (session.process_start and processes.is_alive(session)):
        return False
    if origin.host_id and session.host_id and origin.host_id != session.host_id:
        return True
    if event.pid:
        return event.pid != session.pid
    # A process that has exited may have left its hook an orphan, with no ancestors to go by.
    return session.pid not in origin.ancestors and bool(
        _own_processes(agents.named(session.agent, event.neutral), origin.ancestors)
    )


def _note_folder(
    session: Session, cwd: str, working_folder: str, preferences: Preferences, log: Log
) -> None:
    session.cwd = cwd
    try:
        session.project, session.branch = git.project_and_branch(cwd, working_folder)
    except TimeoutError:
        session.project = session.project or label(PurePath(cwd).name)
        log.problem_hourly(f"The folder of {session.project} hangs, so its branch is not known.")
    folders = filter(None, (cwd, working_folder))
    session.folders = list(dict.fromkeys(label(PurePath(each).name) for each in folders))
    session.in_quiet_folder = preferences.is_in_a_quiet_folder(session)
    session.wants_title = preferences.shows(session, "title")


def _has_the_same_process(session: Session, event: Event) -> bool:
    if event.pid or not session.process_start:
        return event.pid == session.pid
    return session.pid in session.origin.ancestors


def _find_process(session: Session, event: Event, by_pid: ByPid) -> None:
    """Note the agent's process, if it is certain, and whether another session's agent ran it."""
    agent = agents.named(session.agent, session.neutral)
    ancestors = session.origin.ancestors
    is_settled = agent.is_neutral or (agent.gives_its_pid and event.pid)
    own = {} if is_settled else _own_processes(agent, ancestors)
    session.pid = event.pid or next(iter(own), 0)
    session.arguments = list(own.values())[-1] if own else None
    start = processes.start_time(session.pid) if processes.is_this_host(session.host_id) else 0
    # A process that the hook did not descend from may be in another container, and not gone.
    session.process_start = start if start != processes.GONE or session.pid in ancestors else 0
    above = (
        each for pid in ancestors if pid != session.pid for each in by_pid.get(pid, {}).values()
    )
    # What runs below `run` or `wrap` may be the very agent that the user started.
    agents_above = (each for each in above if not (each.one_shot or each.wrapped))
    session.nested = (session.wrapped != "" or not agent.is_neutral) and any(
        other.key != session.key and processes.is_alive(other) for other in agents_above
    )


def _own_processes(agent: Agent, ancestors: list[int]) -> dict[int, list[str]]:
    """The arguments of each process in the nearest run of the agent's own, the nearest first."""
    own = {}
    for process in processes.existing(ancestors[: _NEAREST + 1]):
        arguments = agent.arguments_if_own(processes.name(process), processes.arguments(process))
        if arguments is not None:
            own[process.pid] = arguments
        elif own:
            break
    return own if own.keys() & ancestors[:_NEAREST] else {}


class SessionNumbers:
    """Numbers the live sessions that would read the same, so that each has a name of its own."""

    def __init__(self, history: History, login: str) -> None:
        self._history = history
        self._login = login
        self._holders: dict[tuple[str, str], dict[int, Session]] = {}
        self._names: dict[str, tuple[tuple[str, str], int]] = {}  # It says what each key holds.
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
