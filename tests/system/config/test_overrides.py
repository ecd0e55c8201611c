"""[projects.NAME], `enabled` and `quiet.except`, from the settings to the banner and the log."""

import time

import pytest

from tests.rig import eventually
from tests.rig.barrier import settle
from tests.rig.hooks import log, status
from tests.rig.relay import tell


def bodies(desktop):
    return sorted(banner.body for banner in desktop.shown)


def quiet_hours_around_now():
    hour = time.localtime().tm_hour
    return f'hours = "{(hour - 1) % 24}:00-{(hour + 2) % 24}:00"'


def test_a_project_wins_over_an_agent_and_the_log_names_the_setting(home, desktop):
    home.settings('agents.aider.desktop.kinds = ["failed"]\n')
    done = home.run("config", "set", "projects.My shop.v2.desktop.kinds", "approval")
    assert done.stdout.startswith('projects."My shop.v2".desktop.kinds = ["approval"]')
    for project, kind in [("my shop.v2", "failed"), ("my shop.v2", "approval"), ("blog", "plan")]:
        tell(home, project, kind)
        settle(home)
    assert [banner.title for banner in desktop.shown] == ["🔐 aider needs approval"]
    said = home.run("log").stdout
    assert 'not in projects."My shop.v2".desktop.kinds.' in said
    assert "not in agents.aider.desktop.kinds." in said


def test_what_is_not_enabled_is_neither_told_nor_counted(home, desktop):
    home.settings("agents.aider.enabled = false\nprojects.shop.enabled = true\n")
    tell(home, "blog", "approval")
    tell(home, "shop", "approval")
    settle(home)
    assert bodies(desktop) == ["shop"]
    assert home.run("status", "--count").stdout == "1\n"
    rows = [(row["name"], row["waiting"], row["disabled"]) for row in status(home)]
    assert rows == [("shop", True, False), ("blog", False, True)]
    assert "switched off by agents.aider.enabled." in home.run("log").stdout


@pytest.mark.parametrize("quiet", [quiet_hours_around_now, lambda: 'folders = ["/work"]'])
def test_quiet_except_lets_a_kind_through(home, desktop, quiet):
    home.settings(f'[quiet]\n{quiet()}\nexcept = ["approval"]\n')
    tell(home, "blog", "question")
    tell(home, "docs", "failed")
    tell(home, "shop", "approval")
    settle(home)
    assert bodies(desktop) == ["shop"]


@pytest.mark.parametrize("quiet", [quiet_hours_around_now, lambda: 'folders = ["/work"]'])
def test_it_also_lets_through_one_that_opens_behind_a_quiet_request(home, desktop, quiet):
    home.settings(f'[quiet]\n{quiet()}\nexcept = ["approval"]\n')
    asking = {"hook_event_name": "PermissionRequest", "session_id": "s", "cwd": "/work/shop"}
    home.hook("claude", asking | {"tool_name": "AskUserQuestion", "tool_input": {}})
    eventually(lambda: log(home) and log(home)[-1]["reason"].startswith("quiet_"))
    home.hook("claude", asking | {"tool_name": "Bash", "tool_input": {}, "agent_id": "a"})
    desktop.wait_for(1)


def test_a_name_that_fits_nothing_gets_a_note(home, desktop):
    tell(home, "billing", "approval")
    settle(home)

    def note(key):
        return home.run("config", "set", key, "false").stdout.partition("\n")[2]

    assert "Did you mean agents.claude?" in note("agents.claude-code.enabled")
    assert "Did you mean projects.billing?" in note("projects.biling.enabled")
    assert "fits no project" in note("projects.website.enabled")
    assert note("projects.Billing.enabled") == note("agents.aider.enabled") == ""
    said = home.run("doctor").stdout
    assert "projects.biling fits no project" in said
    assert "website" not in said
