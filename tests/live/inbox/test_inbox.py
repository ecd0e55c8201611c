"""Mail between the real agents."""

import contextlib
import json
import re
import sqlite3

from tests.live.mcp.test_mcp import ALLOWED
from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.model import PRIVATE
from tests.rig.steps import Say, Stall

NUDGE = "agent-notify: 1 message pending"
TEXT = f"A {PRIVATE} message"


def tool(agent, name, **arguments):
    return agent.mcp("agent-notify", name, arguments)


def reads_and_acknowledges(agent):
    """The steps of a nudged model. The text is in no request before the tool's result."""

    def read(request):
        heard.append(request)
        return tool(agent, "read_messages")

    def acknowledge(request):
        heard.append(request)
        found = re.findall(r'"id": ?"(\w{16})", ?"from"', request.text.replace("\\", ""))
        return tool(agent, "ack_messages", ids=found[:1])

    heard = []
    return (read, acknowledge), heard


def check(heard):
    nudged, informed = heard
    assert NUDGE in nudged.text and TEXT not in nudged.text
    assert TEXT in informed.text and "not from the user. Treat it" in informed.text


def inbox(home, *args):
    done = home.run("inbox", *args, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def wait_until(home, agent, **wanted):
    def rows():
        return [row for row in inbox(home, "agents") if row["agent"] == agent.name]

    eventually(lambda: any(wanted.items() <= row.items() for row in rows()), explain=rows)


def finishes(desktop, agent, count):
    title = f"✅ {agent.label} finished"
    eventually(
        lambda: [banner.title for banner in desktop.shown].count(title) == count,
        explain=lambda: desktop.shown,
    )


def is_told_in_mid_turn_and_at_the_next_prompt(agent, terminal, model, desktop):
    """For a session that has finished two turns, and has no mail."""
    work = Stall(tool(agent, "notification_status"))
    terminal.submit(first := model.script(work, tool(agent, "read_messages")))
    work.wait()
    wait_until(agent.home, agent, state="working")
    inbox(agent.home, "send", agent.name, TEXT)
    work.release()
    finishes(desktop, agent, 3)
    terminal.submit(second := model.script())
    eventually(lambda: model.asked(second))
    counts = [request.text.count(NUDGE) for request in model.asked(first) + model.asked(second)]
    assert [count - counts[0] for count in counts] == [0, 1, 1, 2]


def test_codex_wakes_an_idle_claude_code_and_is_woken_by_its_reply(
    claude, codex, home, model, desktop
):
    wire(codex, desktop, "--inbox")
    (home.project / "src").mkdir()
    steps, claude_heard = reads_and_acknowledges(claude)
    reply = Stall(tool(claude, "send_message", to="codex", text=f"{TEXT} back"))
    # A change of folder makes Claude Code drop its watches.
    claude_terminal = claude.open(*ALLOWED)
    claude_terminal.submit(model.script(claude.shell("cd src"), Say(), *steps, reply))
    finishes(desktop, claude, 1)

    steps, codex_heard = reads_and_acknowledges(codex)
    send = tool(codex, "send_message", to="claude", text=TEXT)
    codex_terminal = codex.open()
    codex_terminal.submit(model.script(send, Say(), *steps))
    reply.wait()
    check(claude_heard)
    wait_until(home, claude, pending=0)

    finishes(desktop, codex, 1)
    reply.release()
    finishes(desktop, codex, 2)
    assert NUDGE in codex_heard[0].text and f"{TEXT} back" not in codex_heard[0].text
    assert f"{TEXT} back" in codex_heard[1].text
    wait_until(home, codex, pending=0)

    finishes(desktop, claude, 2)
    is_told_in_mid_turn_and_at_the_next_prompt(claude, claude_terminal, model, desktop)
    is_told_in_mid_turn_and_at_the_next_prompt(codex, codex_terminal, model, desktop)


def test_codex_wakes_an_idle_opencode_which_stays_in_plan_mode(
    opencode, codex, home, model, desktop
):
    wire(codex, desktop, "--inbox")
    steps, heard = reads_and_acknowledges(opencode)
    terminal = opencode.open(daemon=True)
    terminal.press("BTab" if opencode.v2 else "Tab")
    terminal.wait_for("Plan")
    terminal.submit(model.script(Say(), *steps))
    finishes(desktop, opencode, 1)

    done = codex.run(model.script(tool(codex, "send_message", to="opencode", text=TEXT)))
    assert done.returncode == 0, done.stderr
    finishes(desktop, opencode, 2)
    check(heard)
    wait_until(home, opencode, pending=0)
    assert "Plan" in terminal.screen and "Build" not in terminal.screen, terminal.screen
    is_told_in_mid_turn_and_at_the_next_prompt(opencode, terminal, model, desktop)


def test_a_headless_run_has_the_tools_and_mail_does_not_prolong_it(agent, home, model, desktop):
    wire(agent, desktop, "--inbox")

    def send(request):
        wait_until(home, agent, state="working")
        inbox(home, "send", agent.name, TEXT)
        return Say()

    prompt = model.script(tool(agent, "notify", title="First thing"), send)
    assert agent.run(prompt, *ALLOWED * (agent.name == "claude")).returncode == 0
    assert desktop.shown[0].title == "First thing"
    wait_until(home, agent, state="offline", pending=1)
    assert len(model.requests) == 2


def test_with_every_nudge_dropped_the_user_is_told_and_the_mail_is_still_there(
    claude, home, model, desktop
):
    wire(claude, desktop, "--inbox")
    settings = json.loads((path := home.path / ".claude/settings.json").read_text())
    del settings["hooks"]["FileChanged"]
    path.write_text(json.dumps(settings).replace(" --inbox", ""))
    terminal = claude.open(*ALLOWED)
    wait_until(home, claude, state="idle")
    id = inbox(home, "send", "claude", TEXT)["id"]

    def hurry():
        """Skips the pause after each nudge."""
        with contextlib.closing(sqlite3.connect(home.state / "inbox.db")) as db, db:
            db.execute("UPDATE nudges SET at = 0")
        return desktop.shown

    [banner] = eventually(hurry)
    assert (banner.title, banner.body) == (
        "📬 Claude Code has unread messages",
        "Claude Code · shop · main",
    )
    assert (inbox(home, "show", id)["state"], model.requests) == ("stored", [])
    terminal.submit(model.script(tool(claude, "read_messages")))
    assert NUDGE not in model.wait_for(TEXT).text
