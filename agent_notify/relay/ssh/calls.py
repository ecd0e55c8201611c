"""Asks the agent-notify on another machine. The command never changes, and the rest is JSON."""

import json
import re
import subprocess
import threading
from contextlib import suppress
from typing import Any

from agent_notify.errors import UserError
from agent_notify.text import label

Json = dict[str, Any]
VERSION = 1
MARK = "agent-notify reply: "  # A login's own files may print other lines.
ANSWERED_WITHIN = 30.0
MOST_BYTES = 4 * 1024 * 1024
_SSH_FAILED = 255
# Nothing may prompt, and the machine gets none of the forwardings that the user's own logins have.
_OPTIONS = (
    "-T", "-a", "-x", "-oBatchMode=yes", "-oConnectTimeout=10", "-oClearAllForwardings=yes",
    "-oRemoteCommand=none",
)  # fmt: skip


def checked_host(host: str) -> str:
    if not re.fullmatch(r"[\w\[][\w.@:%+/\[\]-]{0,254}", host):
        raise UserError("HOST is what you give ssh, such as box or me@box.example.org.")
    return host


def ask(host: str, name: str, within: float = ANSWERED_WITHIN, **fields: object) -> Json:
    """Raises UserError, with the machine's own words if it has some."""
    query = json.dumps({"version": VERSION, "name": name, **fields})
    output = run(host, _in_a_login_shell("relay serve"), query.encode(), within)
    with suppress(ValueError, TypeError, RecursionError):
        reply = dict(json.loads(output.rpartition(MARK)[2].partition("\n")[0]))
        if "error" in reply:
            raise UserError(f"On {host}: {label(str(reply['error']), 1000)}")
        return reply
    raise UserError(f"{host} gave no usable reply. Run `agent-notify relay add {host}` again.")


def attach_command(host: str, plain_id: str) -> list[str]:
    """It shows that session's tmux in the caller's terminal."""
    if not re.fullmatch(r"\w[\w.-]*", plain_id, re.ASCII):
        raise ValueError("The id must need no quoting.")
    command = _in_a_login_shell(f"focus --attach {plain_id}")
    return ["ssh", "-t", "-oRemoteCommand=none", "--", checked_host(host), command]


def run(host: str, command: str, stdin: bytes, within: float) -> str:
    """What the command printed. Raises UserError if it, or ssh, fails."""
    words = ["ssh", *_OPTIONS, "--", checked_host(host), command]
    pipe = subprocess.PIPE
    try:
        ssh = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0)
    except OSError:
        raise UserError("This needs ssh, which is not on PATH.") from None
    said = bytearray()
    threading.Thread(target=_write, args=(ssh, stdin), daemon=True).start()
    reader = threading.Thread(target=_read, args=(ssh, said), daemon=True)
    reader.start()
    try:
        code = ssh.wait(within)
    except subprocess.TimeoutExpired:
        ssh.kill()
        ssh.wait()
        raise UserError(f"{host} did not finish within {within:.0f} seconds.") from None
    reader.join(1)  # A proxy, or a shared connection, may keep the stream open.
    output = said.decode(errors="replace")
    if code:
        raise UserError(_why(host, code, output))
    return output


def _in_a_login_shell(arguments: str) -> str:
    """The user's profile says where agents and their files are. csh takes no command with -l."""
    choose = 'case $SHELL in "" | *csh) SHELL=sh ;; esac'
    return f"""sh -c '{choose}; exec "$SHELL" -lc "~/.local/bin/agent-notify {arguments}"'"""


def _write(ssh: subprocess.Popen[bytes], data: bytes) -> None:
    assert ssh.stdin
    with suppress(OSError), ssh.stdin:
        while data:
            data = data[ssh.stdin.write(data) :]


def _read(ssh: subprocess.Popen[bytes], said: bytearray) -> None:
    assert ssh.stdout
    with ssh.stdout:
        while len(said) < MOST_BYTES and (chunk := ssh.stdout.read(65536)):
            said += chunk


def _why(host: str, code: int, output: str) -> str:
    last = label(" ".join(output.strip().splitlines()[-2:]), 400)
    if code != _SSH_FAILED:
        return f"On {host}: {last or f'the command exited with {code}.'}"
    if "Permission denied" in output:
        return (
            f"{host} lets ssh in only with a password, if at all. Run `ssh-copy-id {host}` first."
        )
    if "Host key verification failed" in output:
        return f"ssh does not trust the key of {host}. Run `ssh {host}` once, to see why."
    return f"ssh cannot reach {host}. {last}".strip()
