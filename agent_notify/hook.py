"""What agents run: reduce one payload to an event, spool it, and get out of the way.

Every import here is paid for on every event, and exit code 2 would block the user's prompt or tool.
"""

import _signal  # type: ignore[import-not-found]  # `signal` loads enum's machinery.
import os
import time

from agent_notify import agents, gate, hook_input, origin, paths
from agent_notify.spool import PROBE, Spool

_GATES = {"ask": gate.TOOL_CALLS, "echo": gate.TOOL_CALLS, "stumble": gate.RETRIES}


def main(args: list[str]) -> None:
    """Never returns: a thread may still be reading stdin, and tidying up would only cost time."""
    code = 0
    try:
        _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)  # `claude -p` sends it as it exits.
        code = Hook(args).run()
    finally:
        os._exit(code)


def leave_if_run_as_a_hook() -> None:
    """Cursor runs Claude Code's hooks without their arguments. A usage error would block it."""
    if os.isatty(0):
        return
    try:
        if hook_input.read() is None:
            return
    except agents.Malformed:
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
        self.spool = Spool(paths.followed(state) if state else paths.state_dir())

    def run(self) -> int:
        try:
            return self._take_event()
        except agents.Malformed as error:
            self.report(f"was dropped: {error}", repeats=isinstance(error, agents.Foreign))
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
        came_from = origin.capture(int(parent) if parent.isdecimal() else 0)
        is_late = hook_input.is_late()
        if is_late and os.isatty(0):
            return 0
        if is_late:
            hook_input.release_the_caller()
        payload = hook_input.read(hook_input.LONG_PATIENCE if is_late else hook_input.PATIENCE)
        if payload is None or self._is_purged():
            return 0
        if PROBE in payload:
            self._pass_on_probe(str(payload[PROBE]), came_from)
            return 0
        if event := agents.reduce(self.agent, payload):
            if self.installed and (name := _GATES.get(str(event["type"]))):
                gate.hold_open(self.spool.state, name)  # The next event may outrun the worker.
            self._send({"event": {"at": at} | event, "origin": came_from})
        if "--inbox" in self.args and not is_late:
            from agent_notify.inbox import nudge

            return nudge.on_hook(self.spool.state, self.agent, payload, self.args)
        return 0

    def _pass_on_probe(self, tag: str, came_from: dict[str, object]) -> None:
        """Setup and `doctor` send this in place of an event, and wait for the worker's reply."""
        if not tag.isalnum():
            raise agents.Malformed("it is no probe from setup or doctor")
        agents.adapter(self.agent)
        request = {"question": "probe", "agent": self.agent}
        self._send({"request": request, "origin": came_from}, tag)

    def _send(self, record: dict[str, object], tag: str = "") -> None:
        try:
            self.spool.put(record | {"installed": self.installed}, tag)
        except OSError:
            self.spool.note_loss()
        else:
            self.spool.ring()

    def _is_purged(self) -> bool:
        """A running agent may still hold the command, and must not make the folder again."""
        return self.installed and not os.path.exists(os.path.join(self.spool.state, paths.RECORD))

    def _option(self, name: str) -> str:
        return self.args[self.args.index(name) + 1] if name in self.args[:-1] else ""
