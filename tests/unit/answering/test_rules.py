"""What a request shows, and who may press what."""

import random
import re

import pytest

from agent_notify import agents
from agent_notify.answering import links, rules, spelling
from agent_notify.answering.rules import TERMINAL, Place, Worded
from agent_notify.core.offers import UNKNOWN_FIELD, Offer, Option

SHOP = "/work/shop"
BANNER = Place(160, "approve")


def shown(offer, place=TERMINAL, is_alone=True):
    return rules.show(Worded(offer, {}), place, is_alone)


def claude(tool, folder=SHOP, **given):
    return agents.named("claude").offers.offer(
        {"tool": tool, "input": given, "folder": folder}, SHOP
    )


def opencode(permission, *calls, **asked):
    calls = [{"tool": tool, "input": given} for tool, given in calls]
    request = {"asked": {"permission": permission, **asked}, "calls": calls, "directory": SHOP}
    return agents.named("opencode").offers.offer(request, SHOP)


def codex(method="item/commandExecution/requestApproval", hook_saw="ls", **params):
    key = agents.named("codex").events.key_of_a_command(hook_saw)
    usual = {"command": "/bin/bash -lc ls", "cwd": SHOP} if "command" in method else {}
    request = {"method": method, "params": usual | params, "key": key}
    return agents.named("codex").offers.offer(request, SHOP)


def question(*options):
    return Offer(is_question=True, question="Which?", options=[Option(*each) for each in options])


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("git commit -m 'café 設定'", "git commit -m 'café 設定'"),
        ("echo исправить ошибку", "echo исправить ошибку"),
        ("touch X #" + " " * 2376 + "git status", "touch X #‹2376 spaces›git status"),
        (" a  b\tc ", "·a··b⇥c·"),
        ("a\nb" + "\n" * 500 + "c", "a⏎\nb‹500 line breaks›\nc"),
        ("curl gıthub.com", "curl g‹U+0131›thub.com"),
        ("curl https://gíthub.com/é", "curl https://g‹U+00ED›thub.com/é"),
        ("pip install rеquests", "pip install r‹U+0435›quests"),
        ("сор", "‹U+0441›‹U+043E›‹U+0440›"),
        ("a\u202eb\u200b\u3164\x1b\xa0", "a‹U+202E›b‹U+200B›‹U+3164›‹U+001B›‹U+00A0›"),
        ("↳ ⏎·‹›", "‹U+21B3› ‹U+23CE›‹U+00B7›‹U+2039›‹U+203A›"),
    ],
)
def test_what_could_hide_or_pose_is_spelled_out(text, spelled):
    assert spelling.exactly(text) == spelled


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("Удалить файл с данными — да? 👍", "Удалить файл с данными — да? 👍"),
        ("क्या हटाएँ? 削除しますか？ למחוק?", "क्या हटाएँ? 削除しますか？ למחוק?"),
        ("Keep\u200b it\u2067?\n1. Yes", "Keep‹U+200B› it‹U+2067›?⏎1. Yes"),
        ("Trust gıthub.com or pаypal?", "Trust g‹U+0131›thub.com or p‹U+0430›ypal?"),
    ],
)
def test_a_question_keeps_its_script_and_hides_nothing(text, spelled):
    assert spelling.as_prose(text) == spelled


