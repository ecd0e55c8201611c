"""Codex's own interface, in tmux."""

import json

import pytest

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.codex import Codex
from tests.rig.hooks import log
from tests.rig.steps import UNTIL_GO, Call, Fail, Say, Stall
from tests.rig.terminal import Terminal

APPROVAL = "Would you like to run the following command?"


@pytest.fixture
def old_codex(home, model):
    return Codex(home, model, folder="older")


def test_each_wait_of_a_session_is_told_once_and_withdrawn(codex, home, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open(daemon=True)

    # The banner goes while the approved command still runs. The rest of the turn is interrupted.
    terminal.submit(model.script(codex.shell(UNTIL_GO), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(APPROVAL)
    eventually((home.project / "started").exists)
    banners.expect_withdrawal()
    (home.project / "go").touch()
    rest.wait()
    terminal.press("Escape")
    terminal.wait_for("interrupted")
    banners.expect_no_change()

    # A subagent's approval is the session's. Its finish is nothing.
    child = model.script(codex.shell("touch child"))
    terminal.submit(model.script(codex.subagent(child), codex.wait_for_subagent(), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")

    terminal.submit(model.script(Fail(429)))
    banners.expect("failed")

    terminal.submit(model.script(codex.shell("touch refused")))
    terminal.wait_for(APPROVAL)
    banners.expect("approval")
    terminal.press("Escape")
    banners.expect_withdrawal()

    # This kind of question leaves the turn running, and covers its finish.
    terminal.submit(prompt := model.script(codex.async_question()))
    banners.expect("question")
    eventually(lambda: len(model.asked(prompt)) == 2)
    banners.expect_no_change()


def test_plan_mode_asks_a_question_and_proposes_a_plan(codex, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open()
    prompt = model.script(codex.question(), plan := Stall(codex.plan()), rest := Stall())
    terminal.submit(f"/plan {prompt}")
    banners.expect("question")
    terminal.confirm("Warm")
    plan.wait()
    banners.expect_withdrawal()
    plan.release()
    banners.expect("plan")
    terminal.confirm("Implement this plan?")
    rest.wait()
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")


def test_an_approval_that_the_reviewer_model_decides_is_no_wait(codex, home, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open("-c", "approvals_reviewer=auto_review")
    review = Stall(Say(json.dumps({"outcome": "allow"})))
    terminal.submit(model.script(codex.shell("touch file"), review))
    review.wait()
    banners.expect_no_change()
    review.release()
    banners.expect("finished")
    assert (home.project / "file").exists()


def test_features_that_ask_without_a_permission_request(codex, home, model, desktop):
    banners = wire(codex, desktop)
    features = ["request_permissions_tool", "default_mode_request_user_input"]
    terminal = codex.open(*(f"--enable={name}" for name in features))
    network = Call("request_permissions", {"permissions": {"network": {"enabled": True}}})
    terminal.submit(model.script(network, question := Stall(codex.question())))
    banners.expect("approval")
    terminal.confirm("Would you like to grant these permissions?")
    banners.expect_withdrawal()
    question.release()
    banners.expect("question")  # Without its feature, Codex refuses this outside Plan mode.
    terminal.confirm("Warm")
    banners.expect("finished")

    terminal = codex.open("--enable=request_permissions_tool", "--ask-for-approval=never")
    terminal.submit(model.script(network, rest := Stall()))
    rest.wait()
    banners.expect_no_change()


def test_a_goals_turn_is_no_finish_however_late_the_next_one_starts(codex, home, model, desktop):
    home.settings("[hold]\nfinished = 0")
    banners = wire(codex, desktop)
    last = Stall(codex.tool("goals__update_goal", {"status": "complete"}))
    codex.open().submit(f"/goal {model.script(Say(), Say(), last)}")
    last.wait()
    eventually(lambda: [entry["reason"] for entry in log(home)] == ["goal_active"] * 2)
    last.release()
    banners.expect("finished")


def test_a_release_with_no_hook_for_a_failure(old_codex, home, model, desktop):
    banners = wire(old_codex, desktop)
    assert "Upgrade to Codex 0.164.0" in home.run("doctor").stdout
    old_codex.run(model.script(Fail(401), Fail(401)))
    banners.expect("failed")
    home.call("dunstctl", "close-all")

    terminal = Terminal(home, "codex")
    terminal.wait_for("· ~/shop")
    terminal.submit(model.script(Fail(401), Fail(401)))
    banners.expect("failed")
    terminal.submit(model.script(rest := Stall()))
    rest.wait()
    terminal.press("Escape")
    eventually(lambda: "idle" in home.run("status").stdout)
    terminal.submit(model.script(Say("")))
    banners.expect("finished")
    banners.expect_no_change()


def test_a_goal_is_finished_only_after_its_last_turn(codex, model, desktop):
    banners = wire(codex, desktop)
    last = Stall(codex.tool("goals__update_goal", {"status": "complete"}))
    codex.open().submit(f"/goal {model.script(Say(), Say(), last)}")
    last.wait()
    banners.expect_no_change()
    last.release()
    banners.expect("finished")
    banners.expect_no_change()


@pytest.mark.parametrize(("last", "kind"), [(Fail(500), "failed"), (Say(), "finished")])
def test_a_failed_request_is_not_told_while_it_is_retried(codex, model, desktop, last, kind):
    banners = wire(codex, desktop)
    codex.open().submit(model.script(Fail(500), retry := Stall(last)))
    retry.wait()
    banners.expect_no_change()
    retry.release()
    banners.expect(kind)
    banners.expect_no_change()


def test_an_agent_that_codex_runs_is_not_told(codex, claude, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open("--dangerously-bypass-approvals-and-sandbox")
    inner = model.script()
    # Codex hides keys from its commands, and its login shell resets PATH.
    command = f"ANTHROPIC_API_KEY=dummy {claude.home.bin}/claude -p {inner} </dev/null"
    terminal.submit(model.script(codex.tool("exec_command", {"cmd": command}), rest := Stall()))
    rest.wait()
    eventually(lambda: model.asked(inner))
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")
