import os
import random
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_notify import config
from agent_notify.config import edit, keys
from agent_notify.errors import UserError

posix = pytest.mark.skipif(os.name != "posix", reason="file modes")

FILE = """\
# My settings
[desktop]
detail = "title"   # who cares who sees

# The phone in my pocket
[webhook.phone]
url = 'ntfys://ntfy.example.org/topic'

# Last of all
[quiet]
headless = true
"""


def put(path, key, text):
    edit.set_value(path, keys.parse(key), text)


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_changes_only_its_value(home, bom, end):
    path = home.settings(bom + FILE.replace("\n", end))
    put(path, "desktop.detail", "full")
    assert path.read_bytes() == (bom + FILE.replace("title", "full").replace("\n", end)).encode()


def test_a_new_key_goes_beside_its_table_and_not_under_the_next_comment(home):
    path = home.settings(FILE.replace("\n", "\r\n"))
    put(path, "webhook.phone.after", "1m")
    expected = FILE.replace("topic'\n", 'topic\'\nafter = "1m"\n').replace("\n", "\r\n")
    assert path.read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("key", "typed", "stored"),
    [
        ("hold.blocked", "30", 30),
        ("hold.blocked", "1m30s", "1m30s"),
        ("desktop.when_focused", "Yes", True),
        ("desktop.volume", "0.5", 0.5),
        ("desktop.detail", "Title", "title"),
        ("desktop.kinds", "approval, failed", ["approval", "failed"]),
        ("desktop.kinds", '["plan"]', ["plan"]),
        ("desktop.kinds", "[plan,failed]", ["plan", "failed"]),
        ("desktop.kinds", "[]", []),
        ("desktop.sound", "C:\\temp\\new.wav", "C:\\temp\\new.wav"),
        ("desktop.sound", 'it\'s "設計" # 1.wav', 'it\'s "設計" # 1.wav'),
        ("desktop.remind_after", "off", "off"),
        ("quiet.hours", "22:00-08:00", "22:00-08:00"),
        ("quiet.folders", "~/a,b/*", ["~/a,b/*"]),
        ("push.access_token", "12345", "12345"),
        ("webhook.a.headers.X-Key", "Bearer ${KEY}", "Bearer ${KEY}"),
    ],
)
def test_typed_text_is_stored_as_the_toml_it_means(home, key, typed, stored):
    put(home.settings_file, key, typed)
    written = tomllib.loads(home.settings_file.read_text("utf-8"))
    assert dict(keys.leaves(written)) == {keys.parse(key): stored}


@pytest.mark.parametrize(
    ("text", "key", "typed", "said"),
    [
        (FILE, "desktop.detail", "all", "one of none, project, title, full"),
        (FILE, "desktop.detial", "full", "did you mean desktop.detail?"),
        (FILE, "desktop.detail", '"full"\n[push]\nafter = 1', "one of none"),
        (FILE, "webhook.phone.url", "ntfys://***", "not the mask"),
        (FILE, "desktop.sound", "\udcff.wav", "path of a sound file"),
        (FILE, "quiet.folders", "x" * 70_000, "limit of 64 KiB"),
        (FILE + "oops\n", "desktop.detail", "full", "line 12"),
        ("desktop = 1\n", "desktop.detail", "full", "unset desktop`"),
        (FILE, "command.say.run", "cat | espeak", "no shell"),
    ],
    ids=range(9),
)
def test_a_refused_edit_changes_nothing(home, text, key, typed, said):
    path = home.settings(text)
    with pytest.raises(UserError) as refusal:
        put(path, key, typed)
    assert said in str(refusal.value)
    assert path.read_bytes() == text.encode()


def test_unsetting_a_table_keeps_the_comments_around_it(home):
    path = home.settings(FILE)
    assert edit.unset(path, ("webhook", "phone"))
    assert not edit.unset(path, ("webhook", "phone"))
    assert config.load(path).settings().webhook == {}
    assert "# Last of all\n[quiet]" in path.read_text()


def test_a_value_can_take_the_place_of_a_table_that_was_unset(home):
    path = home.settings("[desktop.sound]\nplan = true\n\n# Mine\n[quiet]\nheadless = true\n")
    edit.unset(path, ("desktop", "sound"))
    put(path, "desktop.sound", "true")
    assert config.load(path).settings().desktop.sound is True
    assert "# Mine\n[quiet]" in path.read_text()


@posix
def test_a_linked_file_stays_linked_and_becomes_private(home):
    target = home.write("dotfiles/notify.toml", FILE)
    target.chmod(0o644)
    home.settings_file.parent.mkdir(parents=True)
    home.settings_file.symlink_to(target)
    put(home.settings_file, "push.access_token", "abc")
    assert home.settings_file.is_symlink()
    assert 'access_token = "abc"' in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_refused(home):
    path = home.settings(FILE)
    path.chmod(0o444)
    with pytest.raises(UserError, match="read-only"):
        put(path, "desktop.detail", "full")
    assert path.read_text() == FILE


