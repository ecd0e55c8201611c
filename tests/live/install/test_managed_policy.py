"""A managed policy that silences the real Claude Code, in a private mount namespace."""

import json
import shutil

import pytest

from tests.rig import need
from tests.system.install.test_hook_lines import doctor


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("managed-settings.json", "allowManagedHooksOnly"),
        ("managed-settings.d/10-hooks.json", "disableAllHooks"),
    ],
)
def test_a_managed_policy_that_silences_claude_code_is_named(claude, home, model, name, key):
    home.write(f"../etc/claude-code/{name}", json.dumps({key: True}))
    for needed in ("passwd", "group", "ld.so.cache"):
        shutil.copy(f"/etc/{needed}", home.root / "etc")

    def under_policy(*argv):
        private = [need("unshare"), "--map-current-user", "--keep-caps", "--mount"]
        script = 'mount --bind "$0" /etc && exec "$@"'
        return home.call(*private, "sh", "-c", script, home.root / "etc", *argv, cwd=home.project)

    if under_policy("true").returncode:
        pytest.skip("there are no mount namespaces here")
    setup = under_policy("agent-notify", "setup")
    assert setup.returncode == 1 and key in setup.stderr
    assert f"/etc/claude-code/{name}" in setup.stdout
    assert f'BROKEN  Claude Code: Its managed settings have "{key}"' in (
        under_policy("agent-notify", "doctor").stdout
    )
    assert "answer" in under_policy("claude", "-p", model.script()).stdout
    assert doctor(home, "Claude Code")["last event"]["status"] == "note"  # It ran no hook.
