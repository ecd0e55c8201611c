import dataclasses
import random
import re

import pytest

from agent_notify import config
from agent_notify.config import keys, view
from agent_notify.core.settings import Desktop, Hold, Push, Quiet, Scope, Settings, Webhook
from agent_notify.errors import UserError
from tests.rig import REPO

FILE = """\
[hold]
blocked = "1m30s"
finished = 2

[desktop]
detail = "title"
kinds = [
    "approval",  # [not a table]
    "failed",
]
sound = { failed = "~/設計.wav", plan = true }
volume = 0.5
when_focused = true
remind_after = "5m"
terminal = "bell"

[quiet]
hours = "22:00-08:00"
shorter_than = "10s"
folders = ["~/scratch/*"]
headless = true

[webhook.phone]
url = "ntfys://ntfy.example.org/SECRET"
headers = { X-Key = "SECRET" }
after = "0s"
detail = "full"
kinds = ["plan"]

[push]
url = "https://relay.example.org/SECRET"
access_token = "SECRET"
after = "1h"
detail = "none"
kinds = []
"""
SOUNDS = {"failed": "~/設計.wav", "plan": True}
PHONE = Webhook("ntfys://ntfy.example.org/SECRET", {"X-Key": "SECRET"}, 0, "full", ("plan",))
MEANT = Settings(
    Hold(90, 2),
    Desktop("title", ("approval", "failed"), SOUNDS, 0.5, True, 300, "bell"),
    Quiet((22 * 60, 8 * 60), 10, ("~/scratch/*",), True),
    {"phone": PHONE},
    Push("https://relay.example.org/SECRET", "SECRET", 3600, "none", ()),
)


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.replace(" = ", "\t=\t").rstrip()]
)
def test_every_setting_is_read_however_the_file_was_saved(home, text):
    found = config.load(home.settings(text))
    assert (found.settings(), found.problems) == (MEANT, [])
    assert "SECRET" not in repr(found) + repr(found.settings()) + repr(view.everything(found))


def test_an_agent_overrides_only_what_it_names(home):
    text = "[agents.Aider]\nhold.blocked = 0\nwebhook.phone.after = 5\ndesktop.volume = 7\n"
    found = config.load(home.settings(FILE + text))
    phone = dataclasses.replace(PHONE, after=5)
    expected = dataclasses.replace(MEANT, hold=Hold(0, 2), webhook={"phone": phone})
    assert found.settings(Scope("aider")) == expected
    assert found.settings(Scope("codex")) == found.settings() == MEANT


def test_one_agents_sound_for_one_kind_keeps_the_shared_sound_for_the_others(home):
    path = home.settings("desktop.sound = true\nagents.codex.desktop.sound.plan = false")
    sound = config.load(path).settings(Scope("codex")).desktop.sound
    assert (sound["plan"], sound["failed"]) == (False, True)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *{"30": 30, "30s": 30, "1m30s": 90, "300ms": 0.3, "2h": 7200, "1.5m": 90, "0": 0}.items(),
        *{" 1H 5 min ": 3900, "2 hours": 7200, ".5s": 0.5, "1d": 86400, "30\xa0s": 30}.items(),
    ],
)
def test_durations_as_people_type_them(text, seconds):
    assert config.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-5s", "1m30", "1,5s", "1:30", "nan", "inf", "5y", "999d"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(UserError, match="expected a duration"):
        config.parse_duration(text)


@pytest.mark.parametrize(
    ("text", "hours"),
    [("22:30 – 8:00", (1350, 480)), ("9-17", (540, 1020)), ("0:00-24:00", (0, 1440))],
)
def test_quiet_hours_as_people_type_them(text, hours):
    assert keys.read(("quiet", "hours"), text) == hours


@pytest.mark.parametrize(
    ("good", "bad", "line", "table", "name"),
    [
        ('"1m30s"', "true", 2, "hold", "blocked"),
        ('"failed",', '"faild",', 7, "desktop", "kinds"),
        ("0.5", "50", 12, "desktop", "volume"),
        ("0.5", "nan", 12, "desktop", "volume"),
        ('"22:00-08:00"', '"25:00-08:00"', 18, "quiet", "hours"),
        ('"22:00-08:00"', '"08:00-08:00"', 18, "quiet", "hours"),
        ('"~/scratch/*"', '"C:\\temp"', 20, "quiet", "folders"),
        ('access_token = "SECRET"', 'access_token = ["SECRET"]', 32, "push", "access_token"),
    ],
)
def test_a_bad_value_falls_back_alone_and_names_its_line(home, good, bad, line, table, name):
    path = home.settings(FILE.replace(good, bad).replace("\n", "\r\n"))
    found = config.load(path)
    default = {name: getattr(getattr(Settings(), table), name)}
    mended = dataclasses.replace(getattr(MEANT, table), **default)
    assert found.settings() == dataclasses.replace(MEANT, **{table: mended})
    (problem,) = found.problems
    assert problem.startswith(f"{path}, line {line}: {table}.{name}: expected")
    assert "SECRET" not in problem


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (FILE.replace('"10s"', "10s").encode(), "line 19: not valid TOML"),
        (FILE.replace('"bell"', "“bell”").encode(), "straight quotes"),
        (FILE.replace('org/SECRET"', "org/SECRET").encode(), "line 24"),
        (f"{FILE}[hold]\n".encode(), "line 36"),
        (f"{FILE}x = [\n".encode(), "line 36"),
        (FILE.replace("= 2", "=\xa02").encode(), "invisible character U+00A0"),
        (FILE.encode("cp932"), "line 11: not UTF-8"),
        (FILE.encode("utf-16"), "line 1: not UTF-8"),
        (b"x = " + b"[" * 30_000, "nested too deeply"),
        (b"x = " + b"9" * 30_000, "too long"),
        (b"#" * 70_000, "limit of 64 KiB"),
    ],
    ids=range(11),
)
def test_a_broken_file_gives_every_default_and_one_problem(home, data, said):
    path = home.settings("")
    path.write_bytes(data)
    found = config.load(path)
    (problem,) = found.problems
    assert found.settings() == Settings()
    assert str(path) in problem and said in problem and "SECRET" not in problem


