"""`wrap` around stand-ins, which report as the two protocols say."""

import json
import os
import random
import signal
import subprocess
import sys
import termios
import threading
import time

import pytest

from tests.rig import eventually, hooks
from tests.rig.barrier import settle
from tests.rig.hooks import log, states, status
from tests.rig.stage import X11, Pty

WRAP = ("agent-notify", "wrap", "--")
QUERY = b"\x1b]7501;?\x1b\\"
# It reports each line that it is given as a state, and runs one that starts with "!".
AGENT = r"""echo ready; while read -r line; do
    case $line in
    !*) eval "${line#!}" ;;
    *) printf '\033]7501;state=%s:msg=c2VjcmV0\033\\' "$line" ;;
    esac
done"""


def wrapped(home, *before):
    pty = Pty(home, *before, *WRAP, home.stand_in("newagent", AGENT), cwd=home.project)
    pty.wait_for(b"ready")
    return pty


def titles(desktop, count):
    return [banner.title for banner in desktop.wait_for(count)]


def test_a_session_is_like_any_other(home, desktop):
    pty = wrapped(home)
    pty.type("working\nblocked:kind=permission")
    assert titles(desktop, 1) == ["🔐 newagent needs approval"]
    [row] = status(home)
    assert (row["name"], row["where"]) == ("shop · main", pty.name.removeprefix("/dev/"))
    pty.type("working")
    eventually(lambda: not desktop.showing)
    pty.type("done")
    assert titles(desktop, 2)[1] == "✅ newagent finished"
    os.write(pty.far_end, b"!exit 4\r")  # The user quits, with the Enter key.
    assert pty.process.wait() == 4
    eventually(lambda: log(home)[-1]["withdrawals"] and not desktop.showing)
    assert states(home) == []
    assert b"c2VjcmV0" not in b"".join(each.read_bytes() for each in home.state.glob("history.db*"))


def test_it_is_quiet_in_front_and_a_click_goes_there(home, desktop):
    x11 = X11(home, desktop.display)
    agent = home.stand_in("newagent", AGENT)
    x11.open("shop", "sh", "-c", f"agent-notify wrap -- {agent}; exit")
    x11.xdotool("type", "working\nblocked\n")
    eventually(lambda: [each["reason"] for each in log(home)] == ["focused"])
    x11.open("other")
    desktop.wait_for(1)
    desktop.click()
    eventually(lambda: x11.active() == "shop")


@pytest.mark.parametrize(
    ("last_words", "told"),
    [
        ("kill -SEGV $$", "❌ newagent failed"),
        (r"printf '\033]7501;state=done\a'", "✅ newagent finished"),
    ],
)
def test_a_crash_in_a_turn_is_a_failure_and_a_finish_outlasts_the_process(
    home, desktop, last_words, told
):
    agent = home.stand_in("newagent", rf"printf '\033]7501;state=working\a'; {last_words}")
    Pty(home, *WRAP, agent)
    assert titles(desktop, 1) == [told]
    settle(home)
    assert desktop.closed == []


@pytest.mark.parametrize("outer", [[], [QUERY], [QUERY[:1], QUERY[1:4], QUERY[4:-1], QUERY[-1:]]])
def test_the_query_has_one_answer_which_comes_first(home, outer):
    script = r"stty raw -echo; printf '\033]7501;?\033\\\033[c'; exec cat >heard"
    pty = Pty(home, *WRAP, "sh", "-c", script)
    pty.wait_for(QUERY + b"\x1b[c")
    for piece in (*outer, b"\x1b[?62c", b"\x1b"):
        os.write(pty.far_end, piece)
    heard = home.path / "heard"
    eventually(lambda: heard.exists() and heard.read_bytes().endswith(b"c\x1b"))
    assert heard.read_bytes() == QUERY + b"\x1b[?62c\x1b"


def test_the_terminals_size_and_modes_pass_in_and_are_left_as_they_were(home):
    pty = Pty(home, "sh", "-c", "read -r go; agent-notify wrap -- sh inner; echo over; read -r go")
    home.write(
        "inner", "trap 'stty size' WINCH; stty size; stty -g; until test -e go; do sleep 0.1; done"
    )
    termios.tcsetwinsize(pty.near_end, (30, 100))
    modes = termios.tcgetattr(pty.near_end)
    modes[6][termios.VERASE] = b"\x08"
    termios.tcsetattr(pty.near_end, termios.TCSANOW, modes)
    as_text = home.call("stty", "-g", "-F", pty.name).stdout.strip()
    pty.type("")
    pty.wait_for(f"30 100\r\n{as_text}".encode())
    eventually(lambda: termios.tcgetattr(pty.near_end) != modes)
    termios.tcsetwinsize(pty.near_end, (40, 90))
    pty.wait_for(b"40 90")
    home.write("go", "")
    pty.wait_for(b"over")
    assert termios.tcgetattr(pty.near_end) == modes


def test_a_terminal_that_closes_hangs_the_agent_up(home):
    # The signal can come twice, as from any terminal, and the second would end a `touch`.
    script = "trap 'echo bye; : >hung-up; exit' HUP; echo ready; while :; do sleep 0.1; done"
    pty = Pty(home, *WRAP, "sh", "-c", script)
    pty.wait_for(b"ready")
    pty.hang_up()
    eventually((home.path / "hung-up").exists)
    eventually(lambda: pty.process.poll() is not None)


