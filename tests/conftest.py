import contextlib
import os
import signal
import sys
from unittest import mock

import pytest

from agent_notify.cli.app import run
from tests.rig.claude import Claude
from tests.rig.codex import Codex
from tests.rig.copilot import Copilot
from tests.rig.desktop import Desktop, start_display
from tests.rig.gemini import Gemini
from tests.rig.home import Home
from tests.rig.kilo import Kilo
from tests.rig.macos.desktop import NOTIFIER, Mac
from tests.rig.macos.home import MacHome
from tests.rig.macos.left_out import is_left_out
from tests.rig.model import Model
from tests.rig.opencode import OpenCode
from tests.rig.pi import Pi
from tests.rig.qwen import Qwen
from tests.rig.relay import Relay
from tests.rig.replay import Replay
from tests.rig.stand_ins import Expo, Service

CI = os.environ.get("CI") == "true"
# A suite that was started in the background, or by nohup, would pass on its ignoring of these.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--macos", action="store_true", help="Make each home a simulated Mac's.")


def pytest_collection_modifyitems(config, items):
    if config.option.macos:
        config.hook.pytest_deselected(items=[item for item in items if is_left_out(item.nodeid)])
        items[:] = [item for item in items if not is_left_out(item.nodeid)]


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
def _moved_into_a_new_home(kind=Home):
    kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST_")}
    with (
        contextlib.closing(kind()) as home,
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
def home(request):
    """A scratch account. This process moves into it too, so no test can reach the real one."""
    is_a_macs = request.config.option.macos or "mac" in request.fixturenames
    with _moved_into_a_new_home(MacHome if is_a_macs else Home) as home:
        yield home


@pytest.fixture
def mac(home):
    """A simulated Mac, as it comes from the shop."""
    return Mac(home)


@pytest.fixture(scope="session")
def display(session_home):
    return start_display(session_home)[1]


@pytest.fixture
def desktop(request, home):
    """A bus with dunst on it, for the home and for this process. DISPLAY stays unset.

    On a simulated Mac it is Notification Center, with terminal-notifier installed and allowed.
    """
    if isinstance(home, MacHome):
        mac = request.getfixturevalue("mac")
        mac.brew()
        mac.permit(NOTIFIER)
        yield mac
        return
    with contextlib.closing(Desktop(home, request.getfixturevalue("display"))) as desktop:
        home.env["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
        yield desktop


@pytest.fixture
def alone(home):
    """Clients of screen and zellij are looked for among all processes, so such tests take turns."""
    home.take_turn("multiplexers")


@pytest.fixture
def relay(home, desktop):
    with Relay(home) as relay:
        yield relay


@pytest.fixture
def config(monkeypatch, capfd):
    """Runs `agent-notify config ...` in this process. No output may hold a SECRET."""

    def call(*args, code=0):
        monkeypatch.setattr(sys, "argv", ["agent-notify", "config", *args])
        try:
            exited = run()
        except SystemExit as exit:
            exited = exit.code
        out, err = capfd.readouterr()
        assert exited == code, err
        assert "SECRET" not in out + err
        return (out + err).strip()

    return call


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def expo():
    with Expo() as expo:
        yield expo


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
    """Each of the main agents in turn. A test can name others, with `indirect`."""
    name, _, version = request.param.partition("-v")
    if version:
        return OpenCode(home, model, int(version))
    kinds = {each.name: each for each in (Claude, Codex, Gemini, Copilot, Qwen, Pi, Kilo)}
    return kinds[name](home, model)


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
