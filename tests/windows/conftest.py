"""Run by `scripts/test --windows`, which names each file.

Left out of other runs, on Windows too: the registry is the one thing a scratch home cannot replace.
"""

import json
import site
import sys
import venv
from pathlib import Path

import pytest

from tests.windows import winrt_stand_in

collect_ignore_glob = ["test_*.py"]

STAND_IN = Path(winrt_stand_in.__file__)


class Centre:
    """The stand-in's notification centre: a folder that the test and the worker share."""

    def __init__(self, folder):
        self.folder = folder

    @property
    def calls(self):
        return [json.loads(path.read_bytes()) for path in sorted(self.folder.glob("*.json"))]

    @property
    def shown(self):
        return [call for call in self.calls if call["call"] == "show"]

    def behave(self, *ways):
        for way in ways:
            (self.folder / way).touch()

    def stop_behaving(self, way):
        (self.folder / way).unlink()

    def user_does(self, deed, tag):
        """The deed is "click", "close" or a button's label."""
        draft = self.folder / "deed"
        draft.write_text(deed)
        draft.rename(self.folder / f"{tag}.deed")


@pytest.fixture(autouse=True)
def clean_registry():
    yield
    if sys.platform == "win32":
        from agent_notify.channels.desktop.windows import registry

        registry.unregister()


@pytest.fixture
def centre(home):
    (home.path / "toasts").mkdir()
    return Centre(home.path / "toasts")


@pytest.fixture
def winrt(centre, monkeypatch):
    """This process's toasts go to the stand-in."""
    for name, module in winrt_stand_in.MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)


@pytest.fixture
def python(home, centre):
    """A Python with our package, whose toasts go to the stand-in, as do those of its workers."""
    folder = home.root / "O'Brien José 100%1"
    venv.create(folder)
    packages = folder / "Lib/site-packages"
    (packages / STAND_IN.name).write_bytes(STAND_IN.read_bytes())
    lines = [
        f"import site; site.addsitedir({site.getsitepackages()[-1]!a})",
        "import sys, winrt_stand_in; sys.modules.update(winrt_stand_in.MODULES)",
    ]
    (packages / "stand_in.pth").write_text("\n".join(lines))
    return folder / "Scripts/python.exe"
