"""What setup and `doctor` must notice in the folders of Gemini CLI and Qwen Code."""

import pytest


def test_a_list_of_allowed_extensions_is_named_by_setup_and_doctor(home):
    home.write(".gemini/settings.json", '{"security": {"allowedExtensions": [".*"]}}')
    done = home.run("setup")
    assert "security.allowedExtensions" in done.stdout + done.stderr
    done = home.run("doctor")
    assert done.returncode == 1 and "security.allowedExtensions" in done.stdout


def test_antigravitys_folder_is_not_taken_for_gemini(home):
    home.write(".gemini/antigravity/installation_id", "1")
    assert "No agent found" in home.run("setup").stdout
    home.stand_in("gemini", "exit 0")
    assert "Gemini CLI will alert you" in home.run("setup").stdout


@pytest.mark.parametrize("before", ["{ /* nothing yet */ }", "{\n  // Nothing yet\n}\n"])
def test_a_file_with_only_a_comment_gets_its_bytes_back(home, before):
    path = home.write(".qwen/settings.json", before)
    assert home.run("setup", "--mcp").returncode == 0 and "mcpServers" in path.read_text()
    home.run("remove")
    assert path.read_text() == before
