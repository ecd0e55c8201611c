"""[command.NAME], with real programs."""

import json
import re

import psutil

from agent_notify.channels.command import STOPPED_AFTER
from tests.rig import REPO, eventually
from tests.rig.barrier import settle
from tests.rig.hooks import log
from tests.rig.relay import tell

RECORDING = '[command.light]\nrun = ["sh", "-c", "cat >>\\"$0\\"", "~/events"]\n'


def events(home):
    path = home.path / "events"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def outcomes(home):
    return {each["channel"]: each for each in log(home)[-1]["channels"]}


def test_it_gets_the_webhooks_json_and_then_the_end_even_from_a_later_worker(home, desktop):
    home.settings(RECORDING)
    tell(home, "shop", "approval")
    [first] = eventually(lambda: events(home))
    assert (first["kind"], first["title"], first["body"]) == (
        "approval", "🔐 aider needs approval", "shop",
    )  # fmt: skip
    eventually(lambda: outcomes(home)["command.light"]["status"] == "submitted")
    home.kill_workers()
    tell(home, "shop", "working")
    eventually(lambda: events(home) == [first, first | {"ended": True}], explain=lambda: log(home))
    assert "handed to command.light" in home.run("log").stdout


def test_a_sessions_text_reaches_it_only_on_stdin_and_is_not_stored(home, desktop):
    script = 'echo "$@" >~/arguments; env >~/variables; cat >>~/events'
    home.settings(f"[command.light]\nrun = ['sh', '-c', '{script}', 'sh']\ndetail = 'full'\n")
    text = "$(touch ~/ran) `touch ~/ran`"
    asking = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": text}]}}
    home.hook("claude", {"hook_event_name": "PermissionRequest", "session_id": "s"} | asking)
    assert text in eventually(lambda: events(home))[0]["body"]
    settle(home)
    kept = [home.path / "arguments", home.path / "variables", *home.state.glob("history.db*")]
    assert not [path for path in kept if b"touch" in path.read_bytes()]
    assert not (home.path / "ran").exists()


def test_the_manuals_light_is_on_for_as_long_as_the_request_is_open(home, desktop):
    manual = (REPO / "docs/settings.md").read_text("utf-8")
    home.settings(re.search(r"\[command\.light].*?(?=```)", manual, re.DOTALL)[0])
    tell(home, "shop", "approval")
    eventually(lambda: list(home.path.glob(".waiting-*")), explain=lambda: log(home))
    tell(home, "shop", "working")
    eventually(lambda: not list(home.path.glob(".waiting-*")))


def test_kinds_and_after_apply_to_it(home, desktop):
    home.settings(f'{RECORDING}kinds = ["approval"]\nafter = "1h"\n')
    tell(home, "shop", "approval")
    tell(home, "blog", "failed")
    desktop.wait_for(2)
    settle(home)
    assert events(home) == []
    assert "not in command.light.kinds" in home.run("log").stdout


def test_it_comes_under_the_desktops_consent(home, desktop):
    home.settings(RECORDING)
    home.write(".codex/config.toml", "")
    assert home.run("setup", "--webhook").returncode == 0
    home.hook("codex", {"hook_event_name": "Stop", "session_id": "s", "turn_id": "t"})
    eventually(lambda: log(home) and outcomes(home)["command.light"]["reason"] == "no_consent")


def test_one_that_is_missing_fails_hangs_or_floods_delays_nothing_and_is_logged(home, desktop):
    commands = {
        "missing": ["no-such-program"],
        "failing": ["false"],
        "hanging": ["sh", "-c", "sleep 600 & wait"],
        "flooding": ["yes"],
    }
    home.settings("".join(f"command.{name}.run = {run}\n" for name, run in commands.items()))

    def running():
        names = []
        for process in home.processes():
            try:
                names.append(process.name())
            except psutil.Error:
                continue
        return {"sleep", "yes"}.intersection(names)

    tell(home, "shop", "approval")
    desktop.wait_for(1)
    eventually(lambda: len(running()) == 2)
    assert outcomes(home)["desktop"]["status"] in ("sending", "submitted")
    stopped = f"It was stopped after {STOPPED_AFTER:.0f} seconds."
    expected = ["no-such-program does not start", "It exited with 1.", stopped, stopped]

    def are_logged():
        said = [outcomes(home)[f"command.{name}"]["explanation"] for name in commands]
        return all(map(str.startswith, said, expected))

    eventually(are_logged, explain=lambda: outcomes(home))
    eventually(lambda: not running())
    assert "no-such-program is not a program" in home.run("doctor").stdout


def test_send_does_not_wait_for_a_slow_one(home, desktop):
    script = "until [ -e ~/go ]; do sleep 0.1; done; exit 3"
    home.settings(f"command.slow.run = ['sh', '-c', '{script}']\n")
    receipt = json.loads(home.run("send", "Done", "--json").stdout)
    assert [each["status"] for each in receipt["channels"]] == ["submitted", "submitted"]
    home.write("go", "")
    eventually(lambda: log(home)[-1]["explanation"] == "command.slow: It exited with 3.")


def test_a_projects_own_files_cannot_set_one(home, desktop):
    for name in ("config.toml", ".agent-notify.toml", "agent-notify/config.toml"):
        home.write(home.project / name, RECORDING)
    event = {"agent": "aider", "kind": "approval", "cwd": str(home.project)}
    home.hook("", event, cwd=home.project, env={"XDG_CONFIG_HOME": home.project})
    desktop.wait_for(1)
    settle(home)
    assert events(home) == []
