"""Claude Code's own interface, in tmux."""

import json
import os
import signal

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.steps import Say, Stall


def test_a_plan_is_told_as_one(claude, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open(mode="plan")
    terminal.submit(model.script(*claude.plan(), rest := Stall()))
    banners.expect("plan")
    terminal.confirm("Would you like to proceed?")
    rest.wait()
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")


def test_a_stop_that_a_slow_hook_blocks_is_no_finish(claude, home, model, desktop):
    check = "test -e checked && exit; touch checked; until test -e go; do sleep 0.1; done"
    hook = {"type": "command", "command": f"{check}; echo Keep going >&2; exit 2"}
    home.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    banners = wire(claude, desktop)
    claude.open().submit(model.script(Say(), rest := Stall()))
    eventually((home.project / "checked").exists)
    banners.expect_no_change()
    (home.project / "go").touch()
    rest.wait()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")


def test_a_run_inside_a_session_is_not_told(claude, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open("--allowedTools", "Bash")
    inner = model.script()
    terminal.submit(model.script(claude.shell(f"claude -p {inner} >/dev/null"), rest := Stall()))
    rest.wait()
    assert model.asked(inner)
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")


def test_a_killed_session_leaves_no_banner_and_no_wait(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open()
    terminal.submit(model.script(claude.shell("touch file")))
    banners.expect("approval")
    assert home.run("status", "--count").stdout.strip() == "1"
    os.kill(terminal.pid, signal.SIGKILL)
    banners.expect_withdrawal()
    assert home.run("status", "--count").stdout.strip() == "0"


def test_remove_withdraws_the_banner_of_a_session_that_goes_on(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open()
    terminal.submit(model.script(claude.shell("touch file")))
    banners.expect("approval")
    assert home.run("remove").returncode == 0
    banners.expect_withdrawal()
    terminal.confirm(claude.APPROVAL)
    terminal.wait_for("answer.")
    banners.expect_no_change()
