"""Codex's transcript says who reviews a request, whether a plan awaits, and how a turn ended.
Its child processes show the moment that a command is approved."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from psutil import Process

from agent_notify.agents.base import cause_of_status
from agent_notify.agents.codex import transcript
from agent_notify.agents.codex.events import key_of_a_command
from agent_notify.agents.codex.transcript import REPORTS_FAILURES
from agent_notify.core.events import Event
from agent_notify.core.session import Session
from agent_notify.fields import pick, text
from agent_notify.system import processes

MOST_SPELLINGS = 81  # This is enough for a command's last four words.
LAST_RETRY = 30.0  # Longer than any pause between Codex's retries.
YIELD = 10.0  # An approved command that runs longer than this never gets its PostToolUse.
REFUSAL = 1.0  # A call that Codex refuses by itself returns within this time.
GOAL_GOES_ON = 20.0  # An active goal starts its next turn within this time, however busy.
HOOK_ARRIVES = 2.0  # A Stop hook that ran has been heard this long after its turn ended.
_CAUSES = {
    "usage_limit_exceeded": "usage limit",
    "context_window_exceeded": "context full",
    "internal_server_error": "server error",
    "server_overloaded": "server error",
    "unauthorized": "authentication",
}


def refine(session: Session, event: Event) -> list[Event]:
    if _is_exec(session):
        session.role = ""  # A person's `exec --ephemeral` has no transcript either.
    elif event.agent and not (event.transcript or event.actor) and _is_under_an_editor(session):
        session.role = "hidden_thread"  # The adapter names each session in a thread of its own.
    if event.type in ("session_started", "prompted", "request_opened", "turn_ended"):
        event = replace(event, headless=_is_headless(session))
    if event.type == "prompted":
        # The transcript may not be written yet, so a release that is not known is watched too.
        session.failures_unreported = transcript.release(session) < REPORTS_FAILURES
    if event.type == "request_opened":
        return _request(session, event)
    if event.type == "turn_ended" and not event.headless:
        return _stop(session, event)
    if event.type == "tool_started" and session.wait and not session.wait.is_blocked:
        last = transcript.last_milestone(session)
        is_late = last and (last.type, last.turn) == ("task_complete", event.turn)
        return [] if is_late else [event]
    if event.type == "session_ended":
        # `codex exec` exits at once, and may kill the hook that would have told of the failure.
        ending = _unreported_ending(session, event.at, patience=0)
        return [*(ending or _failure(session, event.at, patience=0)), event]
    return [event]


def observe(session: Session, now: float) -> list[Event]:
    events = [*_approved(session, now), *_follow_calls(session, now)]
    if session.retrying_since:
        return events + _failure(session, now, patience=LAST_RETRY)
    return events + (_unreported_ending(session, now, HOOK_ARRIVES) or _next_turn(session, now))


def is_in_doubt(session: Session) -> bool:
    return bool(session.paused or (session.failures_unreported and session.began))


def _request(session: Session, event: Event) -> list[Event]:
    context = transcript.turn_context(session)
    if event.kind == "approval":
        if text(context, "approvals_reviewer") == "auto_review":
            return [replace(event, reason="auto_reviewed")]
        return [Event("actor_done", event.at - YIELD, actor=event.actor), event]
    if context and not event.lasting and text(context, "collaboration_mode", "mode") != "plan":
        return [replace(event, reason="not_asked")]
    return [event]


def _stop(session: Session, event: Event) -> list[Event]:
    if transcript.has_plan(session, event.turn):
        plan = replace(
            event, type="request_opened", kind="plan", id=f"{event.turn}:plan", key="plan"
        )
        return [replace(event, type="actor_done"), replace(plan, lasting=True), event]
    return [replace(event, reason="goal_active") if transcript.has_active_goal(session) else event]


def _next_turn(session: Session, now: float) -> list[Event]:
    """Whether a finish that is being held, or a pause between a goal's turns, was the end."""
    wait = session.wait
    if not (session.paused or (wait and wait.kind == "finished" and not wait.token)):
        return []
    last = transcript.last_milestone(session)
    if last and last.type == "task_started":
        if last.turn not in ("", session.turn):
            return [Event("resumed", now, turn=last.turn)]
        # Unless the turn is paused, another hook has blocked the Stop.
        return [] if session.paused else [Event("agent_busy", now)]
    if session.paused and now - session.paused >= GOAL_GOES_ON:
        return [Event("turn_ended", now, turn=session.turn, kind="finished")]
    return []


