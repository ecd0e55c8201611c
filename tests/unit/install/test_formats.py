"""Properties of the editors, over settings in random shapes and styles."""

import json
import random
import re
import tomllib

import pytest

from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Install
from agent_notify.install.formats import (
    Refused,
    flat_hooks,
    hooks,
    json_file,
    json_server,
    splice,
    toml_server,
    whole_file,
)

EVENTS = ["Stop", "SessionStart", "PreToolUse", "Interrupt"]
WORDS = ["a", "設計🚀", "O'Brien $x", '"}],:', "\\", "hooks", "", "a\nb", "[mcp_servers.x]"]
SEEDS = range(300)


def install(rng):
    return Install(rng.choice(["claude", "codex"]), "/bin/agent-notify", "/state", frozenset())


def wanted_hooks(rng):
    ours = {"type": "command", "command": hook_lines.line(install(rng), rng.choice(WORDS))}
    return {
        event: [ours | {"timeout": seconds} for seconds in range(rng.randint(1, 2))]
        for event in rng.sample(EVENTS, rng.randint(1, 4))
    }


def anything(rng, depth=2):
    options = [rng.choice(WORDS), rng.random(), None, True, -7, [], {}]
    if depth:
        options += [[anything(rng, depth - 1)] * 2, {rng.choice(WORDS): anything(rng, depth - 1)}]
    return rng.choice(options)


def settings(rng):
    def group():
        handler = {"type": "command", "command": "agent-notify handle-claude-hook"}
        return rng.choice([{"hooks": [handler] * rng.randint(0, 2)}, anything(rng, 0)])

    events = {e: [group() for _ in range(rng.randint(0, 2))] for e in EVENTS if rng.random() < 0.5}
    servers = {name: anything(rng) for name in rng.sample(WORDS, rng.randint(0, 2))}
    members = [("hooks", events), ("mcpServers", servers), ("a", anything(rng)), ("設", 1)]
    return dict(rng.sample(members, rng.randint(0, 4)))


def ragged(rng, value):
    def gap():
        return rng.choice(["", "", " ", "\n", "\n  ", "\t", "\n\n "])

    if isinstance(value, dict):
        members = [f"{gap()}{json.dumps(k)}{gap()}:{ragged(rng, v)}" for k, v in value.items()]
        return f"{gap()}{{{','.join(members)}{gap()}}}{gap()}"
    if isinstance(value, list):
        return f"{gap()}[{','.join(ragged(rng, each) for each in value)}{gap()}]{gap()}"
    return gap() + json.dumps(value) + gap()


def json_text(rng):
    document = settings(rng)
    tidy = json.dumps(document, indent=rng.choice([None, 2, 4, "\t"]), ensure_ascii=False)
    blank = [] if document else ["", "\n", " "]
    text = rng.choice([tidy, tidy + "\n", ragged(rng, document), *blank])
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def commented_text(rng):
    """JSON with comments at the ends of some lines, and between some of its members."""
    comments = ["", "", ' // A "b", }', " /* [c,\n d] */", "\n  // http://e"]
    text = json.dumps(settings(rng), indent=rng.choice([2, "\t"]))
    return "".join(f"{line}{rng.choice(comments)}\n" for line in text.split("\n"))


def versioned_text(rng):
    theirs = {"stop": [{"command": "say done"}] * rng.randint(0, 2)}
    members = rng.sample([("version", 1), ("hooks", theirs), ("a", 1)], rng.randint(0, 3))
    return rng.choice(["", json.dumps(dict(members), indent=rng.choice([None, 2]))])


def test_hooks_without_a_version_get_one_for_as_long_as_ours_are_there():
    before = '{"hooks": {"stop": [{"command": "say done"}]}}'
    keep = flat_hooks.empty_containers(before)
    wired = flat_hooks.apply(before, wanted_flat_hooks(random.Random(1)), keep)
    assert json.loads(wired)["version"] == 1
    assert flat_hooks.apply(wired, None, keep) == before


def wanted_flat_hooks(rng):
    ours = {"command": hook_lines.line_for_any_shell(install(rng)), "timeout": rng.randint(1, 2)}
    return dict.fromkeys(rng.sample(["stop", "sessionEnd"], rng.randint(1, 2)), ours)


def toml_text(rng):
    top = ["# A comment", 'notify = ["say", "done"]  # Mine', "", "model = '設計'", "x = [\n 1,\n]"]
    tables = [
        '[mcp_servers.other]\ncommand = "x"',
        "\n# Colours\n[tui]\n  theme = 'dark'\n",
        '[projects."/a"]\n# To do',
        '[[hooks.Stop]]\nmatcher = ""',
        '[mcp_servers.agent-notify-too]\ncommand = "x"',
    ]
    lines = rng.sample(top, rng.randint(0, 5)) + rng.sample(tables, rng.randint(0, 4))
    text = "\n".join(lines) + rng.choice(["", "\n", "\n\n"])
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def handlers(text, ours):
    return {
        (event, position, index): handler
        for event, groups in json.loads(text.strip() or "{}").get("hooks", {}).items()
        for position, group in enumerate(groups)
        for index, handler in enumerate(group.get("hooks", []) if isinstance(group, dict) else [])
        if hook_lines.is_ours(handler) == ours
    }


