"""The whole product as Windows processes: hook, spool, worker, locks, send, setup and remove."""

import json
import os
import shutil
import subprocess
import sys
import winreg
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from filelock import FileLock, Timeout

from agent_notify.agents import hook_lines
from agent_notify.channels.desktop.windows import registry
from agent_notify.relay import autostart
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from agent_notify.terminals import window_systems
from tests.rig import eventually
from tests.rig.programs import AGENT_NOTIFY
from tests.windows.wine import WINE

SETTINGS = '\ufeff{\r\n\t"model": "設計"\r\n}\r\n'
# It has a window, runs one command line in a shell, and then makes a file.
A_TERMINAL = """
import ctypes, ctypes.wintypes, subprocess, sys
user32, visible = ctypes.WinDLL("user32"), 0x10CF0000
user32.CreateWindowExW(0, "STATIC", "terminal", visible, 0, 0, 200, 100, None, None, None, None)
subprocess.run(sys.argv[1], shell=True)
open(sys.argv[2], "w").close()
message = ctypes.byref(ctypes.wintypes.MSG())
while user32.GetMessageW(message, None, 0, 0):
    user32.DispatchMessageW(message)
"""


@pytest.fixture
def run(home, python):
    home.env["AGENT_NOTIFY_LINGER"] = "600"
    return lambda *args, **options: home.call(python, "-m", "agent_notify", *args, **options)


@pytest.fixture
def hook(run):
    def hook(kind, session="s", **fields):
        event = {"agent": "aider", "session": session, "kind": kind, **fields}
        done = run("hook", input=json.dumps(event, ensure_ascii=False))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    return hook


@pytest.fixture
def toasts(home, centre):
    """The toasts shown, once there are that many."""

    def logs():
        return [path.read_text() for path in home.state.rglob("worker.log")]

    def toasts(count):
        eventually(lambda: len(centre.shown) >= count, explain=lambda: (centre.calls, logs()))
        assert logs() == []
        return centre.shown

    return toasts


def start_a_worker(home, run):
    """On a busy machine, Wine takes longer to start one than `send` waits."""
    home.env["AGENT_NOTIFY_LINGER"] = "600"
    run("hook", input='{"kind": "working"}')
    eventually(Spool(home.state).wake)


def is_registered():
    try:
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, registry.SENDER).Close()
    except FileNotFoundError:
        return False
    return True


def test_an_event_starts_a_worker_that_shows_and_withdraws(home, centre, hook, toasts):
    hook("approval", cwd=str(home.write("設計🚀/file", "").parent))
    [toast] = toasts(1)
    assert "設計🚀" in toast["xml"]
    hook("working")
    eventually(lambda: centre.calls[-1]["call"] == "remove")
    assert (centre.calls[-1]["tag"], centre.calls[-1]["pid"]) == (toast["tag"], toast["pid"])
    assert Spool(home.state).pending() == []


def test_the_worker_holds_its_lock_and_its_pipe_until_it_leaves(home, hook, toasts):
    home.env["AGENT_NOTIFY_LINGER"] = "3"
    spool = Spool(home.state)
    lock = FileLock(os.path.join(spool.folder, "worker.lock"), timeout=0)
    assert not spool.wake()
    hook("finished")
    toasts(1)
    assert spool.wake()
    with pytest.raises(Timeout):
        lock.acquire()
    hook("working")
    eventually(lambda: not home.processes())
    with lock:
        assert not spool.wake()


def test_a_busy_pipe_is_not_taken_for_a_missing_worker(home, hook, toasts):
    hook("finished")
    toasts(1)
    assert all(Spool(home.state).wake() for _ in range(200))


def test_ten_cold_hooks_give_ten_toasts_from_one_worker(hook, toasts):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda session: hook("question", session), "0123456789"))
    shown = toasts(10)
    assert (len({toast["tag"] for toast in shown}), len(shown)) == (10, 10)
    assert len({toast["pid"] for toast in shown}) == 1


def test_the_next_worker_withdraws_what_a_killed_one_showed(home, centre, hook, toasts):
    hook("approval")
    [toast] = toasts(1)
    eventually(lambda: "submitted" in home.run("log", "--json").stdout)
    psutil.Process(toast["pid"]).kill()
    eventually(lambda: not home.processes())
    hook("working")
    eventually(lambda: centre.calls[-1]["call"] == "remove")
    assert centre.calls[-1]["tag"] == toast["tag"]


@pytest.mark.parametrize("event", ["", "{", b"\xff\xfe", "[]"])
def test_the_hook_takes_bad_input_quietly(home, event):
    done = home.hook("claude", event)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_hook_acts_though_stdin_stays_open(home, python, toasts):
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with home.spawn(python, "-m", "agent_notify", "hook", **streams) as hook:
        hook.stdin.write(b'{"kind": "finished"}')
        hook.stdin.flush()
        assert hook.wait(60) == 0
    assert len(toasts(1)) == 1


