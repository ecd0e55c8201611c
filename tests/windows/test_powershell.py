"""Our PowerShell, run by the real PowerShell 7 on Linux. Windows has 5.1, which is stricter."""

import asyncio
import json
import os
import re
import shutil
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from agent_notify.agents.edits import Install
from agent_notify.agents.hook_lines import is_ours, line_for_any_windows_shell, powershell_line
from agent_notify.channels.desktop import connect, sound
from agent_notify.channels.desktop.windows import wsl
from agent_notify.core.notices import Alert
from tests.rig import CACHE, REPO, need

PWSH = CACHE / "windows/powershell/bin/pwsh"
INSTALLER = REPO / "installers/install.ps1"
TOKEN = "0123456789abcdef" * 2
HOSTILE = "it's it’s $(exit 9) `n 設計🚀"

# PowerShell 7 has no WinRT. These have the members of the real types that the scripts use.
_TYPES = """
Add-Type -TypeDefinition @'
using System; using System.IO;
namespace Windows.Data.Xml.Dom {
  public class XmlDocument : System.Xml.XmlDocument {}
}
namespace Windows.UI.Notifications {
  public class ToastNotification {
    public string Tag, Group, Text;
    public ToastNotification(Windows.Data.Xml.Dom.XmlDocument xml) { Text = xml.InnerText; }
  }
  public class Centre {
    public string App;
    public string Setting {
      get { return Environment.GetEnvironmentVariable("SETTING") ?? throw new Exception(); }
    }
    public void Show(ToastNotification toast) {
      var setting = Environment.GetEnvironmentVariable("SETTING_AFTER_A_TOAST");
      if (setting == null) Log(toast.Tag, toast.Group, App, toast.Text);
      else Environment.SetEnvironmentVariable("SETTING", setting);
    }
    public void Remove(string tag, string group, string app) { Log(tag, group, app); }
    void Log(params string[] words) {
      var log = Environment.GetEnvironmentVariable("HOME") + "/toasts";
      File.AppendAllLines(log, new[] { string.Join("|", words) });
    }
  }
  public class ToastNotificationManager {
    public static Centre History = new Centre();
    public static Centre CreateToastNotifier(string app) { return new Centre { App = app }; }
  }
}
'@
"""


@pytest.fixture
def pwsh(home):
    return home.stand_in("powershell.exe", f'exec "{PWSH}" "$@"')


@pytest.fixture
def backend(home, pwsh, monkeypatch):
    os.environ["WSL_DISTRO_NAME"] = "Debian"
    monkeypatch.setattr(wsl, "SHOW_WITHIN", 60)
    return connect(home.state, print)


@pytest.fixture
def toasts(home, monkeypatch):
    for name in ("_SHOW", "_WITHDRAW"):
        script = re.sub(r", [\w.]+, ContentType=WindowsRuntime", "", getattr(wsl, name))
        monkeypatch.setattr(wsl, name, _TYPES + script)
    log = home.write("toasts", "")
    return lambda: [line.split("|") for line in log.read_text().splitlines()]


async def send(backend):
    message = Alert(HOSTILE, " <b>", "finished", TOKEN)
    return await backend.ready() or await backend.show(message, False)


def test_a_toast_is_shown_literally_and_withdrawn(backend, toasts):
    asyncio.run(backend.withdraw(asyncio.run(send(backend)).handle))
    shown, removed = toasts()
    assert (shown[0], shown[3]) == (TOKEN, f"{HOSTILE} <b>")
    assert removed == shown[:3]


@pytest.mark.parametrize(
    ("setting", "reason"), [("Enabled", "accepted"), ("DisabledForUser", "not_authorised")]
)
def test_the_setting_is_heeded(backend, toasts, setting, reason):
    os.environ["SETTING"] = setting
    assert asyncio.run(send(backend)).reason == reason
    assert len(toasts()) == (reason == "accepted")


def test_a_first_toast_that_is_switched_off_is_not_reported_as_shown(backend, toasts):
    os.environ["SETTING_AFTER_A_TOAST"] = "DisabledForUser"
    assert asyncio.run(send(backend))[:2] == ("rejected", "not_authorised")


def test_a_powershell_without_the_types_is_no_desktop(backend):
    assert asyncio.run(send(backend))[:2] == ("rejected", "no_desktop")


@pytest.mark.parametrize(
    "script",
    [wsl._SHOW, wsl._WITHDRAW, sound._WINDOWS_PLAYER, INSTALLER.read_text()],
    ids=["show", "withdraw", "sound", "installer"],
)
def test_a_script_parses_and_is_ascii(home, pwsh, script):
    parse = "$null = [ScriptBlock]::Create([Console]::In.ReadToEnd())"
    done = home.call(pwsh, "-NoProfile", "-Command", parse, input=script.encode("ascii"))
    assert done.returncode == 0, done.stderr