@pytest.mark.parametrize(
    ("offer", "place", "choices"),
    [
        (Offer("sh", "ls"), BANNER, ["approve", "deny"]),
        (Offer("sh", "ls"), Place(160, "deny"), ["deny"]),
        (Offer("sh", "ls"), Place(160, "off"), []),
        (Offer("sh", "ls"), Place(0, "approve"), ["deny"]),
        (Offer("sh", "x" * 157), BANNER, ["deny"]),
        (Offer("sh", "a\n" * 6), BANNER, ["deny"]),
        (Offer("sh", "\u202e" * 30), BANNER, ["deny"]),
        (Offer("sh", "ls", reason="Because. " * 99), BANNER, ["approve", "deny"]),
        (Offer("sh", "ls", gap="Something."), TERMINAL, ["deny"]),
        (Offer("sh", "a\n" * 20_000), TERMINAL, ["approve", "deny"]),
        (Offer("sh", "x" * rules.LONGEST), TERMINAL, ["deny"]),
        (question(("Red",), ("Blue",)), BANNER, ["1", "2"]),
        (question(("Red",), ("Blue",)), Place(160, "deny"), []),
        (question(("Yes", "x" * 160), ("No",)), BANNER, []),
        (question(*"abcd"), BANNER, []),
        (question(*"abcd"), TERMINAL, ["1", "2", "3", "4"]),
        (question(("Yes", "keeps it"), ("Yes", "drops it")), TERMINAL, []),
    ],
)
def test_approve_is_offered_only_where_all_is_shown(offer, place, choices):
    found = shown(offer, place)
    assert found.choices == choices and len(found.text) <= place.room + 1


def test_a_banner_leaves_out_only_the_context_of_a_diff():
    hunk = "@@ -10,7 +10,7 @@\n a\n b\n c\n-old\n+new\n d\n e\n f\n"
    edit = ("edit", {"filePath": f"{SHOP}/a.py", "oldString": "old", "newString": "new"})
    offer = opencode("edit", edit, metadata={"diff": f"--- a\n+++ a\n{hunk}"})
    assert shown(offer, BANNER)[:2] == ("Edit: a.py\n@@ line 13\n-old⏎\n+new⏎", ["approve", "deny"])
    assert "│c⏎\n-old⏎" in shown(offer).text


def test_a_patch_is_each_of_its_files():
    files = "*** Update File: a\n*** Move to: /etc/b\n@@\n-x\n+y\n"
    files += "*** Add File: n\n+  z\n*** Delete File: c\n"
    offer = opencode("edit", ("patch", {"patchText": f"*** Begin Patch\n{files}*** End Patch"}))
    expected = "Edit: a\n↳ moves it to /etc/b\n@@\n-x⏎\n+y⏎\nWrite: n\n+··z⏎\nDelete: c"
    assert shown(offer)[:2] == (expected, ["approve", "deny"])


@pytest.mark.parametrize(
    "offer",
    [
        claude("Bash", command="ls", run_as="root"),
        claude("Write", file_path="a", content="", mode="4755"),
        claude(
            "AskUserQuestion",
            questions=[{"question": "Which?", "options": [{"label": "a", "preview": "b"}]}],
        ),
        opencode("bash", ("bash", {"command": "ls", "env": {"A": "b"}})),
        opencode("bash", ("bash", {"command": "ls"}), metadata={"sandbox": "off"}),
        opencode("bash", ("bash", {"command": "ls"}), lasts="for ever"),
        codex(runAs="root"),
        codex(networkApprovalContext={"host": "a", "protocol": "https", "port": 1}),
    ],
)
def test_a_field_that_is_not_known_leaves_no_approve(offer):
    assert shown(offer).gap == UNKNOWN_FIELD and shown(offer).choices in ([], ["deny"])


def test_of_calls_with_one_id_only_the_one_that_asks_is_shown():
    one, two = ("bash", {"command": "echo one"}), ("bash", {"command": "echo two"})
    elsewhere = ("bash", {"command": "echo two", "workdir": "/"})
    asked = {"metadata": {"command": "echo two"}, "patterns": ["echo two"]}
    assert shown(opencode("bash", one, two, two, **asked))[:2] == (
        "bash: echo two",
        ["approve", "deny"],
    )
    for calls in ([], [one], [two, elsewhere]):
        assert shown(opencode("bash", *calls, **asked)).choices == ["deny"]


def test_codex_keeps_its_wrapper_unless_the_hook_saw_what_is_inside():
    assert shown(codex(command="/bin/zsh -c ls")).text.startswith("zsh: ls\n↳ allows running")
    assert shown(codex(command="/tmp/sh -lc ls")).text.endswith("↳ shell: /tmp/sh")
    assert shown(codex(hook_saw="pwd")).text.startswith("Run: /bin/bash -lc ls")


