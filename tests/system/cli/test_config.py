"""`config`, as the real program and with a real editor."""

import os

import pytest


def test_the_real_command_sets_and_gets(home):
    assert home.run("config", "set", "desktop.detail", "title").returncode == 0
    assert home.run("config", "get", "desktop.detail").stdout.strip() == "title"
    assert home.settings_file.read_text() == '[desktop]\ndetail = "title"\n'


@pytest.mark.skipif(os.name != "posix", reason="a shell script plays the editor")
def test_edit_checks_what_was_saved_and_keeps_it(home, config, monkeypatch):
    home.stand_in("my editor", 'rm "$2"; umask 022; echo "hold.blocked = \'$1\'" > "$2"')
    monkeypatch.setenv("EDITOR", "'my editor' soon")
    assert "line 1: hold.blocked" in config("edit", code=1)
    assert "soon" in home.settings_file.read_text()
    assert home.settings_file.stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("VISUAL", "'my editor' 2s")
    assert config("edit") == ""
    monkeypatch.setenv("VISUAL", "no-such-editor")
    assert "Set EDITOR" in config("edit", code=1)
