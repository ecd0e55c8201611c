"""The hook's JSON agrees with the `json` package."""

import json
import random

import pytest

from agent_notify.spool import lean_json

ATOMS = [None, True, 0, -7, 2**70, 1.5, -1e-9, "", 'a"\\\n\0', "設計🚀", "\ud83d"]


def any_value(rng, depth=3):
    items = [any_value(rng, depth - 1) for _ in range(rng.randint(0, depth))]
    return rng.choice([rng.choice(ATOMS), items, {str(rng.choice(ATOMS)): item for item in items}])


def outcome(loads, text):
    try:
        return loads(text)
    except ValueError:
        return "refused"


@pytest.mark.parametrize("seed", range(5))
def test_whole_and_damaged_documents(seed):
    rng = random.Random(seed)
    for _ in range(300):
        value = any_value(rng)
        assert lean_json.dumps(value).decode() == json.dumps(value, separators=",:", sort_keys=True)
        text = f" {json.dumps(value, indent=rng.choice([None, 1]), ensure_ascii=False)}\r\n"
        assert lean_json.loads(text) == value
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *'{}[]",:\\x\t']) + text[at + rng.randint(0, 2) :]
        assert outcome(lean_json.loads, text) == outcome(
            json.JSONDecoder(strict=False).decode, text
        )