def _follow_calls(session: Session, now: float) -> Iterator[Event]:
    """A tool that asks the user is waiting for them for as long as it has not returned."""
    for key, request in session.requests.items():
        if not request.call:
            continue
        is_running = transcript.is_call_running(session, request.call)
        if is_running is False:
            yield Event("request_closed", now, actor=request.actor, key=key, call=request.call)
        elif is_running and request.doubt == "not_asked" and now - request.at >= REFUSAL:
            yield Event("request_hinted", now, actor=request.actor, key=key, certain=True)


def _approved(session: Session, now: float) -> Iterator[Event]:
    """A command that starts after its request was approved.

    One that was already running is asking for the network, so its running shows nothing.
    """
    keys = {call: key for key in session.requests for call in session.calls.get(key, [])}
    if not (keys and session.process_start):
        return
    for child in processes.existing(processes.children(session.pid)):
        call = processes.environment(child).get("CODEX_TOOL_CALL_ID") or _call_run_by(child, keys)
        request = session.requests.get(keys.get(call, ""))
        if request and processes.age(child.pid) < now - request.at:
            yield Event("request_closed", now, actor=request.actor, key=keys[call], call=call)


def _call_run_by(child: Process, keys: dict[str, str]) -> str:
    """macOS hides the variables of its own shells, so there a call is known by its command.

    A shell has that as its last argument, until it makes way for a simple command.
    """
    words: list[str] = processes.ask(child.cmdline, [])
    # The shell has taken the quotes off, so the usual ways to put them back are tried.
    quotings = [dict.fromkeys((shlex.quote(w), f'"{w}"', f"'{w}'", w)) for w in words[1:]]
    spellings = islice(product(words[:1], *quotings), MOST_SPELLINGS)
    commands = [*words[-1:], " ".join(words), *map(" ".join, spellings)]
    its_keys = {key_of_a_command(command) for command in commands}
    return next((call for call, key in keys.items() if key in its_keys), "")


def _failure(session: Session, now: float, patience: float) -> list[Event]:
    """No hook says that the retries are over. Without a transcript, a long silence shows it."""
    if session.began is None and not session.retrying_since:
        return []
    failed = Event("turn_ended", now, turn=session.turn, kind="failed")
    last = transcript.last_milestone(session)
    if not last:
        return (
            [failed] if session.retrying_since and now - session.retrying_since >= patience else []
        )
    if last.turn not in ("", session.turn) or last.type == "task_started":
        # A headless run that exits in mid-turn, just after a failed request, has failed.
        return [failed] if session.retrying_since and session.headless and not patience else []
    if last.type == "task_complete" and last.error:
        return [replace(failed, cause=_cause(pick(last.error, "codex_error_info")))]
    return [Event("model_succeeded", now, turn=session.turn)]


def _cause(info: object) -> str:
    if isinstance(info, dict):
        status = text(next(iter(info.values()), None), "http_status_code")
        return cause_of_status(status) or "connection"
    return _CAUSES.get(text(info), "")


def _unreported_ending(session: Session, now: float, patience: float) -> list[Event]:
    """In an older release, a turn that ends without a Stop has failed or was interrupted."""
    if not (session.failures_unreported and session.began) or session.paused:
        return []
    release = transcript.release(session)
    if not release or release >= REPORTS_FAILURES:
        return []
    last = transcript.last_milestone(session)
    if not last or last.type == "task_started":
        return []
    if patience and now - max(session.began, transcript.last_written(session)) < patience:
        return []
    if last.type == "turn_aborted":
        return [Event("interrupted", now, turn=session.turn)] if last.turn == session.turn else []
    if transcript.ends_with_review(session):
        return [Event("turn_ended", now, turn=session.turn, kind="finished")]
    cause = _cause(pick(last.error, "codex_error_info"))
    failed = Event("turn_ended", now, turn=session.turn, kind="failed", cause=cause)
    return [failed] if last.turn == session.turn else []


def _is_under_an_editor(session: Session) -> bool:
    commands = (each.cmdline for each in processes.existing(session.origin.ancestors[:6]))
    words = [word for command in commands for word in processes.ask(command, [""])[:2]]
    return any("codex-acp" in word for word in words)


def _is_exec(session: Session) -> bool:
    return (session.arguments or [])[:1] in (["exec"], ["e"])


def _is_headless(session: Session) -> bool:
    # The transcript names the client that began it, but another may have resumed it.
    if _is_exec(session):
        return True
    if session.arguments is not None and not {"exec", "e", "review"} & set(session.arguments):
        return False
    header = transcript.header(session)
    return text(header, "originator") == "codex_exec" if header else session.headless
