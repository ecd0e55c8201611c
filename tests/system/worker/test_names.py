"""Names that come from a real repository or depend on a real process."""

from agent_notify.system import git
from tests.unit.worker.test_names import names


def test_the_project_is_the_repository_from_any_of_its_folders(home):
    def run(*args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        assert home.call("git", *identity, *args, cwd=home.project).returncode == 0

    run("commit", "--allow-empty", "-m", "First")
    run("worktree", "add", "-b", "fix/cart", ".claude/worktrees/octopus")
    run("clone", "--bare", ".", "../till.git")
    run("-C", "../till.git", "worktree", "add", "../checkout", "main")
    folders = {
        "shop/packages/web": ("shop", "main"),
        "shop/.claude/worktrees/octopus/src": ("shop", "fix/cart"),
        "checkout": ("till", "main"),
        "notes/drafts": ("drafts", ""),
    }
    for folder, expected in folders.items():
        path = str(home.path / folder)
        assert (git.project(path), git.branch(path)) == expected


def test_a_killed_session_holds_no_name(home, replay, say):
    agent = home.spawn("sleep", "600")
    say("UserPromptSubmit", session="a", pid=agent.pid)
    agent.kill()
    agent.wait()
    say("UserPromptSubmit", session="b")
    assert names(replay)["b"] == "shop"
