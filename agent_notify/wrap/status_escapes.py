"""OSC 7501, by which a program tells its terminal what state it is in.

A report is `ESC ] 7501 ; key=value:key=value`, ended by BEL or `ESC \\`. Its texts are never read.
"""

import re
from collections.abc import Callable

from agent_notify.spool.lean_json import digest
from agent_notify.wrap.reporter import Fields

START = b"\x1b]7501;"
ANSWER = START + b"?\x1b\\"
MOST_BYTES = 4096
MOST_RECORDS = 64
# An escape is doubled in a report that is meant to pass through tmux.
_REPORT = re.compile(rb"\x1b\]7501;([^\x07\x1b]*)(?:\x07|\x1b{1,2}\\)")
_ENDS = {"done": "finished", "error": "failed"}
_STATES = ("idle", "working", "blocked", *_ENDS)


class Scanner:
    """Finds the reports in a stream, wherever that is cut."""

    def __init__(self) -> None:
        self._rest = b""

    def bodies(self, chunk: bytes) -> list[bytes]:
        data = self._rest + chunk
        start = data.rfind(START)
        if start < 0:
            self._rest = data[-len(START) :]
            return []
        found = list(_REPORT.finditer(data))
        may_be_unfinished = len(data) - start < MOST_BYTES and not _REPORT.match(data, start)
        self._rest = data[start:] if may_be_unfinished else data[-len(START) + 1 :]
        return [report[1] for report in found if len(report[0]) <= MOST_BYTES]


class States:
    """Turns reports into events. A record with an id, beside the program's own, is a subagent's."""

    def __init__(self, report: Callable[[Fields], None]) -> None:
        self._report = report
        self._records: dict[str, tuple[str, str]] = {}  # The state and kind of each, by its id.
        self._has_its_own_record = False
        self.has_reported = False

    @property
    def is_in_a_turn(self) -> bool:
        return any(state in ("working", "blocked") for state, _ in self._records.values())

    def take(self, body: bytes) -> None:
        pairs = (pair.partition("=") for pair in body.decode(errors="replace").split(":"))
        fields = {key.strip(): value.strip() for key, _, value in pairs}
        state = fields.get("state", "")
        record = fields.get("id", "")
        if state == "clear":
            self._clear(record)
        elif state in _STATES and (record in self._records or len(self._records) < MOST_RECORDS):
            if not self.has_reported:
                self._report({"type": "session_started"})
            self.has_reported = True
            self._has_its_own_record = self._has_its_own_record or not record
            kind = "approval" if fields.get("kind") == "permission" else "question"
            self._change(record, state, kind if state == "blocked" else "")

    def _clear(self, cleared: str) -> None:
        for record in list(self._records):
            if not cleared or f"{record}/".startswith(f"{cleared}/"):
                self._change(record, "idle", "")
                del self._records[record]

    def _change(self, record: str, state: str, kind: str) -> None:
        before, kind_before = self._records.get(record, ("idle", ""))
        self._records[record] = state, kind
        if (state, kind) == (before, kind_before):
            return
        key = f"record {digest(record)}"
        is_main = not record or not (self._has_its_own_record or "/" in record)
        was_in_a_turn = before in ("working", "blocked")
        if before == "blocked":
            is_the_last = all(each != "blocked" for each, _ in self._records.values())
            self._report({"type": "request_closed", "key": key, "certain": is_the_last})
        if state == "blocked":
            self._report({"type": "request_opened", "kind": kind, "key": key, "lasting": True})
        elif is_main and state == "working":
            self._report({"type": "resumed" if record or was_in_a_turn else "prompted"})
        elif is_main and state in _ENDS:
            self._report({"type": "turn_ended", "kind": _ENDS[state]})
        elif is_main and state == "idle" and was_in_a_turn:
            self._report({"type": "interrupted"})
