"""What belongs to no session uses no session's network, and notices sleep."""

import json
import urllib.request

import pytest

from tests.rig import eventually
from tests.rig.asking import Asking, decision
from tests.rig.gateway import Gateway
from tests.rig.hooks import log
from tests.rig.ntfy import Ntfy
from tests.rig.relay import tell
from tests.rig.stand_ins import Service, free_port
from tests.rig.trouble import asleep, full_disk

DEAD = "http://127.0.0.1:9"
DEAD_PROXY = {"HTTPS_PROXY": DEAD, "HTTP_PROXY": DEAD}


@pytest.fixture
def proxy(relay):
    with Gateway(relay.ntfy.host) as proxy:
        yield proxy


def broken(home):
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    return {each["name"] for each in checks if each["status"] == "broken"}


def press(push):
    [action] = push["actions"]
    urllib.request.urlopen(action["url"], action["body"].encode()).close()


def test_a_sessions_dead_proxy_silences_neither_end(home, desktop, relay):
    box = relay.machine()
    home.run("send", "Here", env=DEAD_PROXY)
    relay.ntfy.stop()
    relay.ntfy.start()
    event = {"agent": "aider", "kind": "approval", "cwd": "/work/shop"}
    box.hook("", event, env=DEAD_PROXY)
    assert desktop.wait_for(2)[1].body == "box: shop"


def test_a_sessions_dead_proxy_kills_no_button(home, desktop):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("mine")
    home.settings(f'[webhook.phone]\nurl = "ntfy://{ntfy.host}/mine"\nafter = 0\nanswer = "deny"')
    ask = Asking(home, "--answer", "--webhook")
    ask(command="ls", session="cut off", env=DEAD_PROXY)
    desktop.wait_for(1)
    hook = ask(command="pwd")
    press(phone.wait_for(1)[0])
    assert decision(hook)["behavior"] == "deny"


def test_the_relay_commands_save_their_proxy_and_keep_its_password_secret(
    home, desktop, relay, proxy
):
    only_by_proxy = f"http://127.0.0.1:{free_port()}"
    behind = {"http_proxy": f"http://me:SECRET@{proxy.host}", "NO_PROXY": ".example.com"}
    invited = home.run("relay", "invite", "box", "--server", only_by_proxy, env=behind)
    assert "Saved http_proxy as network.proxy" in invited.stderr
    box = relay.account()
    joined = box.run("relay", "join", input=invited.stdout, env=behind)
    assert joined.returncode == 0 and "Saved NO_PROXY as network.no_proxy" in joined.stdout
    tell(box, "shop", "approval")
    assert desktop.wait_for(1)[0].body == "box: shop"
    assert all(b"Proxy-Authorization" in head for head in proxy.heads)
    commands = (["config", "show"], ["config", "get", "network.proxy"], ["doctor"], ["log"])
    said = [invited.stderr, joined.stdout, *(home.run(*each).stdout for each in commands)]
    assert "SECRET" not in "".join(said) and "http://***" in said[3]
    assert home.settings_file.stat().st_mode & 0o077 == 0


def test_doctor_calls_a_deaf_relay_broken_until_setup_has_saved_the_proxy(
    home, desktop, relay, proxy
):
    behind = {"HTTP_PROXY": proxy.url}
    only_by_proxy = f"http://127.0.0.1:{free_port()}"
    home.run("relay", "invite", "box", "--server", only_by_proxy, env=behind)
    home.run("config", "unset", "network")  # The release before [network] had saved nothing.
    home.env |= behind
    assert {"listening", "server"} <= broken(home)
    assert "network.proxy" in home.run("setup").stdout
    eventually(lambda: not {"listening", "server"} & broken(home))


def test_a_relayed_wait_is_pushed_with_the_latest_variable_or_a_file(home, desktop, relay):
    box = relay.machine()
    with Service() as phone:
        home.write("my token", "from-a-file\r\n")
        headers = 'headers = {A = "${TOKEN}", B = "${file:~/my token}"}'
        home.settings(f'[webhook.phone]\nurl = "{phone.url}"\nafter = 0\n{headers}\n')
        home.run("setup", "--desktop", "--webhook")
        home.run("send", "Here", env={"TOKEN": "latest", **DEAD_PROXY})
        tell(box, "shop", "approval")
        [push] = phone.wait_for(1)
    assert (push.headers["A"], push.headers["B"]) == ("latest", "from-a-file")


def test_after_a_sleep_both_a_machine_and_a_phone_are_heard_again(home, desktop, relay, proxy):
    box = relay.machine()
    phone = relay.ntfy.subscribe("mine")
    url = f"ntfy://{relay.ntfy.host}/mine"
    home.settings(
        f'network.proxy = "{proxy.url}"\n'
        f'[webhook.phone]\nurl = "{url}"\nafter = 0\nanswer = "deny"\nkinds = ["approval"]'
    )
    hook = Asking(home, "--answer", "--webhook")(command="ls")
    [push] = phone.wait_for(1)
    eventually(lambda: proxy.open_connections == 2)
    with asleep(home, proxy):
        tell(box, "shop", "finished")
        box.run("relay", "flush")
        press(push)
    # Only the sleep, and not the silence, makes a finish stay on screen.
    assert desktop.wait_for(2)[1].timeout == 0
    assert decision(hook)["behavior"] == "deny"


def test_a_full_disk_leaks_no_subscription(home, desktop, relay, proxy):
    relay.invite()
    home.run("config", "set", "network.proxy", proxy.url)
    eventually(lambda: proxy.open_connections == 1)
    with full_disk(home):
        tell(home, "shop", "approval")
        # A subscription that was left behind would end by itself after 45 seconds.
        eventually(lambda: proxy.open_connections == 0, timeout=40)
    desktop.wait_for(1)
    eventually(lambda: proxy.open_connections == 1)


@pytest.mark.parametrize("damage", [None, b"junk" * 2000], ids=["deleted", "damaged"])
def test_a_machine_that_loses_its_history_withdraws_its_waits(home, desktop, relay, damage):
    box = relay.machine()
    tell(box, "lost", "approval")
    desktop.wait_for(1)
    box.run("relay", "flush")
    box.kill_workers()
    for path in box.state.glob("history.db*"):
        path.unlink()
    if damage:
        (box.state / "history.db").write_bytes(damage)
    tell(box, "new", "question")
    eventually(lambda: [each.body for each in desktop.showing] == ["box: new"])
    [withdrawal] = eventually(lambda: log(home)[0]["withdrawals"])
    assert withdrawal["reason"] == "withdrawn"
