"""The main job, on each real agent: set up, run one turn, get one banner."""

from tests.rig.banners import wire
from tests.rig.model import PRIVATE
from tests.rig.steps import Fail


def test_a_run_gives_one_banner_after_setup_and_none_after_remove(agent, home, model, desktop):
    banners = wire(agent, desktop)
    assert "answer" in agent.run(model.script()).stdout
    banners.expect("finished")
    banners.expect_no_change()
    kept = [path for path in home.state.rglob("*") if path.is_file()]
    assert kept
    assert not [path for path in kept if PRIVATE.encode() in path.read_bytes()]

    assert home.run("remove").returncode == 0
    banners.expect_withdrawal()
    assert "answer" in agent.run(model.script()).stdout
    banners.expect_no_change()


def test_a_run_that_fails_says_so_once_though_its_process_is_gone(agent, model, desktop):
    banners = wire(agent, desktop)
    agent.run(model.script(Fail(401), Fail(401)))  # Codex tries twice.
    banners.expect("failed")
    banners.expect_no_change()


def test_an_approval_that_a_run_refuses_by_itself_is_no_wait(agent, home, model, desktop):
    banners = wire(agent, desktop)
    agent.run(model.script(agent.shell("touch file")))
    assert not (home.project / "file").exists()
    banners.expect("finished")
