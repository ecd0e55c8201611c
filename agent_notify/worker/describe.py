"""Notes where a session runs, from one of its events: its project, and its agent's process."""

from collections.abc import Mapping
from pathlib import PurePath

from agent_notify import agents
from agent_notify.agents.base import Agent
from agent_notify.core.events import Event, Origin
from agent_notify.core.session import Session
from agent_notify.system import git, processes
from agent_notify.text import label
from agent_notify.worker.log import Log
from agent_notify.worker.preferences import Preferences

ByPid = Mapping[int, Mapping[str, Session]]  # The live sessions of each process, by their keys.
# These come with every tool call, and say nothing new of where the session runs.
_FREQUENT = ("tool_started", "request_closed", "actor_done", "model_succeeded")
_NEAREST = 4  # At most a launcher and a shell stand between an agent and its hook.


def describe(
    session: Session,
    event: Event,
    origin: Origin,
    by_pid: ByPid,
    preferences: Preferences,
    log: Log,
) -> None:
    session.host, session.variable_names = origin.host, sorted(origin.secrets)
    session.neutral, session.run_by_an_agent = event.neutral, event.run_by_an_agent
    session.one_shot = session.one_shot or event.one_shot
    session.forked = session.forked or event.forked
    if event.lead or not event.actor:
        session.role = "" if session.forked else event.role
    session.home = event.home or session.home
    session.wants_title = preferences.shows(session, "title")
    if event.transcript and not event.actor:
        session.transcript = event.transcript
    if event.type in _FREQUENT and session.project:
        return
    if event.cwd and not (event.actor and session.cwd):
        session.cwd = event.cwd
        try:
            session.project, session.branch = git.project_and_branch(
                event.cwd, event.working_folder
            )
        except TimeoutError:
            session.project = session.project or label(PurePath(event.cwd).name)
            log.problem_hourly(
                f"The folder of {session.project} hangs, so its branch is not known."
            )
        folders = filter(None, (event.cwd, event.working_folder))
        session.folders = list(dict.fromkeys(label(PurePath(each).name) for each in folders))
        session.in_quiet_folder = preferences.is_quiet_folder(session.agent, event.cwd)
    processes.complete_ancestors(origin)
    session.origin, session.host_id = origin, origin.host_id
    # A process that has exited can no longer be examined, so what is known of it stands.
    is_settled = session.is_examined or not processes.is_alive(session)
    if not (is_settled and _has_the_same_process(session, event)):
        session.is_examined, session.headless = True, False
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


def _has_the_same_process(session: Session, event: Event) -> bool:
    if event.pid or not session.process_start:
        return event.pid == session.pid
    return session.pid in session.origin.ancestors


def _find_process(session: Session, event: Event, by_pid: ByPid) -> None:
    """Note the agent's process, if it is certain, and whether another session's agent ran it."""
    agent, ancestors = agents.named(session.agent, session.neutral), session.origin.ancestors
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
    session.nested = not agent.is_neutral and any(
        other.key != session.key and not other.one_shot and processes.is_alive(other)
        for other in above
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
