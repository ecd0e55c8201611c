"""Sessions in an editor's terminals and on its pipes. Only `--desktops` has a real editor."""

import json
import os
import sys
import time

import pytest

from agent_notify import terminals
from agent_notify.terminals import editors
from tests.rig import eventually
from tests.rig.stage import Pty, emulator, helper, origin_in, terminal_in

NIRI = {"NIRI_SOCKET": "/nowhere", "WAYLAND_DISPLAY": "wayland-9"}
ID = "0199c0de-1234-7abc-8def-0123456789ab"
# It starts an agent on pipes, as an editor does for its panel.
WITH_A_PANEL = f"""#!{sys.executable} -IS
import pathlib, subprocess, sys
agent = subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=sys.argv[1])
pathlib.Path("agent.pid").write_text(str(agent.pid))
agent.wait()
"""


def niri(home, pid, *titles, active=None):
    """It answers as niri's IPC reference says. Returns a reader of the windows that were raised."""
    windows = [
        {"id": id, "title": title, "app_id": "editor", "pid": pid, "is_focused": id == active}
        for id, title in enumerate(titles)
        if title is not None
    ]
    answers = {"msg --json windows": windows, "msg action focus-window --id *": ""}
    calls = helper(home, "niri", answers)
    return lambda: [int(call[-1]) for call in calls() if "focus-window" in call]


def in_a_panel(home, name, is_from_a_shell=False, **env):
    """The editor's process id, and its agent's."""
    program = home.write(home.root / "apps" / name, WITH_A_PANEL)
    program.chmod(0o755)
    if is_from_a_shell:
        editor = Pty(home, program, home.project, **NIRI, **env)
    else:
        editor = home.spawn(program, home.project, env=NIRI | env, start_new_session=True)
    said = home.path / "agent.pid"
    return editor.pid, int(eventually(lambda: said.exists() and said.read_text()))


def in_a_terminal(home, name="zed-editor", folder="shop"):
    (home.path / folder).mkdir(parents=True, exist_ok=True)
    editor, [shell] = emulator(home, name, cwd=home.path / folder, **NIRI)
    return editor, shell


@pytest.mark.parametrize(
    ("name", "label", "title"),
    [
        ("zed-editor", "Zed", "{} — a.txt"),
        ("code", "VS Code", "● a.txt - {} - Visual Studio Code"),
        ("cursor", "Cursor", "{} [SSH: box] - Cursor"),
        ("pycharm", "PyCharm", "{} \N{EN DASH} a.txt"),
    ],
)
def test_the_window_is_known_by_its_projects_name_and_is_never_quiet(home, name, label, title):
    editor, shell = in_a_terminal(home, name, "shop/src")
    raised = niri(home, editor, *map(title.format, ("workshop", "shop", "shop-2")), active=1)
    terminal = terminal_in(shell)
    assert terminals.where(terminal).startswith(f"{label} pts/")
    assert not terminals.in_front(terminal)
    assert terminals.go_to(terminal).reached == "part"
    assert raised() == [1]


@pytest.mark.parametrize("is_from_a_shell", [False, True])
def test_an_agent_on_pipes_is_in_the_editor_even_with_the_tty_of_its_shell(home, is_from_a_shell):
    editor, agent = in_a_panel(home, "zed-editor", is_from_a_shell)
    raised = niri(home, editor, "blog", "shop", active=1)
    terminal = terminal_in(agent)
    assert (terminals.where(terminal), terminals.outlets(terminal)) == ("Zed", [])
    assert terminals.reachable(terminal) and not terminals.in_front(terminal)
    terminals.go_to(terminal)
    assert raised() == [1]


def test_of_two_windows_with_one_name_it_is_the_one_that_had_the_prompt(home):
    editor, agent = in_a_panel(home, "zed-editor")
    raised = niri(home, editor, "shop", "shop", active=1)
    assert "cannot be told from another" in terminals.go_to(terminal_in(agent)).message
    terminals.go_to(terminals.locate(origin_in(agent), "", at_prompt=True))
    assert raised() == [1]


def test_a_prompt_that_was_typed_outranks_the_folder(home):
    editor, shell = in_a_terminal(home)
    raised = niri(home, editor, "blog", "shop", active=0)
    os.utime(terminal_in(shell).tty, (time.time(), time.time()))
    terminals.go_to(terminals.locate(origin_in(shell), "", at_prompt=True))
    assert raised() == [0]


