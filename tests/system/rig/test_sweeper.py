"""A test run that is cut short leaves nothing behind."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.rig import REPO, eventually, sweeper

RUN = """
import time
from tests.rig.home import Home

home = Home()
home.spawn("sleep", "600", start_new_session=True)
print(home.root, flush=True)
time.sleep(600)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_is_swept_and_nothing_else_is(home, ending):
    bystander = home.spawn("sleep", "600")
    run = home.spawn(sys.executable, "-c", RUN, cwd=REPO, stdout=subprocess.PIPE, text=True)
    root = Path(run.stdout.readline().strip())
    assert len(sweeper.running_in({root}, psutil.pids())) == 1
    run.send_signal(ending)
    eventually(lambda: not root.exists())
    assert not sweeper.running_in({root}, psutil.pids())
    assert bystander.poll() is None