def test_a_signal_reaches_the_agent_and_its_end_is_ours(home):
    pty = wrapped(home)
    pty.process.send_signal(signal.SIGTERM)
    assert pty.process.wait() == -signal.SIGTERM


def jumble(seed):
    chance = random.Random(seed)
    pieces = [
        b"\x1b]7501;state=working\x07",
        b"\x1b]7501;",
        b"\x1b",
        b'{"id": 1}\n',
        b"[" * 5000,
        b"\n",
    ]
    parts = [chance.choice([*pieces, chance.randbytes(chance.randrange(9000))]) for _ in range(400)]
    return b"".join(parts)


def write_in_pieces(stream, data):
    chance = random.Random(1)
    while data:
        try:
            data = data[os.write(stream, data[: chance.randrange(1, 5000)]) :]
        except BlockingIOError:
            time.sleep(0.01)


@pytest.mark.parametrize("state", ["fine", "unwritable"])
def test_every_byte_passes_through_a_terminal(home, state):
    if state == "unwritable":
        home.write(home.state, "a file where the folder should be")
    data = jumble(1)
    pty = Pty(home, *WRAP, "sh", "-c", f"stty raw -echo; printf ready; exec head -c {len(data)}")
    pty.wait_for(b"ready")
    eventually(lambda: not termios.tcgetattr(pty.near_end)[3] & termios.ICANON)
    threading.Thread(target=write_in_pieces, args=(pty.far_end, data), daemon=True).start()
    eventually(lambda: pty.output and pty.process.poll() is not None)
    assert (pty.output, pty.process.returncode) == (b"ready" + data, 0)


@pytest.mark.parametrize("state", ["fine", "unwritable"])
def test_every_byte_passes_through_pipes(home, state):
    if state == "unwritable":
        home.write(home.state, "a file where the folder should be")
    data, pipes = jumble(2), dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # What it leaves running holds its stdout, and must not hold us.
    wrap = home.spawn(*WRAP, "sh", "-c", "cat; echo own >&2; sleep 600 2>&- & exit 3", **pipes)
    assert (wrap.communicate(data), wrap.returncode) == ((data, b"own\n"), 3)


def test_a_hung_state_folder_holds_up_no_agent(home):
    home.state.mkdir(parents=True)
    os.mkfifo(home.state / "host")  # Reading this never ends.
    pty = wrapped(home)
    pty.type("working\ndone\n!echo $((6 * 7)); exit")
    pty.wait_for(b"42")
    assert pty.process.wait() == 0


@pytest.mark.parametrize("is_in_a_terminal", [True, False])
def test_log_says_that_a_program_never_reported_a_state(home, is_in_a_terminal):
    if is_in_a_terminal:
        Pty(home, *WRAP, "true")
    else:
        home.call(*WRAP, "true")
    eventually(lambda: "true has reported no state" in home.run("log").stdout)
    assert states(home) == []


def test_a_missing_agent_exits_as_in_a_shell(home):
    pty = Pty(home, *WRAP, "no-such-agent")
    assert pty.process.wait() == 127
    assert pty.output == b"agent-notify: no-such-agent: command not found\r\n"


def fire(home, pty, lines, name, **fields):
    payload = {"hook_event_name": name, "session_id": "s", "cwd": str(home.project)} | fields
    event = home.write(f"{name}.json", json.dumps(payload))
    script = home.write(f"{name}.sh", lines[name])
    pty.type(f"!sh {script} <{event}; rm {event}")
    eventually(lambda: not event.exists())


def test_a_wait_that_hooks_also_report_is_told_once_and_one_that_they_miss_is_told(home, desktop):
    lines, pty = hooks.install(home, "codex").lines, wrapped(home)
    pty.type("idle\nworking")
    fire(home, pty, lines, "UserPromptSubmit", turn_id="1")
    fire(home, pty, lines, "PermissionRequest", turn_id="1", tool_name="Bash")
    pty.type("blocked:kind=permission")
    desktop.wait_for(1)
    fire(home, pty, lines, "PostToolUse", turn_id="1", tool_name="Bash")
    pty.type("working")
    eventually(lambda: not desktop.showing)

    pty.type("blocked:kind=question")
    desktop.wait_for(2)
    pty.type("working")
    eventually(lambda: not desktop.showing)
    pty.type("done")
    fire(home, pty, lines, "Stop", turn_id="1")
    desktop.wait_for(3)
    settle(home)
    assert titles(desktop, 3) == [
        "🔐 Codex needs approval",
        "❓ Codex has a question",
        "✅ Codex finished",
    ]
    assert [(row["agent"], row["where"]) for row in status(home)] == [("codex", pty.name[5:])]


def test_a_headless_agent_that_a_wrapped_one_runs_is_quiet(home, desktop):
    lines, pty = hooks.install(home, "claude").lines, wrapped(home)
    pty.type("working\n!export CLAUDE_CODE_SESSION_ATTENDED=0")
    eventually(lambda: states(home) == ["working"])
    for name in ("UserPromptSubmit", "Stop"):
        fire(home, pty, lines, name)
    eventually(lambda: [each["reason"] for each in log(home)] == ["nested"])
    pty.type("done")
    assert titles(desktop, 1) == ["✅ newagent finished"]


def test_wrap_starts_without_typer(home):
    done = home.call(sys.executable, "-X", "importtime", "-m", "agent_notify", "wrap", "--", "true")
    assert "agent_notify.wrap.main" in done.stderr and "typer" not in done.stderr
