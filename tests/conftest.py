import contextlib
import os
import signal
from pathlib import Path
from unittest import mock

import pytest

from tests.rig.claude import Claude
from tests.rig.codex import Codex
from tests.rig.desktop import Desktop, start_display
from tests.rig.home import Home
from tests.rig.model import Model
from tests.rig.opencode import OpenCode
from tests.rig.replay import Replay

CI = os.environ.get("CI") == "true"
# A suite that was started in the background would pass on its ignoring of Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
LIVE = Path(__file__).parent / "live"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(LIVE):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI. {report.longrepr[2]}"
    return report


@contextlib.contextmanager
def _moved_into_a_new_home():
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST_")}
    with (
        contextlib.closing(Home()) as home,
        mock.patch.dict(os.environ, home.env | kept, clear=True),
    ):
        yield home


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """The home of fixtures that outlive a test."""
    tmp_path_factory.getbasetemp()  # Settled before TMPDIR moves to a folder that will go.
    with _moved_into_a_new_home() as home:
        yield home


@pytest.fixture(autouse=True)
def home():
    """A scratch account. This process moves into it too, so no test can reach the real one."""
    with _moved_into_a_new_home() as home:
        yield home


@pytest.fixture(scope="session")
def display(session_home):
    return start_display(session_home)[1]


@pytest.fixture
def desktop(home, display):
    """A bus with dunst on it, for the home and for this process. DISPLAY stays unset."""
    with contextlib.closing(Desktop(home, display)) as desktop:
        home.env["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
        yield desktop


@pytest.fixture
def model():
    with contextlib.closing(Model()) as model:
        yield model


@pytest.fixture
def claude(home, model):
    return Claude(home, model)


@pytest.fixture
def codex(home, model):
    return Codex(home, model)


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def opencode(request, home, model):
    return OpenCode(home, model, request.param)


@pytest.fixture(params=["claude", "codex", "opencode-v1", "opencode-v2"])
def agent(request, home, model):
    """Each real agent in turn."""
    name, _, version = request.param.partition("-v")
    return OpenCode(home, model, int(version)) if version else request.getfixturevalue(name)


@pytest.fixture
def replay(home):
    with contextlib.closing(Replay(home)) as replay:
        yield replay


@pytest.fixture
def say(replay):
    """One event of Claude Code's, or another agent's, and then a pause."""

    def say(name, then=0.01, agent="claude", session="s", turn="p1", ago=0, pid=0, **fields):
        ids = {"session_id": session, "prompt_id": turn, "turn_id": turn, "cwd": "/work/shop"}
        payload = {"hook_event_name": name} | ids | fields
        replay.hook(agent, payload, at=replay.now - ago, pid=pid)
        replay.wait(then)

    return say
