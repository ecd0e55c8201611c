import json
import os

import pytest

ENTRY = ".local/share/applications/agent-notify-banners.desktop"


@pytest.fixture(params=["ubuntu:GNOME", "KDE"])
def on_a_desktop(request, home):
    home.env["XDG_CURRENT_DESKTOP"] = os.environ["XDG_CURRENT_DESKTOP"] = request.param


def test_it_comes_with_setup_and_goes_with_the_last_agent(on_a_desktop, account):
    before = account.files()
    account.setup("desktop", dry_run=True)
    assert account.files() == before
    account.setup("desktop")
    assert b"NoDisplay=true\n" in account.files()[ENTRY]
    account.remove("codex")
    assert ENTRY in account.files()
    account.remove()
    assert account.files() == before


def test_it_goes_when_banners_are_no_longer_allowed(on_a_desktop, account):
    account.setup("desktop")
    account.setup("webhook")
    assert ENTRY not in account.files()


def test_it_is_installed_only_where_gnome_or_plasma_is(home, account):
    account.setup("desktop")
    assert ENTRY not in account.files()
    home.stand_in("plasmashell", "")
    account.setup("desktop")
    assert ENTRY in account.files()


def test_a_file_of_the_users_is_kept_and_does_not_fail_setup(on_a_desktop, home):
    theirs = home.write(ENTRY, "[Desktop Entry]\nName=Mine\n")
    done = home.run("setup", "--json")
    said = json.loads(done.stdout)
    assert (done.returncode, said["agents"]) == (0, [])
    assert "is not ours" in said["desktop_entry"]["todo"][0]
    assert home.run("remove").returncode == 0
    assert theirs.read_text() == "[Desktop Entry]\nName=Mine\n"