def test_send_is_replayed_and_never_repeated(home, run, toasts):
    start_a_worker(home, run)
    first, again = (run("send", "設計🚀", "--request-id", "r", "--json") for _ in range(2))
    receipts = [json.loads(done.stdout) for done in (first, again)]
    assert [(each["status"], each["replayed"]) for each in receipts] == [
        ("submitted", False),
        ("submitted", True),
    ]
    [toast] = toasts(1)
    assert "設計🚀" in toast["xml"]


def test_send_does_not_expand_its_text(run, toasts):
    run("send", "~ and %USERPROFILE%", "*")
    assert "<text>~ and %USERPROFILE%</text><text>*</text>" in toasts(1)[0]["xml"]


def test_send_with_the_real_winrt_says_what_happened(home):
    start_a_worker(home, home.run)
    done = home.run("send", "Hello", "--json")
    receipt = json.loads(done.stdout)
    outcome = (done.returncode, receipt["status"], receipt["channels"][0]["reason"])
    if WINE:  # It has no toasts.
        assert outcome == (1, "rejected", "no_desktop")
    else:
        assert outcome in [(0, "submitted", "accepted"), (1, "rejected", "not_authorised")]


def test_the_url_of_a_toast_runs_our_click_command(home, python, hook, toasts):
    hook("approval")
    url = f"agent-notify:{toasts(1)[0]['tag']}"
    witness = home.root / "argv"
    spy = f"import sys; open({str(witness)!a}, 'w').write(ascii(sys.orig_argv[1:]))"
    (python.parents[1] / "Lib/site-packages/witness.pth").write_text(spy)
    if WINE:  # Windows merges the user's classes into these, and Wine does not.
        key = r"shell\open\command"
        command = winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"{registry.SCHEME}\{key}")
        winreg.SetValue(winreg.HKEY_CLASSES_ROOT, rf"agent-notify\{key}", winreg.REG_SZ, command)
    os.startfile(url)
    expected = ["-P", "-m", "agent_notify", "click", "--state", str(home.state), "--", url]
    assert eventually(lambda: witness.exists() and witness.read_text()) == ascii(expected)
    done = home.call(python, *expected)
    assert done.stdout.startswith("Its window could not be found")  # The session itself was.


def test_reports_survive_a_legacy_code_page(home, run, hook, toasts):
    hook("approval", cwd=str(home.write("設計🚀/file", "").parent))
    toasts(1)
    for command in (["status"], ["log"], ["doctor"], ["focus"], ["config", "show"]):
        done = run(*command)
        assert done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
    assert "設計🚀" in str(json.loads(run("status", "--json").stdout))


def test_setup_wires_a_hook_that_runs_and_remove_takes_everything(home, python, centre, toasts):
    claude = home.write(".claude/settings.json", SETTINGS)
    codex = home.write(".codex/config.toml", "# Mine\r\n").with_name("hooks.json")
    done = home.run("setup", "--desktop", "--mcp")
    assert done.returncode == 0, done.stderr
    # Setup's probe started a worker on the installed Python, which has no stand-in for WinRT.
    eventually(lambda: not home.workers())
    [group] = json.loads(codex.read_bytes())["hooks"]["Stop"]
    words = [str(home.executable), "hook", "codex", "--state", str(home.state)]
    assert group["hooks"][0]["commandWindows"] == "& " + " ".join(f"'{word}'" for word in words)

    stop = {"hook_event_name": "Stop", "session_id": "s", "turn_id": "t", "cwd": str(home.project)}
    home.call(python, "-m", "agent_notify", *words[1:], input=json.dumps(stop))
    assert "Codex finished" in toasts(1)[0]["xml"]
    assert is_registered()

    done = home.run("remove")
    assert done.returncode == 0, done.stderr
    assert not is_registered()
    assert (claude.read_bytes(), codex.exists()) == (SETTINGS.encode(), False)
    assert codex.with_name("config.toml").read_bytes() == b"# Mine\r\n"


def test_setups_at_once_take_turns(home):
    claude = home.write(".claude/settings.json", SETTINGS)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: home.run("setup"), range(4)))
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 4
    assert len(json.loads(claude.read_bytes())["hooks"]["Stop"]) == 1


def test_purge_works_while_the_worker_has_the_history_open(home, hook, toasts):
    hook("approval")
    toasts(1)
    done = home.run("remove", "--purge")
    assert done.returncode == 0, done.stderr
    eventually(lambda: not home.processes())
    assert not home.state.exists()


