"""The recorded sessions, and the banners that each is expected to give."""

import csv
import json
import os
import re

from tests.rig.programs import REPO, need

FOLDER = REPO / "tests/recordings"
with (FOLDER / "expected.tsv").open() as table:
    _ROWS = {row["recording"]: row for row in csv.DictReader(table, delimiter="\t")}


def rows(*agents):
    return {name: row for name, row in _ROWS.items() if name.split("/")[0] in agents}


def load(name):
    return [*map(json.loads, (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines())]


def check(replay, name, may_still_ask=False):
    words = _ROWS[name]["banners"].split()
    pattern = "".join(f"({word.rstrip('?')} ){'?' * word.endswith('?')}" for word in words)
    assert re.fullmatch(pattern, "".join(f"{kind} " for kind in replay.kinds)), replay.kinds
    assert may_still_ask or not any(alert.urgent for alert in replay.board.on_screen.values())


def through_host(home, host, plugin, name, *options):
    """What a plugin of ours pipes to the hook, when a stand-in host replays a recording."""
    events = (FOLDER / f"{name}.jsonl").read_bytes()
    done = home.call(need("node"), REPO / "tests/rig" / host, plugin, *options, input=events)
    assert (done.returncode, done.stderr) == (0, "")
    payloads = [json.loads(line) | {"pid": os.getpid()} for line in done.stdout.splitlines()]
    return [{"at": payload["at"] / 1000, "payload": payload} for payload in payloads]
