"""Gemini CLI, Copilot CLI, Qwen Code, Pi and Kilo: their own interfaces in tmux, and headless."""

import re
import shlex
import time

from tests.rig import eventually
from tests.rig.agent import on_agents
from tests.rig.banners import wire
from tests.rig.copilot import Copilot
from tests.rig.hooks import log, states, status
from tests.rig.kilo import Kilo
from tests.rig.stand_ins import free_port
from tests.rig.steps import UNTIL_GO, Call, Fail, Stall
from tests.rig.terminal import Terminal

on_each = on_agents("gemini", "copilot", "qwen", "pi", "kilo")


def interrupt(agent, terminal):
    terminal.wait_for(agent.BUSY)

    def has_stopped():
        for _ in range(2 if agent.name in ("copilot", "kilo") else 1):
            terminal.press("Escape")
            time.sleep(0.3)
        return any(time.sleep(0.5) or states(agent.home) == ["idle"] for _ in range(10))

    eventually(has_stopped, explain=lambda: terminal.screen)


@on_each
def test_each_wait_is_told_once_and_withdrawn(agent, home, model, desktop):
    banners = wire(agent, desktop)
    terminal = agent.open()

    # The banner goes at the keypress, long before the command ends.
    terminal.submit(model.script(agent.shell(UNTIL_GO)))
    banners.expect("approval")
    terminal.confirm(agent.APPROVAL)
    eventually((home.project / "started").exists)
    banners.expect_withdrawal()
    (home.project / "go").touch()
    banners.expect("finished")

    terminal.submit(model.script(Fail(400)))
    banners.expect("failed")

    # A question is answered, and the rest of its turn interrupted.
    terminal.submit(model.script(agent.question(), rest := Stall()))
    banners.expect("question")
    terminal.wait_for("Warm")
    eventually(lambda: terminal.press("Enter") or rest.reached.wait(1))
    banners.expect_withdrawal()
    interrupt(agent, terminal)
    banners.expect_no_change()

    # Esc on a dialog has no hook in most of them. Pi's gate then lets the turn go on.
    terminal.press("C-u")
    terminal.submit(model.script(agent.shell("touch refused"), Stall()))
    banners.expect("approval")
    terminal.wait_for(agent.APPROVAL)
    terminal.press("Escape")
    if agent.name == "kilo":
        terminal.confirm("Reject permission")
    banners.expect_withdrawal()


@on_each
def test_a_headless_run_can_notify_and_tells_how_it_ended(agent, home, model, desktop):
    banners = wire(agent, desktop, "--mcp")
    agent.run(model.script(Fail(400)))
    banners.expect("failed")

    prompt = model.script(*agent.notify({"title": "Halfway"}))
    done = agent.run(prompt, *agent.WITHOUT_ASKING)
    assert done.returncode == 0, done.stdout + done.stderr
    titles = [banner.title for banner in desktop.wait_for(3)]
    assert titles[1:] == ["Halfway", f"✅ {agent.label} finished"]
    *_, sent, finish = log(home)
    assert (sent["agent"], sent["session"]) == (agent.name, finish["session"])


@on_each
def test_with_our_program_gone_the_agent_works_and_shows_nothing_of_it(agent, home, model, desktop):
    wire(agent, desktop)
    home.executable.unlink()
    (home.state / "listening").touch()  # Even the hooks of a tool call now try to run it.
    terminal = agent.open()
    terminal.submit(prompt := model.script(agent.question(), agent.shell("touch done")))
    terminal.wait_for("Warm")
    eventually(lambda: terminal.press("Enter") or (home.project / "done").exists())
    terminal.wait_for("A confidential answer.")
    assert len(model.asked(prompt)) == 3
    eventually(lambda: not re.search(r"agent-notify(?!\.js)|ENOENT|ook.* fail", terminal.screen))
    assert desktop.shown == []


@on_each
def test_an_agent_that_it_runs_is_quiet(agent, claude, home, model, desktop):
    banners = wire(agent, desktop)
    command = shlex.join(["claude", "-p", child := model.script()])
    inner = home.stand_in("inner", f"ANTHROPIC_API_KEY=dummy {command}")  # Some agents strip keys.
    step = Call("bash", {"command": str(inner)}) if agent.name == "pi" else agent.shell(str(inner))
    done = agent.run(model.script(step), *agent.WITHOUT_ASKING)
    assert model.asked(child), done.stdout + done.stderr
    banners.expect("finished")
    banners.expect_quiet("nested")


def test_copilots_turn_is_not_finished_while_a_subagent_will_wake_it(home, model, desktop):
    banners = wire(copilot := Copilot(home, model), desktop)
    terminal = copilot.open()
    child = model.script(work := Stall(copilot.shell("touch child")))
    terminal.submit(parent := model.script(copilot.background_subagent(child)))
    work.wait()
    eventually(lambda: len(model.asked(parent)) == 2)
    banners.expect_quiet("background_work")
    work.release()
    banners.expect("approval")
    terminal.confirm(copilot.APPROVAL)
    banners.expect("finished")


def test_kilos_plan_dialog_and_its_offer_of_a_review_are_told(home, model, desktop):
    banners = wire(kilo := Kilo(home, model), desktop)
    home.write(home.project / ".kilo/plans/cart.md", "# A plan\n")
    terminal = kilo.open("--agent", "plan")
    review = {"suggest": "Review it?", "actions": [{"label": "Review", "prompt": "Review it."}]}
    plan = Call("plan_exit", {"path": ".kilo/plans/cart.md"})
    terminal.submit(model.script(plan, work := Stall(Call("suggest", review))))
    banners.expect("plan")
    terminal.wait_for("Continue here")
    terminal.press("Down")
    terminal.confirm("Ready to implement?")
    work.wait()
    banners.expect_withdrawal()
    work.release()
    banners.expect("finished")


def test_a_kilo_that_is_attached_to_a_server_is_found_in_its_own_pane(home, model, desktop):
    banners = wire(kilo := Kilo(home, model), desktop)
    server = Terminal(home, "kilo", "serve", "--port", str(port := free_port()))
    server.wait_for("listening")
    terminal = kilo.open("attach", f"http://127.0.0.1:{port}")
    terminal.submit(model.script(kilo.shell("touch file")))
    banners.expect("approval")
    assert [row["where"].split()[-1] for row in status(home)] == [terminal.pane]
