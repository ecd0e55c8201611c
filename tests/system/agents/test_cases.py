"""Small inputs for faults that people have reported of such tools, through the installed hooks.

In a case, `right` says what should happen. `files` are made in the home folder first, `env` is the
hook's environment, and the session has a live process unless `no_pid`. `rewrite_settings` edits
what setup wrote. A step is an event, a status file, a wait until the worker has settled, a mark,
or an expectation.
"""

import json
from pathlib import Path

import pytest

from tests.rig import eventually, hooks
from tests.rig.barrier import settle

CASES = {path.stem: path for path in Path(__file__).with_name("cases").glob("*.json")}


def expect(desktop, mark, texts):
    shown = desktop.wait_for(mark + len(texts))[mark:]
    assert len(shown) == len(texts), shown
    assert all(text in f"{b.title} {b.body}" for text, b in zip(texts, shown, strict=True)), shown


@pytest.mark.parametrize("name", sorted(CASES))
def test_case(home, desktop, name):
    text = CASES[name].read_text().replace("{HOME}", str(home.path)).replace("{BIN}", str(home.bin))
    case = json.loads(text)
    for path, content in case.get("files", {}).items():
        home.write(path, content)
    installed = hooks.install(home, case["agent"])
    for old, new in case.get("rewrite_settings", {}).items():
        installed.path.write_text(installed.path.read_text().replace(old, new))
    pid = home.spawn("sleep", "600").pid
    env = case.get("env", {}) | ({} if case.get("no_pid") else {"CLAUDE_PID": pid})
    mark, done = 0, None
    for step in case["steps"]:
        match step:
            case {"event": payload}:
                done = installed.fire(payload, env=env)
                eventually(lambda: not list(home.state.glob("desks/*/spool/*.json")))
            case {"status_file": status}:
                home.write(f".claude/sessions/{pid}.json", json.dumps(status))
            case {"settle": _}:
                settle(home)
            case {"mark": _}:
                mark = len(desktop.shown)
            case {"expect_so_far": texts}:
                expect(desktop, 0, texts)
            case {"expect_since_mark": texts}:
                expect(desktop, mark, texts)
            case {"expect_hook_quiet": _}:
                assert hooks.is_silent(done)
            case _:
                assert home.run(*step["expect_exit_0"]).returncode == 0
