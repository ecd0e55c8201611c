import json
import os
import signal
import subprocess
import sys
import time

import pytest

from agent_notify.system import processes
from tests.rig import eventually, need
from tests.rig.barrier import settle
from tests.rig.stage import Pty


def test_the_command_is_untouched_and_only_its_name_is_told(home, desktop):
    read, write = os.pipe()
    script = f'cat; echo "$0" >&2; echo extra >/dev/fd/{write}; exit 3'
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    argv = [home.executable, "run", "--", "sh", "-c", script, "--secret"]
    run = home.spawn(*argv, cwd=home.project, pass_fds=[write], **pipes)
    os.close(write)
    assert (run.communicate(b"\xff in"), run.returncode) == ((b"\xff in", b"--secret\n"), 3)
    with open(read) as extra:  # It ends, so the worker holds none of the command's files.
        assert extra.read() == "extra\n"
    [banner] = desktop.wait_for(1)
    assert (banner.title, banner.body) == ("❌ sh failed", "shop · main · exit 3")
    assert b"secret" not in b"".join(path.read_bytes() for path in home.state.glob("history.db*"))


def test_its_finish_waits_in_status_until_it_is_seen(home, desktop):
    assert home.run("run", "true", "--help").returncode == 0
    assert desktop.wait_for(1)[0].title == "✅ true finished"
    assert home.run("status", "--count").stdout == "1\n"
    home.run("dismiss", "true")
    assert json.loads(home.run("status", "--json").stdout) == []
    eventually(lambda: desktop.showing == [])


