import json
import os
import signal
import subprocess

import pytest

from tests.rig import eventually
from tests.terminals.stage import Pty

pytestmark = pytest.mark.slow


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
