"""What agents run: reduce one payload to an event, spool it, and get out of the way.

Every import here is paid for on every event, and exit code 2 would block the user's prompt or tool.
"""

import _signal  # type: ignore[import-not-found]  # `signal` loads enum's machinery.
import os
import time

from agent_notify import agents, paths
from agent_notify.agents.base import Agent, Fields, Foreign, Malformed
from agent_notify.hook import stdin
from agent_notify.spool import lean_json, markers, origin
from agent_notify.spool.records import PROBE, Spool

# After each of these events, the worker needs to hear of a frequent one.
_MARKERS = {
    "request_opened": markers.TOOL_CALLS,
    "request_hinted": markers.TOOL_CALLS,
    "model_failed": markers.RETRIES,
}


def main(args: list[str]) -> None:
    """This never returns: a thread may still be reading stdin, and tidying up costs time."""
    code = 0
    try:
        # A headless agent may send SIGTERM as it exits.
        _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)
        code = Hook(args).run()
    finally:
        os._exit(code)


def leave_if_run_as_a_hook() -> None:
    """Some editors run an agent's hooks without their arguments. A usage error blocks them."""
    if os.isatty(0):
        return
    try:
        if stdin.read() is None:
            return
    except Malformed:
        pass  # Something was sent, so the caller is no person looking for help.
    try:
        hook = Hook(["--state", paths.state_dir()])
        hook.report("was dropped: it came without the `hook` command", repeats=True)
    finally:
        os._exit(0)


class Hook:
    def __init__(self, args: list[str]) -> None:
        self.args = args
        self.agent = args[0] if args and not args[0].startswith("-") else ""
        state = self._option("--state")
        self.installed = bool(state)
        self.spool = Spool(paths.resolve_state(state) if state else paths.state_dir())

    def run(self) -> int:
        try:
            return self._take_event()
        except Malformed as error:
            self.report(f"was dropped: {error}", repeats=isinstance(error, Foreign))
        except Exception as error:  # Its message may quote the payload, so only its type is told.
            self.report(f"may be lost: the hook failed with {type(error).__name__}")
        return 0

    def report(self, fate: str, repeats: bool = False) -> None:
        """Leave a line in `log` that says what became of the event."""
        problem = f"An event from {self.agent or 'a script'} {fate}."
        if not self._is_purged():
            self._send({"problem": problem, "repeats": repeats})

    def _take_event(self) -> int:
        at = time.time()
        parent = self._option("--parent")
        came_from = origin.capture(self.spool.state, int(parent) if parent.isdecimal() else 0)
        is_late = stdin.is_late()
        if is_late and os.isatty(0):
            return 0
        if is_late:
            stdin.release_the_caller()
        payload = stdin.read(stdin.LONG_PATIENCE if is_late else stdin.PATIENCE)
        if payload is None or self._is_purged():
            return 0
        if self.agent and self.agent not in agents.NAMES:
            raise Malformed(f"the agent must be one of {', '.join(agents.NAMES)}, or left out")
        agent = agents.named(self.agent)
        if PROBE in payload:
            self._pass_on_probe(agent, str(payload[PROBE]), came_from)
            return 0
        if name := self._option("--event"):  # Some agents' payloads do not name their event.
            payload["hook_event_name"] = name
        event = agent.reduce(payload)
        if event:
            if self.installed and (marker := _MARKERS.get(str(event["type"]))):
                markers.put(self.spool.state, marker)  # The next event may outrun the worker.
            event = {"at": at} | event
            may_wait = "--answer" in self.args and not is_late
            if may_wait and self._send_and_wait(agent, payload, event, came_from):
                return 0
            self._send({"event": event, "origin": came_from})
            if event["type"] == "session_ended" and self.spool.may_end_with_its_sender():
                from agent_notify.spool.client import let_the_worker_finish

                let_the_worker_finish(self.spool)
        session = payload.get("session_id")
        if "--inbox" in self.args and not is_late and agent.inbox and isinstance(session, str):
            from agent_notify.inbox.nudges import Nudges

            nudges = Nudges(self.spool.state, agent.name, session)
            return agent.inbox.reply(payload, nudges, may_wake="--wake" in self.args)
        return 0

    def _send_and_wait(
        self, agent: Agent, payload: Fields, event: Fields, came_from: Fields
    ) -> bool:
        """Return False, having sent nothing, if the request cannot be answered from outside."""
        if not (agent.waiting_hook and (request := agent.waiting_hook.request(payload))):
            return False
        from agent_notify.hook.answer_listener import AnswerListener

        try:
            asker = AnswerListener(request)
        except OSError:
            return False
        self._send({"event": event | {"asker": asker.address}, "origin": came_from})
        choice, denial = asker.wait()
        if choice:
            decision = agent.waiting_hook.decision(payload, choice, denial)
            print(lean_json.dumps(decision).decode(), flush=True)
        return True

    def _pass_on_probe(self, agent: Agent, tag: str, came_from: dict[str, object]) -> None:
        """Setup and `doctor` send this in place of an event, and wait for the worker's reply."""
        if not tag.isalnum():
            raise Malformed("it is no probe from setup or doctor")
        if callable(agent.events.reduce):  # The probe also tests that this part can be loaded.
            self._send({"query": {"name": "probe", "agent": agent.name}, "origin": came_from}, tag)

    def _send(self, record: dict[str, object], tag: str = "") -> None:
        try:
            self.spool.put(record | {"installed": self.installed}, tag)
        except OSError:
            self.spool.note_loss()
        else:
            self.spool.wake_or_start()

    def _is_purged(self) -> bool:
        """A running agent may still hold the command, and must not make the folder again."""
        return self.installed and not os.path.exists(os.path.join(self.spool.state, paths.MANIFEST))

    def _option(self, name: str) -> str:
        return self.args[self.args.index(name) + 1] if name in self.args[:-1] else ""
