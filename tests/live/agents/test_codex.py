"""Codex's own interface, in tmux."""

import json
import time

import pytest

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.hooks import log
from tests.rig.steps import Call, Fail, Say, Stall


def ask_for_a_plan(terminal, model, prompt):
    """While it is still starting, Codex refuses the command and leaves it typed."""
    terminal.submit(f"/plan {prompt}")
    tries = 1

    def is_taken():
        nonlocal tries
        if terminal.screen.count("'/plan' is disabled") >= tries:
            tries += 1
            time.sleep(2)
            terminal.press("Enter")
        return model.asked(prompt)

    eventually(is_taken, explain=lambda: terminal.screen)


def test_plan_mode_asks_a_question_and_proposes_a_plan(codex, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open()
    prompt = model.script(codex.question(), plan := Stall(codex.plan()), rest := Stall())
    ask_for_a_plan(terminal, model, prompt)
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
