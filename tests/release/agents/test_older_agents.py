"""Releases of the agents from about six months before the pinned ones."""

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.claude import Claude
from tests.rig.codex import Codex
from tests.rig.opencode import OpenCode
from tests.rig.steps import Call, Fail, Say, Stall
from tests.rig.terminal import Terminal


def approve_and_finish(home, banners, terminal, prompt, dialog):
    terminal.submit(prompt)
    banners.expect("approval")
    terminal.confirm(dialog)
    eventually((home.project / "approved").exists)
    banners.expect("finished")


def test_claude_code(home, model, desktop):
    claude = Claude(home, model, folder="older")
    assert "Put `claude` 2.1.358 or newer on PATH" in home.run("setup").stdout
    banners, prompt = wire(claude, desktop), model.script(claude.shell("touch approved"))
    approve_and_finish(home, banners, claude.open(mode="default"), prompt, "want to proceed?")


def test_codex(home, model, desktop):
    banners = wire(Codex(home, model, folder="older"), desktop)
    terminal = Terminal(home, "codex")
    terminal.wait_for("· ~/shop")
    outside = {"sandbox_permissions": "require_escalated", "justification": "To write."}
    prompt = model.script(Call("exec_command", {"cmd": "touch approved", **outside}))
    approve_and_finish(home, banners, terminal, prompt, "Would you like to run")


def test_a_codex_with_no_hook_for_a_failure(home, model, desktop):
    old_codex = Codex(home, model, folder="older")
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


def test_opencode(home, model, desktop):
    opencode = OpenCode(home, model, 1, folder="older")
    banners, prompt = wire(opencode, desktop), model.script(opencode.shell("touch approved"))
    approve_and_finish(home, banners, opencode.open(), prompt, "Allow once")
