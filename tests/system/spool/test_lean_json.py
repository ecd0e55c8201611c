"""The hook's JSON, in an interpreter that has not loaded the `json` package."""

import sys


def test_a_fault_is_a_value_error_though_json_was_never_imported(home):
    script = """
import sys
from agent_notify.spool import lean_json
for text in ('{"a": "b', '{"a" 1}', "", "{} {}"):
    try:
        lean_json.loads(text)
    except ValueError:
        print("refused")
"""
    assert home.call(sys.executable, "-c", script).stdout == "refused\n" * 4
