import base64
import random
import re
import termios
from dataclasses import replace

import pytest

from agent_notify import terminals
from agent_notify.channels.desktop import escapes
from agent_notify.core.notices import Alert
from agent_notify.core.terminal import Terminal
from tests.rig import eventually
from tests.rig.stage import Pty, Tmux, emulator, terminal_in

TOKEN = "0123456789abcdef" * 2
MESSAGE = Alert("Done", "shop · main", "finished", TOKEN)
OSC9 = "\x1b]9;Done: shop · main\a".encode()
OSC777 = "\x1b]777;notify;Done;shop · main\a".encode()
OSC99 = (
    f"\x1b]99;i={TOKEN}:e=1:d=0;RG9uZQ==\x1b\\\x1b]99;i={TOKEN}:e=1:p=body;c2hvcCDCtyBtYWlu\x1b\\"
).encode()


def written(pty, place, message=MESSAGE, escape="auto"):
    """All that one delivery puts on the tty."""
    before = len(pty.output)
    outcome = escapes.deliver(terminals.outlets(place), message, escape)
    with open(pty.near_end, "wb", closefd=False) as tty:
        tty.write(b"<end>")
    eventually(lambda: pty.output[before:].endswith(b"<end>"))
    return outcome, pty.output[before:].removesuffix(b"<end>")


@pytest.mark.parametrize(
    ("env", "escape", "expected"),
    [
        ({"TERM": "xterm-kitty"}, "auto", OSC99),
        ({"TERM": "xterm-ghostty"}, "auto", OSC777),
        ({"TERM": "foot", "TERM_PROGRAM": "vscode"}, "auto", OSC777),
        ({"LC_TERMINAL": "iTerm2"}, "auto", OSC9),
        ({"TERM_PROGRAM": "WezTerm"}, "auto", OSC777),
        ({"TERM_PROGRAM": "vscode"}, "auto", OSC99),
        ({"KONSOLE_VERSION": "260800"}, "auto", OSC777),
        ({"TERM_PROGRAM": "Apple_Terminal"}, "auto", b"\a"),
        ({"TERM": "screen", "LC_TERMINAL": "iTerm2"}, "auto", b"\a"),
        ({"LC_TERMINAL": "iTerm2"}, "osc9", OSC9),
        ({"TERM": "tmux-256color"}, "osc777", OSC777 + b"\a"),
        ({"TERM": "xterm-kitty"}, "bell", b"\a"),
    ],
)
def test_each_terminal_gets_the_one_escape_it_takes(home, env, escape, expected):
    pty = Pty(home, "cat", **env)
    outcome, output = written(pty, terminal_in(pty.pid), escape=escape)
    assert output == expected
    assert outcome.status == "submitted"


@pytest.mark.parametrize(("host", "expected"), [("sshd", OSC9), ("mosh-server", b"\a")])
def test_mosh_gets_the_bell_whatever_terminal_is_behind_it(home, host, expected):
    _, [shell] = emulator(home, host, LC_TERMINAL="iTerm2")
    pty = Pty(home, "cat")
    outlet = replace(terminal_in(shell), tty=pty.name)  # The test can read this one.
    outcome = escapes.deliver([outlet], MESSAGE, "auto")
    assert eventually(lambda: pty.output) == expected
    assert (outcome.reason == "terminal_bell") == (host == "mosh-server")


def test_no_text_can_end_an_escape_or_start_another(home):
    pty, chance = Pty(home, "cat"), random.Random(4)
    place = terminal_in(pty.pid)
    pieces = ["\a", "\x1b\\", "\x9c", "\x18", "\n", "\0", ";", "4", "\ud83d", "設計🚀" * 150, "]9;"]
    text = "[^\x00-\x1f\x7f-\x9f]"
    shapes = {
        "osc9": rf"\x1b\]9;(?!\d){text}*\x07",
        "osc777": rf"\x1b\]777;notify;(?:(?!;){text})*;{text}*\x07",
        "osc99": r"(?:\x1b\]99;[\w:=]+;([\w+/=]{0,2048})\x1b\\){2}",
    }
    for escape, shape in list(shapes.items()) * 15:
        title, body = ("".join(chance.choices(pieces, k=4)) for _ in range(2))
        _, output = written(pty, place, MESSAGE._replace(title=title, body=body), escape)
        assert (match := re.fullmatch(f"{shape}\a", output.decode())), output
        if escape == "osc99":
            assert re.fullmatch(f"{text}*", base64.b64decode(match[1]).decode())


def test_a_stopped_tty_is_given_up_on(home):
    pty = Pty(home, "cat")
    termios.tcflow(pty.near_end, termios.TCOOFF)
    outcome = escapes.deliver(terminals.outlets(terminal_in(pty.pid)), MESSAGE, "osc9")
    assert outcome[:2] == ("rejected", "terminal_stopped")
    termios.tcflow(pty.near_end, termios.TCOON)
    assert written(pty, terminal_in(pty.pid), escape="bell")[1] == b"\a"


def test_a_tty_that_passed_to_another_login_gets_nothing(home):
    first, second = Pty(home, "cat"), Pty(home, "cat")
    ended, reused = terminal_in(first.pid), terminal_in(second.pid)
    first.close()
    ended.tty = second.name
    reused.started = [time - 1 for time in reused.started]
    for place in (ended, reused, Terminal()):
        outcome, output = written(second, place)
        assert (outcome[:2], output) == (("rejected", "no_terminal"), b"")


def test_each_tmux_client_gets_its_own_escape_from_a_hidden_window(home):
    tmux = Tmux(home)
    shown = tmux.pane("new-session")
    place = tmux.terminal(tmux.pane("new-window"))
    assert escapes.deliver(terminals.outlets(place), MESSAGE, "auto")[:2] == (
        "rejected",
        "no_terminal",
    )

    iterm = tmux.attach(shown, LC_TERMINAL="iTerm2")
    wezterm = tmux.attach(shown)
    wezterm.wait_for(b"\x1b[>q")  # tmux asks for the terminal's name.
    wezterm.type("\x1bP>|WezTerm 20240203\x1b\\")
    eventually(lambda: "WezTerm" in tmux("list-clients", "-F#{client_termtype}"))
    control = tmux.attach(shown, "-CC", LC_TERMINAL="iTerm2")
    elsewhere = tmux.attach(tmux.pane("new-session"), LC_TERMINAL="iTerm2")

    assert escapes.deliver(terminals.outlets(place), MESSAGE, "auto").status == "submitted"
    iterm.wait_for(OSC9)
    wezterm.wait_for(OSC777)
    assert [c.output.count(b"Done") for c in (iterm, wezterm, control, elsewhere)] == [1, 1, 0, 0]


def test_a_semicolon_cuts_no_text_short(home):
    pty = Pty(home, "cat", TERM_PROGRAM="WezTerm")
    _, output = written(pty, terminal_in(pty.pid), MESSAGE._replace(title="a;b", body="c;d"))
    assert output == b"\x1b]777;notify;a,b;c,d\a"
