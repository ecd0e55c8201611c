"""Each agent that speaks the Agent Client Protocol, on an editor's pipes."""

from tests.rig import eventually
from tests.rig.agent import on_agents
from tests.rig.banners import Banners, wire
from tests.rig.editor import Editor
from tests.rig.gemini import Gemini
from tests.rig.hooks import states, status
from tests.rig.steps import Fail, Stall


def walk_through_each_wait(agent, command, model, banners):
    editor = Editor(agent.home, *command)
    session = editor.new_session(agent.MODE_THAT_ASKS)

    turn = editor.prompt(session, model.script(agent.shell("touch file"), rest := Stall()))
    request = editor.next_request()
    banners.expect("approval")
    editor.choose(request, "allow_once")
    rest.wait(explain=editor.story)
    banners.expect_withdrawal()
    rest.release()
    editor.response(turn)
    banners.expect("finished")
    banners.expect_no_change()
    assert states(agent.home) == ["finished"]

    turn = editor.prompt(session, model.script(*agent.FAILURE))
    editor.response(turn)
    banners.expect("failed")

    # A denial ends the turn in some, and in the others it is stopped.
    turn = editor.prompt(session, model.script(agent.shell("touch refused"), Stall()))
    request = editor.next_request()
    banners.expect("approval")
    editor.choose(request, "reject_once")
    banners.expect_withdrawal()
    editor.stop(session)
    editor.response(turn)

    turn = editor.prompt(session, model.script(agent.shell("touch stopped")))
    request = editor.next_request()
    banners.expect("approval")
    editor.stop(session, request)
    editor.response(turn)
    banners.expect_withdrawal()
    banners.expect_no_change()
    assert [each.name for each in agent.home.project.iterdir() if each.is_file()] == ["file"]


@on_agents("claude", "codex", "opencode-v1", "opencode-v2", "copilot", "qwen", "kilo")
def test_each_wait_is_told_once_and_withdrawn(agent, model, desktop):
    walk_through_each_wait(agent, agent.for_an_editor(), model, wire(agent, desktop))


def test_gemini_tells_only_finishes_and_log_and_doctor_say_so(home, model, desktop):
    banners = wire(gemini := Gemini(home, model), desktop)
    editor = Editor(home, *gemini.for_an_editor())
    session = editor.new_session()
    editor.response(editor.prompt(session, model.script(Fail(400))))
    for choice in ("allow_once", "reject_once"):
        editor.prompt(session, model.script(gemini.shell("touch file")))
        request = editor.next_request()
        eventually(lambda: states(home) == ["working"] and not desktop.showing)
        editor.choose(request, choice)
        banners.expect("finished")
    for command in ("log", "doctor"):
        assert home.run(command).stdout.count("wrap -- gemini --acp") == 1


@on_agents("gemini", "claude", "codex")
def test_under_wrap_with_its_hooks_each_wait_is_told_once(agent, home, model, desktop):
    command = ["agent-notify", "wrap", "--", *agent.for_an_editor()]
    walk_through_each_wait(agent, command, model, wire(agent, desktop))
    assert [each["agent"] for each in status(home)] == [agent.name]
    assert "wrap" not in home.run("log").stdout


@on_agents("gemini")
def test_under_wrap_alone_each_wait_is_told_once(agent, model, desktop):
    command = ["agent-notify", "wrap", "--", *agent.for_an_editor()]
    walk_through_each_wait(agent, command, model, Banners(agent, desktop))