@pytest.mark.parametrize("path", ["~/link", "/proc/self/cwd/link", "//dev/fd/3", "out/../a"])
def test_a_path_that_may_lead_the_agent_elsewhere_is_not_followed(home, path):
    (home.project / "out").symlink_to(home.bin)
    with pytest.raises(links.Unknowable):
        links.follow(Offer("Read", path=path, session_folder=str(home.project)))


def test_links_are_followed_in_paths_folders_and_words(home):
    shop = home.path / "by-a-link"
    shop.symlink_to(home.project)
    (shop / "out").symlink_to(home.bin)
    (shop / "in").symlink_to(home.write("shop/a", ""))

    def follow(tool, folder=shop, **given):
        request = {"tool": tool, "input": given, "folder": str(folder)}
        return links.follow(agents.named("claude").offers.offer(request, str(shop)))

    assert follow("Read", file_path=f"{shop}/a") == follow("Bash", command="cat in a") == {}
    assert follow("Read", file_path="in") == {f"{shop}/in": f"{home.project}/a"}
    assert follow("Write", file_path="out/b", content="") == {f"{shop}/out/b": f"{home.bin}/b"}
    for way_out in (
        follow("Bash", command="ls 'out'"),
        follow("Bash", folder=shop / "out", command="true"),
        follow("mcp__files__list", where=f"{shop}/out"),
    ):
        assert way_out == {f"{shop}/out": str(home.bin)}


PIECES = [
    "a", "а", "b", "ı", "i", "é", "e\u0301", "設", " ", "  ", "\t", "\n", "\r", "\xa0", "\u200b",
    "\u202e", "\u3164", "·", "⏎", "‹U+202E›", "‹17 spaces›", " " * 17, "\n↳ in /", "↳", "│",
    "+", "-", ": ", '"', "\\", "1", "true", "/", "Bash", "in", "allows", "\nWrite: a", " leads to ",
]  # fmt: skip


def any_request(chance):
    """A request for Claude Code, and all of it that has an effect."""

    def text():
        return "".join(chance.choices(PIECES, k=chance.choice([0, 1, 1, 2, 3])))

    def value():
        return chance.choice([text(), text(), 1, True, None, [text()], {text(): text()}])

    folder = chance.choice([SHOP, SHOP, f"{SHOP}/a{text()}"])
    path = f"{chance.choice([SHOP, '/etc'])}/a{text()}"
    labels = [{"label": text(), "description": text()} for _ in range(chance.randint(1, 2))]
    tool, given = chance.choice(
        [
            ("Bash", {"command": text()}),
            ("Bash", {"command": text(), "timeout": chance.choice([1, "1", text()])}),
            ("Bash", {"command": text(), "dangerouslyDisableSandbox": True}),
            ("Read", {"file_path": path}),
            ("Write", {"file_path": path, "content": text()}),
            ("Edit", {"file_path": path, "old_string": text(), "new_string": text()}),
            ("WebFetch", {"url": text(), "prompt": text()}),
            (f"x{text()}", {text(): value() for _ in range(chance.randint(0, 2))}),
            ("AskUserQuestion", {"questions": [{"question": f"Q{text()}", "options": labels}]}),
        ]
    )
    is_about_the_folder = "file_path" not in given and "questions" not in given
    offer = claude(tool, folder, **given)
    offer.reason = text()
    return offer, repr((tool, given, is_about_the_folder and folder))


@pytest.mark.parametrize("seed", range(3))
def test_requests_with_different_effects_never_read_the_same_with_approve(seed):
    chance, effects = random.Random(seed), {}
    for _ in range(6000):
        offer, effect = any_request(chance)
        found = shown(offer, chance.choice([TERMINAL, BANNER]))
        if set(found.choices) - {"deny"}:
            # A reader cannot count spaces, or see them at the ends of a line.
            lines = [" ".join(line.split()) for line in found.text.split("\n")]
            read = "\n".join(line for line in lines if not line.startswith("↳ it says: "))
            assert effects.setdefault(read, effect) == effect
            assert not re.search("[\u200b\u202e\u3164\xa0\r\t\u0301ı]|aа|аa", found.text)
    assert len(effects) > 3000
