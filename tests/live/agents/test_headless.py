"""The main job, on each real agent: set up, run one turn, get one banner."""

import shlex

from tests.rig import need
from tests.rig.agent import EVERY_AGENT, on_agents
from tests.rig.banners import Banners, wire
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


@on_agents(*EVERY_AGENT)
def test_a_prompt_on_stdin_has_its_finish_and_its_failure_told(agent, model, desktop):
    banners = wire(agent, desktop)
    agent.run_on_stdin(model.script(*agent.FAILURE))
    banners.expect("failed")
    assert "answer" in agent.run_on_stdin(model.script()).stdout
    assert [each.title for each in desktop.wait_for(2)[1:]] == [f"✅ {agent.label} finished"]


@on_agents(*EVERY_AGENT)
def test_a_run_by_another_agent_is_quiet(request, agent, home, model, desktop):
    claude = agent if agent.name == "claude" else request.getfixturevalue("claude")
    wire(agent, desktop)
    banners = Banners(claude, desktop)
    command = shlex.join(agent.headless(child := model.script()))
    inner = home.stand_in("inner", f"ANTHROPIC_API_KEY=dummy {command} </dev/null")
    claude.run(model.script(claude.shell(str(inner))), "--allowedTools", "Bash")
    assert model.asked(child)
    banners.expect("finished")
    banners.expect_quiet("nested")


def test_a_run_in_a_sandbox_that_ends_with_it_gives_its_banner(claude, home, model, desktop):
    banners = wire(claude, desktop)
    apart = ["--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    command = [need("bwrap"), "--dev-bind", "/", "/", *apart, "claude", "-p", model.script()]
    assert "answer" in home.call(*command, cwd=home.project).stdout
    home.run("status")  # On a busy machine the sandbox ends first, and this takes up what it left.
    banners.expect("finished")
