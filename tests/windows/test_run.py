"""`run` on Windows, where npm and its like are batch files."""

import json
import os
import subprocess
import sys

import pytest

from tests.rig import eventually
from tests.windows.wine import WINE

NOT_IN_WINE = pytest.mark.xfail(WINE, reason="its cmd.exe expands variables twice", strict=True)
SHOW_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[2:])); sys.exit(int(sys.argv[1]))"


@pytest.fixture
def npm(home):
    """As npm's own does, it passes its arguments on, and lies beside a script for Git Bash."""
    folder = home.root / "Program Files (x86)"
    script = home.write(folder / "show.py", SHOW_ARGUMENTS)
    home.write(folder / "npm", "#!/bin/sh\n")
    home.env["PATH"] += f"{os.pathsep}{folder}"
    return home.write(folder / "npm.cmd", f'@"{sys._base_executable}" "{script}" 3 %*\r\n')


@pytest.mark.parametrize("name", ["npm", "NPM.cmd", r"..\Program Files (x86)\npm"])
def test_a_batch_file_runs_and_keeps_its_exit_code(home, npm, name):
    done = home.run("run", "--", name, "test")
    assert (done.returncode, done.stdout.strip()) == (3, '["test"]'), done.stderr


def test_its_failure_is_told(home, npm, python, centre):
    home.call(python, "-m", "agent_notify", "run", "--", "npm", "test")
    assert "npm failed" in eventually(lambda: centre.shown)[0]["xml"]


@pytest.mark.parametrize(
    "words",
    [
        ["two words", "", "a,b;c=d", "設計", "C:\\a b\\", "*"],
        ["a&echo>made", "a|b", "<in", "^", "(x)", "!PATH!"],
        ['say "hi"', '"&echo>made&"', 'a\\"b'],
        pytest.param(["%PATH%", "100%", "--format=%h %s"], marks=NOT_IN_WINE),
    ],
    ids=["spaces", "operators", "quotes", "percent"],
)
def test_its_arguments_stay_text(home, npm, words):
    done = home.run("run", "--", "npm", *words)
    assert json.loads(done.stdout) == words
    assert not (home.path / "made").exists()


def test_a_line_break_is_refused(home, npm):
    done = home.run("run", "--", "npm", "test\necho>made")
    assert (done.returncode, done.stdout) == (126, "")
    assert "cannot take an argument with a line break" in done.stderr


def test_a_missing_program_is_not_found(home):
    done = home.run("run", "--", "npm", "test")
    assert (done.returncode, done.stderr.strip()[-22:]) == (127, "npm: command not found")


def test_python_is_the_one_on_path_and_not_our_own(home):
    home.write(home.bin / "python.cmd", "@echo theirs\r\n")
    assert home.run("run", "--", "python", "-V").stdout.strip() == "theirs"


def test_the_code_of_a_crash_is_kept(home):
    crash = [sys._base_executable, "-c", "import os; os._exit(-1073741819)"]
    assert subprocess.run(crash).returncode == 0xC0000005
    assert home.run("run", "--", *crash).returncode == 0xC0000005


AGENT = """
import json, sys
for line in sys.stdin.buffer:
    reply = {"id": json.loads(line)["id"], "result": {"stopReason": "end_turn"}}
    sys.stdout.buffer.write(json.dumps(reply).encode() + b"\\n")
"""


def test_wrap_reads_acp_on_pipes(home, python, centre):
    prompt = {"id": 1, "method": "session/prompt", "params": {"sessionId": "s"}}
    command = ["wrap", "--name", "helper", "--", sys._base_executable, "-c", AGENT]
    done = home.call(python, "-m", "agent_notify", *command, input=json.dumps(prompt) + "\n")
    assert done.stdout == '{"id": 1, "result": {"stopReason": "end_turn"}}\n', done.stderr
    assert "helper finished" in eventually(lambda: centre.shown)[0]["xml"]


def test_wrap_says_that_it_reads_no_terminal(home, npm):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    wrap = home.spawn(home.executable, "wrap", "--", "npm", **pipes)
    assert b"only ACP" in wrap.communicate()[1] and wrap.returncode == 3
