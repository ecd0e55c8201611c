"""Which client of an agent's shared daemon a session belongs to."""

import os
import time

import pytest

from agent_notify import terminals
from agent_notify.system import processes
from tests.rig import eventually
from tests.rig.stage import Pty, origin_in, program_named, terminal_in


def start(home, command, cwd, **env):
    name, *arguments = command.split()
    pty = Pty(home, home.root / "apps" / name, *arguments, cwd=cwd, **env)
    pty.wait_for(b"ready")
    return pty


@pytest.fixture
def named(home):
    for name in ("codex", "opencode"):
        program_named(home, name)
    (home.path / "blog").mkdir()


CODEX, V2, V1 = "codex app-server --managed-daemon", "opencode serve --service", "opencode serve"


@pytest.mark.parametrize(
    ("daemon", "in_shop", "in_blog", "found"),
    [
        (CODEX, ["codex"], ["codex"], "codex"),
        (CODEX, ["codex resume", "codex exec x", "codex --no-daemon"], [], "codex resume"),
        (CODEX, ["codex -C ../blog"], ["codex --cd=../shop"], "codex --cd=../shop"),
        (CODEX, ["codex", "codex resume"], [], None),
        (CODEX, ["opencode"], ["codex"], None),
        (V2, ["opencode", "opencode --standalone"], [], "opencode"),
        (V2, [], ["opencode ../shop"], "opencode ../shop"),
        (V2, ["opencode", "opencode run x"], [], None),
        (V1, ["opencode", "opencode attach url"], [], "opencode attach url"),
        (V1, ["opencode"], [], None),
    ],
)
def test_a_daemons_session_belongs_to_the_one_client_in_its_folder(
    home, named, daemon, in_shop, in_blog, found
):
    origin = origin_in(start(home, daemon, home.project, WINDOWID="1").pid)
    clients = {c: start(home, c, home.path / "blog", WINDOWID="2") for c in in_blog}
    clients |= {c: start(home, c, home.project, WINDOWID="2") for c in in_shop}
    terminal = terminals.locate(origin, str(home.project))
    if found:
        assert (terminal.tty, terminal.env["WINDOWID"]) == (clients[found].name, "2")
    else:
        assert not terminal.tty and "WINDOWID" not in terminal.env
        assert "shared daemon" in terminals.go_to(terminal).message


def test_a_turn_stays_with_the_client_that_began_it(home, named):
    origin, cwd = origin_in(start(home, CODEX, home.path).pid), str(home.project)
    first = start(home, "codex", cwd)
    terminal = terminals.locate(origin, cwd, at_prompt=True)
    second = start(home, "codex", cwd)
    assert terminals.locate(origin, cwd, terminal).tty == first.name

    first.close()
    for _ in range(2):
        terminal = terminals.locate(origin, cwd, terminal)
        assert not terminals.is_open(terminal)
    assert terminals.locate(origin, cwd, terminal, at_prompt=True).tty == second.name


class OneFolder:
    """Codex's daemon, and two clients that work in the same folder."""

    def __init__(self, home):
        self._origin, self._cwd = origin_in(start(home, CODEX, home.path).pid), str(home.project)
        self.clients = {name: start(home, "codex", self._cwd) for name in "ab"}

    def prompt(self, typed_in, previous=None, began_ago=None):
        for name, client in self.clients.items():
            os.utime(client.name, (time.time() - (0 if name in typed_in else 60), time.time()))
        session = "" if began_ago is None else thread_id(time.time() - began_ago)
        return terminals.locate(self._origin, self._cwd, previous, at_prompt=True, session=session)

    def name_of(self, terminal):
        return next((name for name, pty in self.clients.items() if pty.name == terminal.tty), None)


def thread_id(began_at):
    digits = f"{int(began_at * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


@pytest.fixture
def folder(home, named):
    return OneFolder(home)


def test_of_two_clients_in_one_folder_the_prompt_came_from_the_one_typed_in(folder):
    unclear = folder.prompt(typed_in="ab")
    assert "codex --no-daemon" in terminals.go_to(unclear).message
    assert folder.name_of(folder.prompt(typed_in="b", previous=unclear)) == "b"


@pytest.mark.parametrize(("typed_in", "found"), [("a", "a"), ("ab", "a"), ("", "a"), ("b", None)])
def test_a_queued_prompt_does_not_move_a_session_to_where_the_user_types(folder, typed_in, found):
    known = folder.prompt(typed_in="a")
    assert folder.name_of(folder.prompt(typed_in, known)) == found


def test_a_session_that_moved_to_another_client_is_found_at_its_second_prompt(folder):
    terminal = folder.prompt(typed_in="a")
    for _ in range(2):
        terminal = folder.prompt(typed_in="b", previous=terminal)
    assert folder.name_of(terminal) == "b"


@pytest.mark.parametrize("typed_in", ["ab", ""])
@pytest.mark.parametrize(
    ("a_lead", "b_lead", "found"),
    [
        (5, -10, "a"),
        (14, -10, "a"),  # It had to start the daemon, on a busy machine.
        (27, 3, "b"),
        (5, 4, None),
        (3600, 40, None),  # Either may have been given `/new`.
        (3600, -10, None),  # The second may have resumed the session of a third.
        (-5, -10, None),
    ],
)
def test_a_new_session_belongs_to_the_client_that_started_just_before_it(
    folder, monkeypatch, typed_in, a_lead, b_lead, found
):
    ages = {folder.clients["a"].pid: 100 + a_lead, folder.clients["b"].pid: 100 + b_lead}
    now = time.time()
    monkeypatch.setattr(processes, "age", lambda pid: ages[pid] + time.time() - now)
    assert folder.name_of(folder.prompt(typed_in, began_ago=100)) == found


def test_a_session_whose_client_has_quit_was_not_begun_by_one_that_is_left(
    home, folder, monkeypatch
):
    gone = folder.clients["c"] = start(home, "codex", home.project)
    known = folder.prompt(typed_in="c")
    folder.clients.pop("c").close()
    eventually(lambda: not terminals.is_open(known))
    ages = {folder.clients["a"].pid: 105, folder.clients["b"].pid: 10}
    monkeypatch.setattr(processes, "age", ages.get)
    assert known.tty == gone.name
    assert not folder.prompt("ab", known, began_ago=100).tty


def test_a_private_server_has_its_own_terminal(home, named):
    pty = start(home, "opencode serve --stdio", home.project)
    assert terminal_in(pty.pid).tty == pty.name
