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
