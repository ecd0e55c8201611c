"""The servers of OpenCode V1 and V2."""

from tests.rig import eventually
from tests.rig.banners import wire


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
