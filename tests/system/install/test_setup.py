"""Setup and remove, where they or their hook lines run another program."""

import os
import shutil
import sys

import pytest

from agent_notify.agents.hook_lines import powershell_line
from tests.rig import need
from tests.unit.install.test_setup import load

SETTINGS, HOOKS, CONFIG = ".claude/settings.json", ".codex/hooks.json", ".codex/config.toml"
OLDEST = {"SessionStart", "UserPromptSubmit", "Notification", "PostToolUse", "Stop", "SessionEnd"}


@pytest.mark.parametrize(
    ("answer", "more"),
    [
        ("no idea", set()),
        ("1.0.100 (Claude Code)", set()),
        (
            "2.1.77 (Claude Code)",
            {"PermissionRequest", "TeammateIdle", "Elicitation", "ElicitationResult"},
        ),
    ],
)
def test_claude_code_gets_only_the_events_that_its_version_knows(account, home, answer, more):
    account.claude_version("2.1.358 (Claude Code)")
    assert account.setup(agents=["claude"])["claude"].todo == []
    assert len(load(home, SETTINGS)["hooks"]) == 14
    account.claude_version(answer)
    assert "Interrupt" in account.setup(agents=["claude"])["claude"].todo[0]
    assert set(load(home, SETTINGS)["hooks"]) == OLDEST | more


@pytest.mark.parametrize(
    "bundled",
    [
        ".vscode/extensions/anthropic.claude-code-{}-linux-x64/resources/native-binary/claude",
        ".cursor-server/extensions/anthropic.claude-code-{}/resources/native-binary/claude",
        "Library/Application Support/Claude/claude-code/{}/claude.app/Contents/MacOS/claude",
    ],
)
def test_with_only_an_extension_or_the_app_its_newest_program_is_asked(account, home, bundled):
    for release in ("2.1.99", "2.1.358"):
        script = f"#!/bin/sh\necho '{release} (Claude Code)'\n"
        home.write(bundled.format(release), script).chmod(0o755)
    assert account.setup(agents=["claude"])["claude"].todo == []
    assert "Interrupt" in load(home, SETTINGS)["hooks"]


def test_the_command_is_the_path_we_were_run_by_and_outlives_an_upgrade(account, home):
    odd = home.path / "O'Brien José $x"
    for version in ("v1", "v2"):
        script = f'#!/bin/sh\nprintf "%s\\n" {version} "${{PYTHONPATH-unset}}" "$@"\n'
        home.write(odd / version, script).chmod(0o755)
    (odd / "agent-notify").symlink_to("v1")
    sys.argv[0] = os.path.relpath(odd / "agent-notify")
    account.setup()
    (odd / "v1").unlink()
    (odd / "agent-notify").unlink()
    (odd / "agent-notify").symlink_to("v2")
    line = load(home, HOOKS)["hooks"]["Stop"][0]["hooks"][0]["command"]
    ran = home.call("sh", "-c", line, cwd="/", env={"PYTHONPATH": "."})
    assert ran.stdout.splitlines()[:5] == ["v2", "unset", "hook", "codex", "--state"]
    assert os.path.samefile(ran.stdout.splitlines()[5], home.state)
    account.remove()
    assert HOOKS not in account.files()


def test_on_windows_no_posix_shell_is_needed(account, home, monkeypatch):
    exe = home.stand_in("agent-notify.exe", "exit 0")
    account.claude_version("2.1.358 (Claude Code)")
    account.setup(dry_run=True)  # Asks for the version while this is still not Windows.
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(shutil, "which", lambda *args, **options: None)
        account.setup()
    claude, codex = (load(home, name)["hooks"]["Stop"][0]["hooks"][0] for name in (SETTINGS, HOOKS))
    assert [claude["command"], *claude["args"]] == [
        *[str(exe), "hook", "claude", "--state", str(home.state)]
    ]
    assert codex["commandWindows"] == f"& '{exe}' 'hook' 'codex' '--state' '{home.state}'"
    assert powershell_line(["O'Brien’s $x"]) == "& 'O''Brien’’s $x'"
    account.remove()
    assert account.files() == {}


def test_a_settings_file_that_is_mounted_in_place_is_treated_as_read_only(home):
    path, outside = home.write(SETTINGS, ""), home.write("outside.json", "{}")
    private = [need("unshare"), "--map-current-user", "--keep-caps", "--mount"]
    if home.call(*private, "true").returncode:
        pytest.skip("there are no mount namespaces here")
    done = home.call(
        *private, "sh", "-c", 'mount --bind "$0" "$1" && agent-notify setup', outside, path
    )
    assert done.returncode == 1 and "Add this to it by hand" in done.stderr
    assert outside.read_text() == "{}" and os.listdir(path.parent) == [path.name]
