"""OpenCode V1 and V2: their own interface in tmux, and their server."""

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.steps import Fail, Stall

APPROVAL = "Permission required"


def test_each_wait_of_a_session_is_told_once_and_withdrawn(opencode, model, desktop):
    banners = wire(opencode, desktop)
    terminal = opencode.open(daemon=True)

    terminal.submit(model.script(opencode.shell("touch file"), rest := Stall()))
    banners.expect("approval")
    terminal.confirm(APPROVAL)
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
    terminal.confirm(APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")

    # A refusal leaves the session idle, which is not finished.
    terminal.submit(model.script(opencode.shell("touch refused")))
    terminal.wait_for(APPROVAL)
    banners.expect("approval")
    terminal.press("Escape")
    banners.expect_withdrawal()
    banners.expect_no_change()


def test_each_session_has_its_banner_and_a_kill_ends_the_blocked_one(opencode, model, desktop):
    wire(opencode, desktop)
    server = opencode.serve()
    for steps in ([], [], [opencode.shell("touch file")]):
        server.submit(server.new_session(), model.script(*steps))
    desktop.wait_for(3)
    titles = ["✅ OpenCode finished", "✅ OpenCode finished", "🔐 OpenCode needs approval"]
    assert sorted(banner.title for banner in desktop.kept) == titles
    server.process.kill()
    eventually(lambda: sorted(banner.title for banner in desktop.kept) == titles[:2])
