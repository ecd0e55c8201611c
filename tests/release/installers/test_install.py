"""Each way to install, from local wheels, down to a banner from the installed hook command."""

import contextlib
import json
import shutil
import sys

import pytest

from agent_notify import __version__
from agent_notify.store import manifest
from tests.rig import CACHE, REPO, eventually, need
from tests.rig.bare import make_bare
from tests.rig.claude import Claude
from tests.rig.codex import Codex
from tests.rig.copies import RELEASED, WITH_THE_RELAY, unpack
from tests.rig.home import Home
from tests.rig.opencode import OpenCode
from tests.rig.relay import tell
from tests.rig.stage import Pty

PATIENCE = 600


@pytest.fixture
def home():
    """An awkwardly named account with Codex's folder, and without agent-notify, uv or pipx."""
    with contextlib.closing(Home("O'Brien José $x")) as home:
        make_bare(home)
        home.write(".codex/config.toml", "")
        yield home


@pytest.fixture
def clone(home):
    folder = home.path / "clone"
    for name in ("agent_notify", "installers"):
        shutil.copytree(REPO / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPO / name, folder)
    succeed(home, need("git"), "init", "--quiet", folder)
    commit(home, folder)
    return folder


@pytest.fixture
def uv(home):
    (home.bin / "uv").symlink_to(need("uv"))


