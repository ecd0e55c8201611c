"""The network on the simulated Mac: the system's proxy, forks that crash, and launchd."""

import pytest

from tests.rig import eventually
from tests.rig.macos.commands import event, receipt, succeed
from tests.rig.ntfy import Ntfy
from tests.rig.relay import tell
from tests.rig.stand_ins import Service


@pytest.mark.parametrize(
    ("exceptions", "is_direct"),
    [([], False), (["*.local", "169.254/16"], False), (["127.0.0.1"], True), (["127/8"], True)],
)
def test_the_systems_proxy_is_used_but_for_its_exceptions(home, mac, exceptions, is_direct):
    with Service() as service, Service() as proxy:
        mac.change(proxy={"servers": {"http": proxy.url}, "exceptions": exceptions})
        home.settings(f'webhook.phone.url = "{service.url}/hook"')
        succeed(home, "setup", "--webhook")
        assert receipt(home, "Done")["status"] == "submitted"
    assert (len(service.requests), len(proxy.requests)) == (is_direct, not is_direct)


def test_a_banner_and_a_sound_follow_a_push(home, mac, desktop):
    with Service() as service:
        home.settings(f'desktop.sound = true\nwebhook.phone = {{url = "{service.url}", after = 0}}')
        succeed(home, "setup", "--desktop", "--webhook")
        home.hook("", event("approval"))
        service.wait_for(1)
        home.hook("", event("approval", "blog"))
        mac.wait_for(2)
        eventually(lambda: len(mac.sounds) == 2)
    assert home.crashes() == []


def test_no_command_forks_after_it_has_used_the_network(home, mac, desktop, relay):
    home.stand_in("codex", "")
    succeed(home, "setup", "--phone", f"http://{Ntfy(home).host}/mine")
    relay.invite()
    home.kill_workers()
    assert "relay, server" in home.run("doctor", "--send", "--report").stdout
    succeed(home, "relay", "revoke", "box")
    succeed(home, "remove")
    assert home.crashes() == []


def test_launchd_keeps_a_paired_mac_listening_until_remove(home, mac, relay):
    box = relay.machine()
    assert list(mac["jobs"]) == ["local.agent-notify-relay"]
    home.kill_workers()  # The next one is launchd's, and has no Homebrew on its PATH.
    tell(box, "shop", "approval")
    assert mac.wait_for(1)[0].body == "box: shop"
    succeed(home, "remove")
    assert mac["jobs"] == {} and not (home.path / "Library/LaunchAgents").exists()
