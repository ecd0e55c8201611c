"""A unit test is pure, or runs on Replay. One that starts a process belongs in tests/system."""

import sys

import pytest

STARTS = {"subprocess.Popen", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"}


class Guard:
    """An audit hook cannot be removed, so this one acts only while unit tests run."""

    def __init__(self):
        self.is_on = False
        self.refused = []

    def __call__(self, event, arguments):
        if self.is_on and event in STARTS:
            self.refused.append((event, arguments[:2]))
            raise RuntimeError("A unit test may start no process. Move it to tests/system.")


guard = Guard()
sys.addaudithook(guard)


@pytest.fixture(scope="module", autouse=True)
def guarded_module():
    """The guard is on before a module's own fixtures run, so none of them can start a server."""
    guard.is_on = True
    yield
    guard.is_on = False


@pytest.fixture(autouse=True)
def no_processes(home):
    """It also fails a test in which the product catches the error."""
    guard.refused = []
    yield
    assert guard.refused == [], "A unit test may start no process. Move it to tests/system."