def succeed(home, *argv, **options):
    done = home.call(*argv, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(home, folder):
    succeed(home, "git", "add", ".", cwd=folder)
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    succeed(home, "git", *who, "commit", "--quiet", "--message=Release", cwd=folder)


def package(home):
    [found] = home.path.glob(".local/**/site-packages/agent_notify/__init__.py")
    return found.parent


def assert_the_hook_raises_a_banner(home, desktop):
    shutil.rmtree(home.path / "clone")
    hooks = json.loads((home.path / ".codex/hooks.json").read_text("utf-8"))["hooks"]
    before = len(desktop.shown)
    event = {"hook_event_name": "Stop", "session_id": "s", "turn_id": "t", "cwd": str(home.project)}
    succeed(home, "sh", "-c", hooks["Stop"][0]["hooks"][0]["command"], input=json.dumps(event))
    [banner] = desktop.wait_for(before + 1)[before:]
    assert banner.title == "✅ Codex finished"


def assert_complete(home):
    assert (package(home).parent / "apprise").is_dir()
    assert list(package(home).glob("agents/claude/__pycache__/events.*.pyc"))


def test_uv_from_a_git_url_and_again_to_upgrade(home, desktop, clone, uv):
    script = shutil.copy(clone / "installers/install.sh", home.path)
    install = ["sh", script, "--from", clone.as_uri()]
    assert "with uv" in succeed(home, *install, "--desktop", "--mcp")
    assert [banner.body for banner in desktop.shown] == ["This is a test."]
    hooks = (home.path / ".codex/hooks.json").read_bytes()

    home.write(clone / "agent_notify/newer.py", "")
    commit(home, clone)
    program = home.path / ".local/bin/agent-notify"
    succeed(home, program, "setup", "--phone", "ntfy://127.0.0.1:9/topic")
    succeed(home, *install, "--desktop")
    assert manifest.grant_of(home.state, "codex", True) == {"desktop", "webhook", "mcp"}
    assert (package(home) / "newer.py").exists()
    assert (home.path / ".codex/hooks.json").read_bytes() == hooks
    assert_complete(home)
    assert_the_hook_raises_a_banner(home, desktop)
    succeed(home, program, "remove")
    assert not (home.path / ".codex/hooks.json").exists()


@pytest.mark.parametrize("earlier", [RELEASED, WITH_THE_RELAY])
def test_an_upgrade_under_open_agents_loses_and_doubles_nothing(
    home, desktop, clone, uv, model, relay, earlier
):
    released = home.root / "released"
    released.mkdir()
    unpack(earlier, released)
    claude, codex, opencode = Claude(home, model), Codex(home, model), OpenCode(home, model, 1)
    dialogs = {claude: "Do you want to proceed?", codex: "Would you like", opencode: "Allow once"}
    succeed(home, "sh", released / "installers/install.sh", "--desktop")
    home.executable = home.path / ".local/bin/agent-notify"
    phone = relay.ntfy.subscribe("mine")
    home.settings(f'[webhook.phone]\nurl = "ntfy://{relay.ntfy.host}/mine"\nafter = 0\n')
    has_the_relay = earlier == WITH_THE_RELAY  # Answering came with it.
    succeed(home, home.executable, "setup", "--desktop", "--webhook", *["--answer"] * has_the_relay)
    granted = manifest.grant_of(home.state, "claude", installed=True)
    box = relay.machine() if has_the_relay else None
    codex.trust_hooks()
    terminals = {agent: agent.open() for agent in dialogs}
    for agent, terminal in terminals.items():
        count = len(desktop.shown)
        terminal.submit(model.script(agent.shell(f"touch {agent.name}")))
        desktop.wait_for(count + 1)

    if box:
        tell(box, "blog", "question")
        eventually(lambda: "box: blog" in [each.body for each in desktop.showing])

    def approvals(texts):
        return sorted(text for text in texts if "needs approval" in text)

    def titles():
        return [each.title for each in desktop.showing]

    expected = approvals(f"🔐 {agent.label} needs approval" for agent in dialogs)
    eventually(lambda: approvals(phone.showing) == expected, explain=lambda: phone.events)

    told = succeed(home, "sh", clone / "installers/install.sh", "--desktop")
    assert ("trust each changed one again" in told) == (earlier == RELEASED)
    assert "Restart the sessions" in told
    assert succeed(home, home.executable, "--version") == f"agent-notify {__version__}\n"
    assert manifest.grant_of(home.state, "claude", installed=True) == granted
    eventually(lambda: approvals(titles()) == expected, explain=titles)
    assert approvals(phone.showing) == expected
    if box:
        assert titles().count("❓ aider has a question") == 1
        tell(box, "blog", "working")
        eventually(lambda: "❓ aider has a question" not in titles())

    def finishes():
        return [each.title for each in desktop.shown if "finished" in each.title]

    for count, (agent, terminal) in enumerate(terminals.items(), 1):
        terminal.confirm(dialogs[agent])
        eventually(lambda count=count: len(finishes()) == count)
    eventually(lambda: not approvals([*titles(), *phone.showing]))
    assert finishes() == [f"✅ {agent.label} finished" for agent in dialogs]
    # A banner whose buttons went with the earlier worker is replaced by one that says so.
    first_told = [each.title for each in desktop.shown if "no longer work" not in each.body]
    assert approvals(first_told) == expected
    assert approvals(each.get("message", "") for each in phone.events) == expected
    assert len(home.workers()) == 1


def test_pipx_from_a_clone(home, desktop, clone):
    pipx = home.root / "pipx"
    succeed(
        home, need("uv"), "pip", "install", "--python", sys.executable, "--target", pipx, "pipx"
    )
    home.stand_in("pipx", f'PYTHONPATH={pipx} exec python3 -m pipx "$@"')
    assert "with pipx" in succeed(home, "sh", "installers/install.sh", cwd=clone)
    assert len(desktop.shown) == 1
    assert_complete(home)
    assert_the_hook_raises_a_banner(home, desktop)


def test_a_venv_from_a_clone_succeeds_with_no_desktop_and_says_so(home, request, clone):
    output = succeed(home, "sh", clone / "installers/install.sh", "--desktop")
    assert "with venv" in output and "submitted" not in output.lower()
    assert output.count("Test notification") == 1
    assert_complete(home)
    assert_the_hook_raises_a_banner(home, request.getfixturevalue("desktop"))


def test_under_an_open_umask_nobody_else_can_write_to_the_program(home, clone):
    before = home.writable_by_others()
    succeed(home, "sh", "-c", 'umask 000; sh "$0"', clone / "installers/install.sh")
    assert_complete(home)
    assert home.writable_by_others() == before


def test_on_conda_forges_newest_python_a_real_agent_raises_its_banner(
    home, desktop, clone, claude, model
):
    if not (python := CACHE / "python/bin/python3").exists():
        pytest.skip("there is no second Python: scripts/test gets it where there is micromamba")
    (home.bin / "python3").symlink_to(python)
    home.env["AGENT_NOTIFY_LINGER"] = "1"
    said = succeed(home, "sh", clone / "installers/install.sh")
    assert "Claude Code and Codex will alert you" in said
    assert python.resolve().name in package(home).parts
    assert [banner.body for banner in desktop.shown] == ["This is a test."]
    succeed(home, "dunstctl", "close-all")
    eventually(lambda: not home.workers())  # So that the agent's own hook has to start one.
    claude.run(model.script())
    assert desktop.wait_for(2)[1].title == "✅ Claude Code finished"
    report = home.call(home.path / ".local/bin/agent-notify", "doctor", "--all")
    assert report.stderr == "" and report.stdout.count("the worker hears it") == 2


def test_a_built_wheel_works_installed_and_is_refused_from_uvx(home, desktop, clone, uv):
    succeed(home, "uv", "build", "--wheel", "--out-dir", home.root / "dist", cwd=clone)
    [wheel] = (home.root / "dist").glob("*.whl")
    throwaway = home.call("uv", "tool", "run", "--from", wheel, "agent-notify", "setup")
    assert throwaway.returncode == 1 and "installers/install.sh" in throwaway.stderr
    assert not (home.path / ".codex/hooks.json").exists()

    succeed(home, "uv", "tool", "install", wheel)
    succeed(home, home.path / ".local/bin/agent-notify", "setup", "--mcp", "--agent=codex")
    succeed(home, home.path / ".local/bin/agent-notify", "setup", "--agent=opencode")
    assert_the_hook_raises_a_banner(home, desktop)


def test_another_program_of_our_name_is_not_overwritten(home, clone, uv):
    theirs = home.write(".local/bin/agent-notify", "#!/usr/bin/env node\n")
    done = home.call("sh", clone / "installers/install.sh")
    assert done.returncode == 1 and f"{theirs} is another program" in done.stderr
    assert theirs.read_text() == "#!/usr/bin/env node\n"


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "Add --from GIT_URL"), (["--from", "nowhere"], "cannot be cloned")]
)
def test_with_no_source_it_says_what_is_missing(home, flags, cause):
    done = home.call("sh", shutil.copy(REPO / "installers/install.sh", home.path), *flags)
    assert done.returncode == 1 and cause in done.stderr


@pytest.mark.parametrize(
    ("machine", "answer", "brews"),
    [("arm64", "", True), ("arm64", "n", False), ("arm64", None, False), ("x86_64", "y", False)],
)
def test_on_a_mac_it_offers_terminal_notifier_in_a_terminal(
    home, uv, clone, machine, answer, brews
):
    script = f'case "$1" in "") echo Darwin ;; -m) echo {machine} ;; *) /bin/uname "$@" ;; esac'
    home.stand_in("uname", script)
    home.stand_in("brew", 'echo "$@" >>"$HOME/brewed"')
    brewed, installer = home.write("brewed", ""), ["sh", clone / "installers/install.sh"]
    if answer is None:
        succeed(home, *installer)
    else:
        terminal = Pty(home, *installer)
        terminal.type(answer)
        terminal.wait_for(b"If you saw none")
    assert brewed.read_text() == "install terminal-notifier\n" * brews