def by_event(found):
    events = {event for event, *_ in found}
    return {event: [found[key] for key in found if key[0] == event] for event in events}


def server(rng):
    as_on_windows = {"command": rng.choice(WORDS), "args": ["mcp", "--agent", "a", "--state", "/s"]}
    return rng.choice([install(rng).server, as_on_windows])


@pytest.mark.parametrize(
    ("editor", "make_text", "make_content"),
    [
        (hooks, json_text, wanted_hooks),
        (json_server, json_text, server),
        (hooks, commented_text, wanted_hooks),
        (json_server, commented_text, server),
        (flat_hooks, versioned_text, wanted_flat_hooks),
        (json_file, lambda rng: "", lambda rng: {"a": anything(rng)}),
        (toml_server, toml_text, server),
        (whole_file, lambda rng: "", lambda rng: f"{rng.choice(['---', 'x'])}{rng.choice(WORDS)}"),
    ],
    ids=lambda each: each.__name__.rpartition(".")[2],
)
def test_any_run_of_setups_is_repeatable_and_comes_out_without_a_trace(
    editor, make_text, make_content
):
    for rng in map(random.Random, SEEDS):
        original = text = make_text(rng)
        keep = editor.empty_containers(original)
        for _ in range(rng.randint(1, 3)):
            content = make_content(rng)
            text = editor.apply(text, content, keep)
            assert text != original
            assert editor.apply(text, content, keep) == text
            assert "\r\n" not in original or "\n" not in text.replace("\r\n", "")
        assert editor.apply(text, None, keep) == original


def test_hooks_end_up_as_wanted_and_nobody_elses_move():
    for rng in map(random.Random, SEEDS):
        original = text = json_text(rng)
        for wanted in (wanted_hooks(rng), wanted_hooks(rng)):
            text = hooks.apply(text, wanted, hooks.empty_containers(original))
            assert by_event(handlers(text, ours=True)) == wanted
            assert handlers(text, ours=False) == handlers(original, ours=False)


def test_after_a_rewrite_by_someone_else_only_our_hooks_go():
    for rng in map(random.Random, SEEDS):
        document = json.loads(hooks.apply(json_text(rng), wanted_hooks(rng), []))
        for groups in document["hooks"].values():
            lists = [g["hooks"] for g in groups if isinstance(g, dict) and "hooks" in g]
            if lists:
                rng.choice(lists).insert(rng.randint(0, 1), {"command": "mine"})
        edited = ragged(rng, document | {"new": 1})
        after = hooks.apply(edited, None, [])
        assert not handlers(after, ours=True)
        assert by_event(handlers(after, ours=False)) == by_event(handlers(edited, ours=False))
        assert json.loads(after) | {"hooks": 0} == json.loads(edited) | {"hooks": 0}


def test_our_table_goes_with_its_subtables_and_leaves_the_comments_of_the_next():
    later = "\n# Colours\n\n[later]\ndark = true\n"
    tools = '\n[mcp_servers."agent-notify".tools.notify]\napproval_mode = "approve"\n'
    for rng in map(random.Random, SEEDS[:50]):
        original = "a = 1\n" + toml_text(rng).replace("\r\n", "\n") + "\n"
        text = toml_server.apply(original, server(rng), []) + tools + later
        text = toml_server.apply(text, server(rng), [])
        assert "tools" in tomllib.loads(text)["mcp_servers"]["agent-notify"]
        assert toml_server.apply(text, None, []) == original + later


@pytest.mark.parametrize(
    ("editor", "make_text", "make_content", "loads"),
    [
        (hooks, json_text, wanted_hooks, json.loads),
        (json_server, json_text, server, json.loads),
        (toml_server, toml_text, server, tomllib.loads),
    ],
    ids=["hooks", "json_server", "toml_server"],
)
def test_a_mangled_file_is_refused_or_still_edited_exactly(editor, make_text, make_content, loads):
    refused = 0
    for rng in map(random.Random, SEEDS):
        text = make_text(rng)
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*'{}[],:"/=#', ""]) + text[at + rng.randint(0, 2) :]
        try:
            edited = editor.apply(text, make_content(rng), [])
        except Refused:
            refused += 1
        else:
            assert loads(edited)
            assert editor.apply(edited, None, editor.empty_containers(text)) == text
    assert 0 < refused < len(SEEDS)


def test_comments_that_are_added_around_our_entries_outlast_them():
    for rng in map(random.Random, SEEDS):
        original = commented_text(rng)
        keep = hooks.empty_containers(original)
        lines = hooks.apply(original, {"Interrupt": wanted_hooks(rng).popitem()[1]}, keep)
        lines = re.sub(r'\n(\s*"(Interrupt|hooks)": [\[{])', r"\n// Later\n\1", lines, count=1)
        after = hooks.apply(lines, None, keep)
        assert splice.parse(after) == splice.parse(original)
        assert after.count("//") == lines.count("//")