@pytest.mark.parametrize(
    ("at_first", "message"),
    [
        (["shop"], "Its window in Zed has closed."),
        (["shop", "blog"], "No window of Zed shows its project."),
    ],
)
def test_another_window_is_not_raised_for_one_that_has_closed(home, at_first, message):
    editor, shell = in_a_terminal(home)
    niri(home, editor, *at_first)
    terminal = terminal_in(shell)
    raised = niri(home, editor, None, "blog")
    assert terminals.go_to(terminal) == ("none", message)
    assert not terminals.reachable(terminal) and raised() == []


def test_a_pane_below_a_text_editor_is_never_quiet(home):
    vim = home.write(home.root / "apps/nvim", WITH_A_PANEL)
    vim.chmod(0o755)
    foot, [shell] = emulator(home, "foot", typed=f"{vim} {home.project}", **NIRI)
    niri(home, foot, "foot", active=0)
    said = home.path / "agent.pid"
    agent = int(eventually(lambda: said.exists() and said.read_text()))
    assert terminals.in_front(terminal_in(shell))
    assert not terminals.in_front(terminal_in(agent))


@pytest.mark.parametrize(
    ("session", "entrypoint", "links"),
    [
        (ID, "claude-vscode", [[f"cursor://anthropic.claude-code/open?session={ID}"]]),
        (f"{ID}&prompt=x", "claude-vscode", []),
        (ID, "sdk-ts", []),
    ],
)
def test_claude_codes_panel_is_opened_in_the_projects_window(home, session, entrypoint, links):
    editor, agent = in_a_panel(home, "cursor", CLAUDE_CODE_ENTRYPOINT=entrypoint)
    raised, opened = niri(home, editor, "blog", "shop"), helper(home, "xdg-open", {"*": ""})
    terminal = terminals.locate(origin_in(agent), "", session=session, agent="claude")
    assert terminals.go_to(terminal).reached == ("all" if links else "part")
    assert (raised(), opened()) == ([1], links)
    niri(home, editor, "blog")
    assert terminals.go_to(terminal).reached == "none" and opened() == links


@pytest.mark.parametrize(("session", "links"), [(ID, [[f"codex://threads/{ID}"]]), ("../new", [])])
def test_codexs_app_is_opened_at_the_thread(home, session, links):
    _, agent = in_a_panel(home, "desktop-app", CODEX_INTERNAL_ORIGINATOR_OVERRIDE="Codex Desktop")
    opened = helper(home, "xdg-open", {"*": ""})
    terminal = terminals.locate(origin_in(agent), "", session=session, agent="codex")
    assert terminals.go_to(terminal).reached == ("all" if links else "none")
    assert opened() == links


@pytest.mark.parametrize(
    ("host", "link", "is_opened"),
    [
        ("warp", "warp://session/" + "a1" * 16, True),
        ("warp", "warp://action/new_tab?path=/", False),
        ("warp", "warp://session/a1\nhttps://example.com", False),
        ("code", "warp://session/" + "a1" * 16, False),
    ],
)
def test_warps_link_is_opened_only_in_its_one_form_and_in_warp(home, host, link, is_opened):
    _, [shell] = emulator(home, host, WARP_FOCUS_URL=link)
    opened = helper(home, "xdg-open", {"*": ""})
    assert terminals.go_to(terminal_in(shell)).reached == ("all" if is_opened else "none")
    assert opened() == [[link]] * is_opened


@pytest.mark.parametrize("surface", [ID.upper(), "--help"])
def test_cmux_selects_the_workspace_and_the_panel(home, surface):
    _, [shell] = emulator(home, "cmux", CMUX_WORKSPACE_ID=ID, CMUX_SURFACE_ID=surface)
    calls = helper(home, "cmux", {"select-workspace *": "OK", "focus-panel *": "OK"})
    terminals.go_to(terminal_in(shell))
    focus = ["focus-panel", "--panel", surface, "--workspace", ID]
    assert calls() == ([] if "--" in surface else [["select-workspace", "--workspace", ID], focus])


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ('{"theme": "One",}', "note"),
        ('{"agent": {\n// "notify_when_agent_waiting": "never"\n}}', "note"),
        ('\ufeff{"agent": {"notify_when_agent_waiting": "never",},}', "ok"),
    ],
)
def test_doctor_names_the_setting_for_zeds_own_pop_up(home, settings, status):
    assert editors.checks() == []
    home.write(".config/zed/settings.json", settings)
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    [check] = [each for each in checks if each["subject"] == "Zed"]
    assert check["status"] == status
    assert ("notify_when_agent_waiting" in check["fix"]) == (status == "note")