@pytest.mark.parametrize(("program", "code"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_program_that_cannot_start_exits_as_in_a_shell(home, program, code):
    done = home.run("run", "--", program)
    assert done.returncode == code and program in done.stderr and "Traceback" not in done.stderr


def test_the_exit_code_stands_when_the_alert_fails(home):
    home.write(home.state, "a file where the folder should be")
    done = home.run("run", "--", "sh", "-c", "echo out; exit 7")
    assert (done.returncode, done.stdout) == (7, "out\n") and "could not be sent" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command_and_stopping_it_is_no_wait(home, desktop, number):
    run = home.spawn(home.executable, "run", "--", "sleep", "600")
    eventually(lambda: "working" in home.run("status").stdout)
    run.send_signal(number)
    assert run.wait() == -number
    eventually(lambda: "No session" in home.run("status").stdout)
    assert home.run("run", "--", "sh", "-c", "kill -SEGV $$").returncode == -signal.SIGSEGV
    assert [banner.title for banner in desktop.wait_for(1)] == ["❌ sh failed"]


def test_ctrl_c_reaches_the_command_once(home):
    script = "trap 'echo caught' INT; echo ready; until test -e go; do sleep 0.1; done; echo end"
    pty = Pty(home, home.executable, "run", "--", "sh", "-c", script)
    pty.wait_for(b"ready")
    os.write(pty.far_end, b"\x03")
    pty.wait_for(b"caught")
    home.call("sh", "-c", "sleep 1; touch go")
    pty.wait_for(b"end")
    assert (pty.output.count(b"caught"), pty.process.wait()) == (1, 0)


# It says which signals it gets, and stops itself at a "z", as Node does at Ctrl-Z.
LISTENER = f"""#!{sys.executable} -IS
import os, signal, sys
for name in ("SIGINT", "SIGTERM", "SIGUSR1", "SIGCONT"):
    signal.signal(signal.Signals[name], lambda *_, name=name: os.write(1, f"<{{name}}>".encode()))
os.write(1, b"ready\\n")
for line in sys.stdin:
    if line == "z\\n":
        os.kill(os.getpid(), signal.SIGTSTP)
    os.write(1, f"got {{line}}".encode())
"""


@pytest.mark.parametrize("verb", ["run", "wrap"])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to us", "to the group"])
def test_each_signal_arrives_once(home, verb, send):
    listener, said = home.stand_in("listener", LISTENER), home.write("said", "")
    with said.open("a") as output:
        options = {"stdin": subprocess.PIPE, "stdout": output, "start_new_session": True}
        run = home.spawn(home.executable, verb, "--", listener, **options)
    expected = "ready\n"
    for name in ("SIGINT", "SIGUSR1", "SIGINT", "SIGTERM"):
        eventually(lambda: said.read_text() == expected, explain=said.read_text)  # noqa: B023
        time.sleep(0.5)
        send(run.pid, signal.Signals[name])
        expected += f"<{name}>"
    time.sleep(0.5)
    run.communicate()
    assert (said.read_text(), run.returncode) == (expected, 0)


def test_ctrl_c_reaches_a_command_with_redirected_streams_once(home):
    listener, said = home.stand_in("listener", LISTENER), home.write("said", "")
    os.mkfifo(home.path / "input")
    pty = Pty(home, "sh", "-c", f"exec agent-notify run -- {listener} <>input >said 2>&1")
    eventually(lambda: "working" in home.run("status").stdout and said.read_text())
    os.write(pty.far_end, b"\x03")
    eventually(lambda: "SIGINT" in said.read_text())
    time.sleep(0.5)
    home.write("input", "end\n")
    eventually(lambda: said.read_text() == "ready\n<SIGINT>got end\n", explain=said.read_text)


@pytest.mark.parametrize("verb", ["run", "wrap"])
@pytest.mark.parametrize("keys", [b"z\n", b"\x1a"], ids=["it stops itself", "Ctrl-Z"])
def test_a_stopped_command_gives_the_shell_back_and_fg_continues_it(home, verb, keys):
    listener = home.stand_in("listener", LISTENER)
    pty = Pty(home, need("bash"), "--norc")
    pty.type(f"agent-notify {verb} -- {listener}")
    pty.wait_for(b"ready")
    time.sleep(1)
    os.write(pty.far_end, keys)
    pty.wait_for(b"Stopped")
    pty.type("echo $((6 * 7)); fg")
    pty.wait_for(b"<SIGCONT>")
    pty.type("more")
    pty.wait_for(b"got more")
    assert b"42" in pty.output and pty.output.count(b"<SIGCONT>") == 1


@pytest.mark.parametrize("verb", ["run", "wrap"])
@pytest.mark.parametrize(
    "script",
    [
        "exec env -u LANG {} env",
        "exec env LANG=C LC_CTYPE=C {} env",
        "exec env --ignore-signal=CHLD {} false",
        "exec env --ignore-signal=CHLD,HUP --block-signal=USR2 {} grep ^Sig[BI] /proc/self/status",
        "umask 017; exec env {} sh -c umask",
        "echo 'echo $1; exit 5' >plain; chmod +x plain; exec env {} ./plain 'a b'",
        "exec env {} ls /proc/self/fd 7</dev/null",
    ],
)
def test_the_command_gets_what_env_would_give_it(home, verb, script):
    ours, reference = (
        home.call("sh", "-c", script.format(before))
        for before in (f"agent-notify {verb} --", "env")
    )
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        reference.returncode,
        reference.stdout,
        "",
    )


def test_a_command_is_killed_with_us(home):
    run = home.spawn(home.executable, "run", "--", "sleep", "601")

    def is_sleeping():
        return any(processes.arguments(each) == ["601"] for each in home.processes())

    eventually(is_sleeping)
    run.kill()
    eventually(lambda: not is_sleeping())


def test_of_nested_runs_only_the_outer_is_told_by_its_given_name(home, desktop):
    script = "agent-notify run -- true; agent-notify run -- false; exit 0"
    home.run("run", "--name", "the tests", "--", "sh", "-c", script)
    desktop.wait_for(1)
    settle(home)
    assert [banner.title for banner in desktop.shown] == ["✅ the tests finished"]
    assert home.run("status", "--count").stdout == "1\n"


@pytest.mark.parametrize(("args", "code"), [(["--help"], 0), ([], 2), (["--nam", "x", "true"], 2)])
def test_help_and_mistakes_get_the_usage(home, args, code):
    done = home.run("run", *args)
    assert done.returncode == code and "Usage: agent-notify run" in done.stdout + done.stderr
