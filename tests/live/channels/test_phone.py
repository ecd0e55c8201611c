"""From a real agent to the phone: what leaves the machine, and what never does."""

from agent_notify.channels.expo import devices
from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.model import PRIVATE
from tests.rig.ntfy import Ntfy
from tests.rig.stand_ins import DROP, Service
from tests.rig.steps import Fail
from tests.system.channels.test_phone import expect, run, webhook

TOKEN = "ExponentPushToken[SECRET]"


def test_an_approval_reaches_the_phone_only_if_it_is_left_alone(claude, home, model, desktop):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("topic")
    home.settings(webhook(f"ntfy://{ntfy.host}/topic", after=3600) + 'kinds = ["approval"]')
    banners = wire(claude, desktop, "--webhook")
    terminal = claude.open()

    terminal.submit(model.script(claude.shell("touch first")))
    banners.expect("approval")
    terminal.confirm("Do you want to proceed?")
    banners.expect("finished")
    expect(home, "suppressed answered", "suppressed kind_off")
    assert phone.events == []

    run(home, "config", "set", "webhook.phone.after", "1s")
    terminal.submit(model.script(claude.shell("touch second")))
    banners.expect("approval")
    phone.wait_for(1)
    banners.expect_no_change()
    terminal.press("Enter")
    banners.expect("finished")
    shown, cleared = phone.wait_for(2)
    assert shown["message"] == "🔐 Claude Code needs approval"
    assert (cleared["event"], cleared["sequence_id"]) == ("message_clear", shown["sequence_id"])


def test_no_private_text_or_secret_is_in_anything_sent_shown_or_kept(
    claude, home, model, desktop, service, expo
):
    ntfy, folder = Ntfy(home), str(home.project)
    phone = ntfy.subscribe("SECRET")
    home.env["KEY"] = "SECRET-from-the-environment"
    with Service() as apprise, Service() as failing:
        failing.script = [(401, b"SECRET"), (500, b"SECRET"), DROP] * 2
        home.settings(
            f'[push]\nurl = "{expo.url}"\naccess_token = "SECRET"\nafter = 0\ndetail = "SECRET"\n'
            + webhook(f"ntfy://me:SECRET@{ntfy.host}/SECRET")
            + webhook(f"json://{apprise.host}/SECRET", name="apprise")
            + webhook(f"{failing.url}/SECRET", name="failing")
            + webhook(f"{service.url}/SECRET", name="plain")
            + 'headers.X-Key = "${KEY}"'
        )
        said = run(home, "device", "add", TOKEN)
        banners = wire(claude, desktop, "--webhook", "--push")
        terminal = claude.open()
        steps = claude.shell(f"touch {folder}/{PRIVATE}-file"), claude.question(), Fail(401)
        terminal.submit(model.script(*steps))
        waits = {"approval": "Do you want to proceed?", "question": "Warm", "failed": ""}
        for count, (kind, prompt) in enumerate(waits.items(), 1):
            banners.expect(kind)
            for far_end in (service, expo, apprise, failing):
                far_end.wait_for(count)
            eventually(lambda count=count: str(phone.events).count("'priority'") == count)
            if prompt:
                terminal.confirm(prompt)
        reports = ["send Hello --json", "doctor --send", "log", "log --json", "status --json"]
        for command in [*reports, "config show", "config show --json", "device list"]:
            done = home.run(*command.split())
            assert done.stdout, done.stderr
            said += done.stdout + done.stderr

    assert service.requests[0].headers["X-Key"] == home.env["KEY"]
    sent = [request.body for request in service.requests + apprise.requests]
    sent += [{**push, "to": ""} for push in expo.pushed]
    sent += [{**each, "topic": ""} for each in phone.events]
    sent += [vars(banner) for banner in desktop.shown]
    for marker in (PRIVATE, "SECRET", folder):
        assert marker not in str(sent)
        assert marker not in said
    assert "shop" not in str([service.requests, apprise.requests, phone.events])
    kept = {path: path.read_bytes() for path in home.state.rglob("*") if path.is_file()}
    kept.pop(home.settings_file, None)  # On macOS the settings are in the same folder.
    kept[home.state / devices.FILE] = kept[home.state / devices.FILE].replace(TOKEN.encode(), b"")
    for marker in (PRIVATE, "SECRET", folder):
        assert [path for path, data in kept.items() if marker.encode() in data] == []
