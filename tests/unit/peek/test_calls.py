import pytest

from agent_notify.agents.records import Entry
from agent_notify.answering.rules import in_full
from agent_notify.peek import calls


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("edit", {"filePath": "/shop/a", "oldString": "x", "newString": "y"}, "Edit: a\n-x\n+y"),
        ("create", {"path": "/etc/a", "file_text": "x"}, "Write: /etc/a\n+x"),
        ("ask_user", {"message": "Which?"}, "Which?"),
        ("question", {"questions": [{"question": "Which?", "options": ["Red"]}]}, "Which?\n1. Red"),
        ("ExitPlanMode", {"plan": "# Plan"}, "# Plan"),
        ("deploy", {"stage": "live"}, "deploy\n↳ stage: live"),
        ("odd", ["no", "object"], "odd"),
    ],
)
def test_a_call_reads_as_a_person_would_write_it(tool, arguments, expected):
    assert calls.in_words(Entry("call", tool, "1", arguments), "/shop", in_full) == expected
