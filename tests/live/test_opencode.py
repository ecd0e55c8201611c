"""OpenCode V1 and V2: their own interface in tmux, and their server."""

from tests.rig.banners import wire
from tests.rig.steps import Fail, Stall

APPROVAL = "Permission required"


def test_each_wait_of_a_session_is_told_once_and_withdrawn(opencode, model, desktop):
    banners = wire(opencode, desktop)
    terminal = opencode.open(daemon=True)

    terminal.submit(model.script(opencode.shell("touch file"), rest := Stall()))
    terminal.wait_for(APPROVAL)
    banners.expect("approval")
    terminal.press("Enter")
    rest.wait()
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")

    # A question is answered, and the rest of its turn interrupted.
    terminal.submit(model.script(opencode.question(), rest := Stall()))
    terminal.wait_for("Warm")
    banners.expect("question")
    terminal.press("Enter")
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
    terminal.wait_for(APPROVAL)
    banners.expect("approval")
    terminal.press("Enter")
    rest.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    rest.release()
    banners.expect("finished")
    banners.expect_no_change()


def test_sessions_of_one_server_each_have_their_own_banner(opencode, model, desktop):
    wire(opencode, desktop)
    server = opencode.serve()
    for steps in ([], [], [opencode.shell("touch file")]):
        server.submit(server.new_session(), model.script(*steps))
    desktop.wait_for(3)
    titles = ["✅ OpenCode finished", "✅ OpenCode finished", "🔐 OpenCode needs approval"]
    assert sorted(banner.title for banner in desktop.showing) == titles
