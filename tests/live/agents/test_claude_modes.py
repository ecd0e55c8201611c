"""Claude Code where there is not one person at one prompt."""

import json
import re
import subprocess

import pytest

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.steps import UNTIL_GO, Call, Fail, Say, Stall
from tests.rig.stored import count_open_requests
from tests.rig.terminal import Terminal

APPROVAL = "Do you want to proceed?"


def test_a_background_session_asks_and_finishes(claude, home, model, desktop):
    home.settings("[quiet]\nheadless = true")  # It is no headless run.
    banners = wire(claude, desktop)
    prompt = model.script(claude.shell("touch file"), rest := Stall())
    started = home.call("claude", "--bg", "--permission-mode", "manual", prompt, cwd=home.project)
    banners.expect("approval")
    assert json.loads(home.run("status", "--json").stdout)[0]["state"] == "approval"
    Terminal(home, "claude", "attach", re.search(r"[0-9a-f]{8}", started.stdout)[0]).confirm(
        APPROVAL
    )
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")
    banners.expect_no_change()


def test_an_sdk_host_is_told_of_what_it_leaves_to_a_person(claude, home, model, desktop):
    banners = wire(claude, desktop)
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    asking = ["--permission-prompt-tool", "stdio", "--permission-mode", "manual"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}
    host = home.spawn("claude", *streams, *asking, env=env, cwd=home.project, **pipes)

    def send(message):
        print(json.dumps(message), file=host.stdin, flush=True)

    def next_request():
        return next(m for m in map(json.loads, host.stdout) if m["type"] == "control_request")

    def allow(request):
        decision = {"behavior": "allow", "updatedInput": request["request"]["input"]}
        response = {"subtype": "success", "request_id": request["request_id"], "response": decision}
        send({"type": "control_response", "response": response})

    steps = [
        claude.shell("touch one"),
        claude.shell("touch two"),
        question := Stall(claude.question()),
    ]
    send({"type": "user", "message": {"role": "user", "content": model.script(*steps)}})
    allow(next_request())  # The host's own rules decide the first.
    request = next_request()
    banners.expect("approval")
    allow(request)
    banners.expect_withdrawal()
    question.release()
    request = next_request()
    banners.expect("question")
    allow(request)
    banners.expect("finished")
    banners.expect_no_change()
    host.stdin.close()
    host.stdout.close()


@pytest.mark.parametrize("mode", ["in-process", "tmux"])
def test_a_team_is_finished_when_its_lead_is(claude, home, model, desktop, mode):
    home.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    banners = wire(claude, desktop)
    terminal = claude.open("--teammate-mode", mode)
    first, second = Stall(claude.shell("touch file")), Stall()
    teammate = claude.teammate("one", model.script(first, Say(), second))
    more = Stall(Call("SendMessage", {"to": "one", "summary": "More", "message": "Go on."}))
    terminal.submit(lead := model.script(teammate, Say(), more, Say(), report := Stall()))

    first.wait()
    eventually(lambda: len(model.asked(lead)) == 2)
    banners.expect_quiet("background_work")
    first.release()
    banners.expect("approval")
    terminal.confirm(APPROVAL)

    # The teammate's finish wakes the lead, which gives it more work and stops again.
    more.wait()
    banners.expect_withdrawal()
    banners.expect_no_change()
    more.release()
    second.wait()
    eventually(lambda: len(model.asked(lead)) == 4)
    banners.expect_no_change()
    second.release()
    report.wait()
    banners.expect_no_change()
    report.release()
    banners.expect("finished")
    banners.expect_no_change()
    assert [each["state"] for each in json.loads(home.run("status", "--json").stdout)] == [
        "finished"
    ]


def test_a_lead_whose_teammates_failed_or_were_killed_is_finished(claude, home, model, desktop):
    home.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    banners = wire(claude, desktop)
    terminal = claude.open("--teammate-mode", "tmux")
    killed = claude.teammate("one", model.script(work := Stall()))
    failing = claude.teammate("two", model.script(Fail(401)))
    terminal.submit(model.script(killed, failing))
    work.wait()
    banners.expect_quiet("teammate")
    terminal.tmux("kill-pane", "-t", "%1")
    banners.expect("finished")


def test_a_monitors_events_are_quiet_until_the_last(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open("--allowedTools", "Monitor", "Bash")
    steps = "until test -e line; do sleep 0.1; done; echo step; " + UNTIL_GO
    script = home.write("shop/watch.sh", steps)
    monitor = Call(
        "Monitor", {"command": f"sh {script}", "description": "Build", "timeout_ms": 600_000}
    )
    terminal.submit(model.script(claude.load("Monitor"), monitor))
    banner = banners.expect("finished")
    (home.project / "line").touch()
    banners.expect_quiet("self_driven")
    assert banner.id not in desktop.closed
    (home.project / "go").touch()
    banners.expect("finished")


def test_a_schedules_tick_is_quiet_and_the_same_words_typed_are_not(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open("--allowedTools", "CronCreate")
    tick = model.script()
    schedule = Call("CronCreate", {"cron": "* * * * *", "prompt": tick})
    terminal.submit(model.script(claude.load("CronCreate"), schedule))
    banner = banners.expect("finished")
    banners.expect_quiet("self_driven")
    assert banner.id not in desktop.closed
    terminal.submit(tick)
    banners.expect("finished")


def test_a_workflow_is_finished_when_its_result_has_woken_the_session(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open("--allowedTools", "Workflow")
    part = model.script(work := Stall())
    script = (
        f"export const meta = {{name: 'audit', description: 'Audit'}}\nreturn await agent('{part}')"
    )
    terminal.submit(model.script(Call("Workflow", {"script": script})))
    work.wait()
    banners.expect_quiet("background_work")
    work.release()
    banners.expect("finished")
    banners.expect_no_change()


def test_a_question_behind_an_approval_takes_over_its_banner(claude, home, model, desktop):
    banners = wire(claude, desktop)
    terminal = claude.open()
    child = model.script(claude.shell(UNTIL_GO))
    terminal.submit(model.script(claude.subagent(child), question := Stall(claude.question())))
    banners.expect("approval")
    question.release()
    eventually(lambda: count_open_requests(home) == 2)
    banners.expect_no_change()
    terminal.press("Enter")  # The command goes on running, so no hook says that it was approved.
    banners.expect("question")
    terminal.confirm("Warm")
    banners.expect_withdrawal()
    (home.project / "go").touch()
    banners.expect("finished")


def test_a_run_with_an_agent_of_the_users_is_no_teammate(claude, home, model, desktop):
    home.write(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks\n---\nLook.\n")
    banners = wire(claude, desktop)
    claude.run(model.script(), "--agent", "scout")
    banners.expect("finished")