def test_a_folder_in_the_files_place_is_a_problem(home):
    assert "cannot be read" in config.load(home.path).problems[0]


@pytest.mark.parametrize(
    ("typo", "meant"),
    [
        ("desktop.detial", "desktop.detail"),
        ("Desktop.Detail", "desktop.detail"),
        ("detail", "desktop.detail"),
        ("desktop.when-focused", "desktop.when_focused"),
        ("webhooks.phone.url", "webhook.phone.url"),
        ("webhook.url", "webhook.NAME.url"),
        ("agents.codex.quiet.hour", "agents.codex.quiet.hours"),
        ("agents.codex.kinds", "agents.codex.desktop.kinds"),
        ("agent.codex.desktop.kinds", "agents.codex.desktop.kinds"),
        ("project.shop.enabled", "projects.shop.enabled"),
        ("projects.shop.kinds", "projects.shop.desktop.kinds"),
        ("projects.my.app.enabled", 'projects."my.app".enabled'),
        ("commands.say.run", "command.say.run"),
        ("quiet.exept", "quiet.except"),
        ("codex.desktop.kinds", "agents.codex.desktop.kinds"),
    ],
)
def test_a_typo_gets_the_nearest_key(home, typo, meant):
    (problem,) = config.load(home.settings(f"{typo} = 1")).problems
    assert f"did you mean {meant}?" in problem


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("on_event = 'say'", "lists them all"),
        ("projects.shop.desktop.enabled = false", "no such setting"),
        ("projects.shop.agents.codex.enabled = false", "no such setting"),
        ("enabled = false", "belongs under"),
        ("projects.'~/shop'.enabled = false", "not a path"),
        ("projects.shop.network.proxy = 'off'", "for no one project"),
        ("command.say.run = 'say hello'", "a list of words"),
        ("command.say.run = []", "a list of words"),
        ("quiet.except = ['approvals']", "any of approval"),
    ],
)
def test_what_could_be_misread_is_refused(home, line, said):
    found = config.load(home.settings(line))
    assert found.given == {}
    assert said in found.problems[0]


def test_a_project_is_matched_in_any_case_and_on_one_machine(home):
    text = '[projects]\n"CAFÉ".hold.blocked = 1\n"box: café".hold.blocked = 2\n'
    found = config.load(home.settings(text))
    scopes = [Scope("pi", "cafe\u0301"), Scope("pi", "café", "box"), Scope("pi", "café", "ci")]
    assert [found.settings(scope).hold.blocked for scope in scopes] == [1, 2, 1]


def test_a_url_on_the_wrong_side_is_not_repeated(home):
    (problem,) = config.load(home.settings('[webhook]\n"https://h/SECRET" = 1')).problems
    assert "line 2" in problem and "SECRET" not in problem


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_to_the_file_raises_or_shows_a_secret(home, seed):
    rng = random.Random(seed)
    pieces = re.split(r"(\W)", FILE)
    spares = ["", "[", "]", "{}", '"', "'''", "\n", ".", "=", "\0", "\\", "-1", "agents", "1e999"]
    for _ in range(100):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 2)):
            damaged[rng.randrange(len(damaged))] = rng.choice(spares)
        found = config.load(path := home.settings("".join(damaged)))
        assert "SECRET" not in repr(view.everything(found)) + repr(found.problems)
        assert all(problem.startswith(f"{path}, line ") for problem in found.problems)


@pytest.mark.parametrize("seed", range(4))
def test_a_duration_reads_back_as_it_is_shown(seed):
    rng = random.Random(seed)
    for _ in range(100):
        seconds = rng.randrange(10 ** rng.randint(1, 10)) / 1000
        shown = view.lookup(config.Config({("push", "after"): seconds}), ("push", "after"))
        assert config.parse_duration(shown) == seconds


@pytest.mark.parametrize("page", ["settings.md", "phone.md"])
def test_the_manuals_examples_are_valid(home, page):
    examples = re.findall(r"```toml\n(.*?)```", (REPO / "docs" / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        assert config.load(home.settings(example)).problems == []