def test_a_hook_line_keeps_its_words(home, pwsh):
    echo = home.stand_in("O’Brien's $x", 'printf "%s\\n" "$@"')
    done = home.call(pwsh, "-NoProfile", "-Command", powershell_line([str(echo), "hook", HOSTILE]))
    assert done.stdout.splitlines() == ["hook", HOSTILE]


@pytest.mark.parametrize("shell", ["bash", "powershell"])
@pytest.mark.parametrize("folder", ["José", "O’Brien's $x %y% & co"])
def test_qwens_line_runs_in_each_of_its_shells_with_no_profile(home, pwsh, shell, folder):
    home.stand_in("powershell", f'exec "{PWSH}" "$@"')
    home.write(".config/powershell/profile.ps1", "'The profile was loaded.'")
    (home.bin / folder).mkdir()
    program = home.stand_in(f"{folder}/agent-notify.exe", 'printf "%s\\n" "$@"; cat')
    install = Install("qwen", str(program), str(program.parent), frozenset())
    line = line_for_any_windows_shell(install)
    flags = ["-c"] if shell == "bash" else ["-NoProfile", "-Command"]
    done = home.call(shell, *flags, line, input="{}")
    assert (done.returncode, done.stdout.splitlines()) == (0, [*install.hook[1:], "{}"])
    assert is_ours({"command": line})
    assert not is_ours({"command": f"{line}; echo theirs"})


@pytest.mark.parametrize("tool", ["uv", "pipx", "venv"])
def test_the_installer_installs_sets_up_and_upgrades(home, desktop, pwsh, tool):
    wheels, path = CACHE / "wheels", home.root / "only"
    path.mkdir()
    for name in ["python3", "dirname", *["uv"] * (tool == "uv")]:
        (path / name).symlink_to(need(name))
    env = {"PATH": path, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels, "PIP_CONFIG_FILE": os.devnull}
    env |= {"UV_OFFLINE": 1, "UV_NO_CONFIG": 1, "UV_FIND_LINKS": wheels}
    if tool == "pipx":
        folder = home.root / "pipx"
        get = [need("uv"), "pip", "install", "--python", sys.executable, "--target", folder, "pipx"]
        assert home.call(*get, env=env).returncode == 0
        (path / "pipx").symlink_to(folder / "bin/pipx")
        env |= {"PYTHONPATH": folder}
    clone = home.path / "José's [clone]"
    shutil.copytree(REPO, clone, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    settings = home.write(".claude/settings.json", "{}")

    program = home.path / ".local/bin/agent-notify"

    def install(banners):
        command = [pwsh, "-NoProfile", "-File", clone / "installers/install.ps1", "--desktop"]
        done = home.call(*command, env=env, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(desktop.wait_for(banners)) == banners

    install(banners=1)
    if tool == "venv":  # Linux too refuses to write to a program that runs, unless it is a script.
        shutil.copy(need("sleep"), program)
        home.spawn(program, "600")
    home.write(f"{program}.{'0' * 32}.old", "An earlier upgrade could not delete this.")
    users_own = home.write(f"{program}.mine.old", "")
    with (clone / "agent_notify/__init__.py").open("a") as source:
        source.write('__version__ += "+upgraded"\n')
    install(banners=2)
    assert "+upgraded" in home.call(program, "--version").stdout
    assert set(program.parent.iterdir()) == {program, users_own}
    assert len(json.loads(settings.read_text())["hooks"]["Stop"]) == 1
    linked = home.path / ".local/state/agent-notify.links/agent-notify"
    assert linked.samefile(program)


def test_the_installer_names_what_it_cannot_clone(home, pwsh):
    done = home.call(pwsh, "-NoProfile", "-File", INSTALLER, "--from", home.root / "missing")
    assert done.returncode == 1
    assert "missing cannot be cloned" in done.stderr


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_apprise"),
    [
        ("win32", "ARM64", "3.11", False),
        ("win32", "ARM64", "3.12", True),
        ("win32", "AMD64", "3.11", True),
        ("darwin", "arm64", "3.11", True),
    ],
)
def test_the_installers_extra_leaves_out_apprise_only_where_it_has_no_build(
    system, machine, python, has_apprise
):
    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    [apprise] = map(Requirement, project["optional-dependencies"]["apprise"])
    there = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert apprise.marker.evaluate(there) == has_apprise
