"""Runs one turn of the real Claude Code on the scripted model, and checks the alert's receipt.

It uses what the installer put in this account, so it is only for a machine that is thrown away.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

from tests.rig import eventually
from tests.rig.model import PRIVATE, Model
from tests.rig.waiting import DEADLINE


def output_of(program, *arguments, env=None):
    command = [shutil.which(program), *arguments]
    return subprocess.check_output(command, input=b"", env=env, timeout=DEADLINE).decode()


def outcomes_of_the_finish():
    return [
        (channel["status"], channel["reason"])
        for receipt in json.loads(output_of("agent-notify", "log", "--json"))
        if (receipt["agent"], receipt["kind"]) == ("claude", "finished")
        for channel in receipt["channels"]
        if channel["status"] not in ("queued", "sending")
    ]


def main():
    if os.environ.get("GITHUB_ACTIONS") != "true":
        sys.exit("This would use your own agent's settings, so it runs only on GitHub's machines.")
    with closing(Model()) as model:
        env = os.environ | {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        assert f"{PRIVATE} answer" in output_of("claude", "-p", model.script(), env=env)
    outcomes = eventually(outcomes_of_the_finish, explain=lambda: output_of("agent-notify", "log"))
    print(outcomes)
    # A server may have its notifications switched off, and then Windows must have said so.
    assert outcomes in ([("submitted", "accepted")], [("rejected", "not_authorised")])


if __name__ == "__main__":
    main()
