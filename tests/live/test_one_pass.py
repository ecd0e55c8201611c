"""One session of each of the three main agents, in its own interface. `scripts/test` runs these."""

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.steps import UNTIL_GO, Fail, Stall


def test_each_wait_of_claude_code_is_told_once_and_withdrawn(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open()

    # No hook marks an approval, yet its banner must not last as long as the command.
    terminal.submit(model.script(claude.shell(UNTIL_GO)))
    banners.expect("approval")
    terminal.confirm(claude.APPROVAL)
    eventually((home.project / "started").exists)
    banners.expect_withdrawal()
    (home.project / "go").touch()
    banners.expect("finished")

    # A question is answered, and the rest of its turn interrupted.
    terminal.submit(model.script(claude.question(), rest := Stall()))
    banners.expect("question")
    terminal.confirm("Warm")
    rest.wait()
    banners.expect_withdrawal()
    terminal.press("Escape")
    terminal.wait_for("Interrupted")
    banners.expect_no_change()

    terminal.submit(model.script(Fail(429)))
    banners.expect("failed")

    # The parent stops while its subagent works, and is woken by the result.
    child = model.script(work := Stall(claude.shell("touch child")))
    terminal.submit(parent := model.script(claude.subagent(child)))
    work.wait()
    eventually(lambda: len(model.asked(parent)) == 2)
    banners.expect_withdrawal()
    banners.expect_quiet("background_work")
    work.release()
    banners.expect("approval")
    terminal.confirm(claude.APPROVAL)
    banners.expect("finished")
    banners.expect_no_change()

    terminal.submit("/exit")
    banners.expect_withdrawal()


def test_each_wait_of_codex_is_told_once_and_withdrawn(codex, home, model, desktop):
    banners = wire(codex, desktop)
    terminal = codex.open(daemon=True)

    # The banner goes while the approved command still runs. The rest of the turn is interrupted.
    terminal.submit(model.script(codex.shell(UNTIL_GO), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(codex.APPROVAL)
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
    terminal.confirm(codex.APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")

    terminal.submit(model.script(Fail(429)))
    banners.expect("failed")

    terminal.submit(model.script(codex.shell("touch refused")))
    terminal.wait_for(codex.APPROVAL)
    banners.expect("approval")
    terminal.press("Escape")
    banners.expect_withdrawal()

    # This kind of question leaves the turn running, and covers its finish.
    terminal.submit(prompt := model.script(codex.async_question()))
    banners.expect("question")
    eventually(lambda: len(model.asked(prompt)) == 2)
    banners.expect_no_change()


def test_each_wait_of_opencode_is_told_once_and_withdrawn(opencode, model, desktop):
    banners = wire(opencode, desktop)
    terminal = opencode.open(daemon=True)

    terminal.submit(model.script(opencode.shell("touch file"), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(opencode.APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")

    # A question is answered, and the rest of its turn interrupted.
    terminal.submit(model.script(opencode.question(), rest := Stall()))
    banners.expect("question")
    terminal.confirm("Warm")
    rest.wait()
    banners.expect_withdrawal()
    terminal.press("Escape")
    terminal.wait_for("again to interrupt")
    terminal.press("Escape")
    terminal.wait_for("interrupted")
    banners.expect_no_change()

    terminal.submit(model.script(Fail(401)))
    banners.expect("failed")

    # A subagent's approval is the session's. Its finish is nothing.
    child = model.script(opencode.shell("touch child"))
    terminal.submit(model.script(opencode.subagent(child), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(opencode.APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")

    # A refusal leaves the session idle, which is not finished.
    terminal.submit(model.script(opencode.shell("touch refused")))
    terminal.wait_for(opencode.APPROVAL)
    banners.expect("approval")
    terminal.press("Escape")
    banners.expect_withdrawal()
    banners.expect_no_change()
