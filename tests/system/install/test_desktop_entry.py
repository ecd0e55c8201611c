"""The desktop entry, where the real program is needed."""

import json
import os

import pytest

ENTRY = ".local/share/applications/agent-notify-banners.desktop"


@pytest.fixture(params=["ubuntu:GNOME", "KDE"])
def on_a_desktop(request, home):
    home.env["XDG_CURRENT_DESKTOP"] = os.environ["XDG_CURRENT_DESKTOP"] = request.param


def test_a_file_of_the_users_is_kept_and_does_not_fail_setup(on_a_desktop, home):
    theirs = home.write(ENTRY, "[Desktop Entry]\nName=Mine\n")
    done = home.run("setup", "--json")
    said = json.loads(done.stdout)
    assert (done.returncode, said["agents"]) == (0, [])
    assert "is not ours" in said["desktop_entry"]["todo"][0]
    assert home.run("remove").returncode == 0
    assert theirs.read_text() == "[Desktop Entry]\nName=Mine\n"