def test_edits_at_the_same_time_all_land(home):
    names = [f"hook{n}" for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: put(home.settings_file, f"webhook.{n}.url", "a://b"), names))
    assert set(config.load(home.settings_file).settings().webhook) == set(names)


SETTINGS = {
    "hold.blocked": ["1s", "2s"],
    "hold.finished": ["3s"],
    "desktop.detail": ["none", "full"],
    "desktop.sound.plan": ["a.wav", 'b"\\#.wav'],
    "desktop.sound.failed": ["設計.wav"],
    "webhook.a.url": ["ntfy://h/t", "https://h/#x"],
    "webhook.a.headers.X-Key": ["k"],
    'webhook."b c".url': ["json://h"],
    "push.after": ["5s"],
    "agents.codex.desktop.detail": ["title"],
    "agents.codex.webhook.a.after": ["9s"],
    "agents.aider.hold.blocked": ["0s"],
}


def laid_out(rng, values):
    """`values` as TOML, in any mix of tables, dotted keys and inline tables, with comments."""
    while True:
        sections = {(): []}
        for key, value in rng.sample(sorted(values.items()), len(values)):
            cut = rng.choice([len(key) - 1, rng.randrange(len(key))])
            line = f"{keys.spell(key[cut:])} = '{value}'"
            if len(key) - cut > 1 and rng.random() < 0.3:
                line = f"{keys.spell(key[cut:-1])} = {{ {key[-1]} = '{value}' }}"
            sections.setdefault(key[:cut], []).append(rng.choice(["", "  ", "\t"]) + line)
        lines = []
        for header, body in sections.items():
            for line in [f"[{keys.spell(header)}]"] * bool(header) + body:
                lines += [*rng.choice([[], [""], [f"# note {len(lines)};"]]), line]
        try:
            tomllib.loads(text := "\n".join(lines) + rng.choice(["", "\n"]))
            return text
        except tomllib.TOMLDecodeError:
            continue


@pytest.mark.parametrize("seed", range(20))
def test_any_layout_takes_any_edits_and_keeps_the_rest(home, seed):
    rng = random.Random(seed)
    choices = {keys.parse(key): texts for key, texts in SETTINGS.items()}
    for _ in range(6):
        values = {key: choices[key][0] for key in rng.sample(sorted(choices), rng.randrange(9))}
        text, end = laid_out(rng, values), rng.choice(["\n", "\r\n"])
        path = home.settings(f"# top;\n{text}".replace("\n", end))
        for key in rng.choices(sorted(choices), k=5):
            if rng.random() < 0.7:
                values[key] = rng.choice(choices[key])
                edit.set_value(path, key, values[key])
            else:
                assert edit.unset(path, key) == bool(values.pop(key, None))
            now = path.read_bytes().decode()
            assert dict(keys.leaves(tomllib.loads(now))) == values
            assert all(line in now for line in text.split("\n") if line.startswith("#"))
            assert now.count("\r\n") == (now.count("\n") if end == "\r\n" else 0)


def test_one_sound_and_a_table_of_them_take_each_others_place(home):
    path = home.settings("# Mine\n[desktop]\nsound = 'a.wav'\nvolume = 0.5\n")

    def desktop():
        return tomllib.loads(path.read_text())["desktop"]

    put(path, "desktop.sound.approval", "true")
    assert desktop()["sound"] == dict.fromkeys(keys.SOUNDED, "a.wav") | {"approval": True}
    put(path, "desktop.sound", "false")
    assert desktop() == {"sound": False, "volume": 0.5}
    put(path, "desktop.sound.plan", "true")
    assert desktop()["sound"] == {"plan": True}
    assert path.read_text().startswith("# Mine\n")


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("projects.my.app.enabled", "my.app"),
        ('projects."my.app".enabled', "my.app"),
        ("projects.'my app'.enabled", "my app"),
        ("projects.c++ café.enabled", "c++ café"),
        ("projects..dotfiles.enabled", ".dotfiles"),
        ("projects.desktop.enabled", "desktop"),
    ],
)
def test_a_projects_name_is_taken_with_or_without_its_quotes(home, key, name):
    put(home.settings_file, key, "no")
    assert tomllib.loads(home.settings_file.read_text("utf-8")) == {
        "projects": {name: {"enabled": False}}
    }


@pytest.mark.parametrize("typed", ["say 'Come back'", '["say", "Come back"]', "[say, Come back]"])
def test_a_command_is_stored_as_its_words(home, typed):
    put(home.settings_file, "command.speak.run", typed)
    stored = tomllib.loads(home.settings_file.read_text())
    assert stored["command"]["speak"]["run"] == ["say", "Come back"]
