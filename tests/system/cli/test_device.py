import json

from agent_notify.store import manifest

TOKEN = "ExponentPushToken[SECRET]"


def test_a_device_is_added_listed_and_removed_without_showing_its_token(home):
    manifest.save(home.state, manifest.Manifest({"codex": ["desktop", "webhook"]}, {}))
    added = home.run("device", "add", TOKEN, "--name", "[red]pixel")
    assert "`agent-notify setup --desktop --webhook --push`" in added.stdout
    table, data = home.run("device", "list"), home.run("device", "list", "--json")
    assert "[red]pixel" in table.stdout
    assert json.loads(data.stdout) == [{"name": "[red]pixel", "problem": ""}]
    removed, again = home.run("device", "remove", "[red]pixel"), home.run("device", "remove", TOKEN)
    assert (removed.returncode, again.returncode) == (0, 1)
    assert "SECRET" not in "".join(r.stdout + r.stderr for r in (added, table, removed, again))
