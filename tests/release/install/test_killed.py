"""Setup and remove, killed before each of their writes in turn."""

import itertools
import os
import shutil
import signal
import sys

import pytest

from agent_notify.agents import NAMES
from agent_notify.store import manifest

WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"}
USERS_FILES = {
    ".claude/settings.json": '{\r\n\t"hooks": {}\r\n}',
    ".claude.json": "",
    ".codex/config.toml": "# Mine\n[tui]\ntheme = 'dark'",
}


def killed_at(count, command):
    """Whether a child that ran the command got as far as that write."""
    writes = itertools.count()

    def watch(event, args):
        opened = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
        if (opened or event in WRITES) and next(writes) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            sys.addaudithook(watch)
            command()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("killed", ["setup", "remove"])
def test_either_command_finishes_the_job(account, home, monkeypatch, killed):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It matters to a power cut, not to a kill.
    commands = {"setup": lambda: account.setup("webhook", mcp=True), "remove": account.remove}
    for name, text in USERS_FILES.items():
        home.write(name, text)
    original = account.files()
    commands["setup"]()
    wired = account.files()
    account.remove()

    def kill(count):
        shutil.rmtree(home.state)
        if killed == "remove":
            commands["setup"]()
        return killed_at(count, commands[killed])

    tried = []
    for count in itertools.takewhile(kill, itertools.count()):
        now = account.files()
        assert all(now.get(name) in (original.get(name), wired[name]) for name in USERS_FILES)
        if killed == "remove" and now != wired:
            assert not any(map(account.consent, NAMES))
        left = now, manifest.load(home.state)
        assert_removed(account, original)
        if left not in tried:  # Many kills leave the same files, and one setup after them will do.
            tried.append(left)
            assert kill(count)
            commands["setup"]()
            assert account.files() == wired
            assert_removed(account, original)
    assert len(tried) > 10


def assert_removed(account, original):
    assert not any(report.errors for report in account.remove().values())
    assert account.files() == original
    assert not any(map(account.consent, NAMES))