def test_a_sessions_window_is_found_though_the_launcher_is_gone(home, python, hook, toasts):
    """The worker is frozen until the hook, its launchers and the shell that ran it have exited."""
    hook("finished", "earlier")
    worker = psutil.Process(toasts(1)[0]["pid"])
    worker.suspend()
    event = home.write("event.json", '{"agent": "aider", "session": "shop", "kind": "approval"}')
    line = f"{home.executable} hook <{event}"
    terminal = home.spawn(sys._base_executable, "-c", A_TERMINAL, line, home.root / "ran")
    eventually((home.root / "ran").exists)
    worker.resume()
    toasts(2)
    found = History(home.state).terminal("aider:shop")
    assert found.pids[0] == terminal.pid
    assert [window.pid for window in window_systems.of(found)] == [terminal.pid]
    assert "Raised the window" in home.run("focus", "shop").stdout


def test_the_mcp_server_takes_the_process_above_its_launchers_for_the_agent(home, python):
    said = home.call(python, "-c", "from agent_notify.spool import origin; print(origin.parent())")
    assert int(said.stdout) == os.getpid()


def test_a_worker_that_a_query_started_gives_way_to_a_hooks_own(run, hook, toasts):
    run("send", "Hello")
    first = toasts(1)[0]["pid"]
    hook("approval")
    eventually(lambda: not psutil.pid_exists(first))
    hook("question", "other")
    assert toasts(3)[2]["pid"] != first


def test_a_paired_desktop_listens_from_each_login_until_the_last_revoke(home):
    done = home.run("relay", "invite", "box", "--server", "http://127.0.0.1:9")
    assert done.returncode == 0, done.stderr
    home.kill_workers()
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, autostart.RUN_KEY) as key:
        line, _ = winreg.QueryValueEx(key, autostart.NAME)
    subprocess.Popen(line, env=home.env)
    eventually(Spool(home.state).wake)
    assert home.run("relay", "revoke", "box").returncode == 0
    assert not autostart.is_there()


def test_with_no_claude_on_path_the_hook_needs_no_shell(home):
    settings = home.write(".claude/settings.json", "{}")
    assert home.run("setup").returncode == 0
    [group] = json.loads(settings.read_bytes())["hooks"]["Stop"]
    assert group["hooks"][0]["args"][:2] == ["hook", "claude"]


def test_cursors_workspace_gives_the_project_and_its_branch(home, run, toasts):
    assert home.run("setup", "--agent", "cursor").returncode == 0
    home.kill_workers()
    root = "/" + home.project.as_posix()[0].lower() + home.project.as_posix()[1:]
    stop = {"hook_event_name": "stop", "status": "completed", "workspace_roots": [root]}
    stop |= {"conversation_id": "c", "generation_id": "g", "cursor_version": "3.18.25"}
    run("hook", "cursor", "--state", str(home.state), input="\ufeff" + json.dumps(stop))
    [toast] = toasts(1)
    assert "shop" in toast["xml"] and "main" in toast["xml"]


def test_qwens_hook_runs_in_cmd_with_no_powershell_and_replaces_the_old_one(home, hook, toasts):
    words = [str(home.executable), "hook", "qwen", "--state", str(home.state)]
    old = f"try {{ {hook_lines.powershell_line(words)} }} catch {{ }}; exit 0"
    theirs = {"hooks": [{"type": "command", "command": "C:/bin/agent-notify.exe hook qwen"}]}
    ours = {"hooks": [{"type": "command", "command": old, "shell": "powershell"}]}
    settings = home.write(".qwen/settings.json", json.dumps({"hooks": {"Stop": [ours, theirs]}}))
    hook("finished")  # This starts a worker that has the stand-in for WinRT.
    toasts(1)
    assert home.run("setup", "--agent", "qwen").returncode == 0
    ours, kept = json.loads(settings.read_bytes())["hooks"]["Stop"]
    [handler] = ours["hooks"]
    assert kept == theirs and "shell" not in handler

    stop = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(home.project)}
    done = home.call(
        home.env["COMSPEC"], "/d", "/s", "/c", handler["command"], input=json.dumps(stop)
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Qwen Code finished" in toasts(2)[1]["xml"]
    assert home.run("remove").returncode == 0
    assert json.loads(settings.read_bytes()) == {"hooks": {"Stop": [theirs]}}


def test_a_running_program_cannot_be_replaced_until_it_is_renamed(home):
    """install.ps1 relies on this. The server must also outlive the change."""
    streams = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    server = home.spawn(home.executable, "mcp", **streams)

    def ping():
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        return json.loads(server.stdout.readline())["id"]

    assert ping() == 1
    with pytest.raises(PermissionError):
        shutil.copy(AGENT_NOTIFY, home.executable)
    shutil.copy(home.executable.rename(home.bin / "aside.old"), home.executable)
    shutil.copy(AGENT_NOTIFY, home.executable)
    assert (ping(), home.run("--version").returncode) == (1, 0)
