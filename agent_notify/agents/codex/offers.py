"""Takes apart a request from Codex's daemon."""

import os
import shlex
from contextlib import suppress

from agent_notify.agents import offer_parts
from agent_notify.agents.codex.events import key_of_a_command
from agent_notify.agents.offer_parts import Json, Unexpected, has_unknown_fields, string
from agent_notify.core.offers import UNKNOWN_FIELD, UNSANDBOXED, Change, Offer

COMMAND = "item/commandExecution/requestApproval"
PATCH = "item/fileChange/requestApproval"
QUESTION = "item/tool/requestUserInput"
FORM = "mcpServer/elicitation/request"
NO_DIFF = "Codex did not say which files it would change."
NO_ARGUMENTS = "Codex did not say what the tool would be given."
ELSEWHERE = "It is not for a new command on this machine."
_OF_ANY_REQUEST = ("threadId", "turnId", "itemId", "startedAtMs", "environmentId", "reason")
_FIELDS = {
    COMMAND: (
        "kind", "command", "cwd", "additionalPermissions", "networkApprovalContext",
        # These only describe the command, or are for choices that are never made here.
        "approvalId", "commandActions", "availableDecisions", "proposedExecpolicyAmendment",
        "proposedNetworkPolicyAmendments",
    ),
    PATCH: ("grantRoot", "changes"),
    QUESTION: ("questions", "isBlocking", "autoResolutionMs"),
    FORM: ("serverName", "mode", "message", "requestedSchema", "_meta"),
}  # fmt: skip
_OF_A_TOOL_CALL = (
    "codex_approval_kind", "persist", "tool_name", "tool_title", "tool_description", "tool_params",
    "tool_params_display",
)  # fmt: skip
_SYSTEM_FOLDERS = ("/bin", "/usr/bin")


def offer(request: Json, session_folder: str) -> Offer:
    """`request` has the daemon's "method" and "params", and the "key" that the hook gave it."""
    method = request["method"]
    params = request["params"]
    if method == COMMAND:
        found = _command(params, request["key"])
    elif method == PATCH:
        found = _patch(params)
    elif method == FORM:
        found = _tool_call(params)
    else:
        found = _question(params)
    found.session_folder = session_folder
    found.reason = string(params.get("reason") or "")
    if has_unknown_fields(params, _OF_ANY_REQUEST + _FIELDS[method]):
        found.gap = UNKNOWN_FIELD
    if params.get("environmentId") not in (None, "local"):
        found.gap = ELSEWHERE
    return found


def _command(params: Json, key: str) -> Offer:
    found = _unwrapped(string(params["command"]), key)
    found.folder = string(params["cwd"])
    if network := params.get("networkApprovalContext"):
        if has_unknown_fields(network, ("host", "protocol")):
            found.gap = UNKNOWN_FIELD
        found.permissions.append(f"reaching {network['protocol']}://{network['host']}")
    if more := params.get("additionalPermissions"):
        found.permissions += _permissions(more)
    found.permissions = found.permissions or [UNSANDBOXED]
    if params.get("kind", "command") != "command":
        found.gap = ELSEWHERE
    return found


def _unwrapped(line: str, key: str) -> Offer:
    """Codex gives the command as its shell's argument, in quotes.

    They are taken off only where the result is the command that the hook saw.
    """
    with suppress(ValueError):
        shell, flag, command = shlex.split(line)
        if flag in ("-lc", "-c") and key_of_a_command(command) == key:
            folder, name = os.path.split(shell)
            is_usual = folder in _SYSTEM_FOLDERS
            found = Offer(name if is_usual else "Run", command)
            if not is_usual:
                found.arguments["shell"] = shell
            if flag == "-c":
                found.arguments["login"] = False
            return found
    return Offer("Run", line)


def _permissions(more: Json) -> list[str]:
    network = more.get("network") or {}
    files = more.get("fileSystem") or {}
    if (
        has_unknown_fields(more, ("network", "fileSystem"))
        or has_unknown_fields(network, ("enabled",))
        or has_unknown_fields(files, ("read", "write", "entries", "globScanMaxDepth"))
    ):
        raise Unexpected
    found = ["using the network"] if network.get("enabled") else []
    found += [f"reading {string(path)}" for path in files.get("read") or []]
    found += [f"writing {string(path)}" for path in files.get("write") or []]
    for entry in files.get("entries") or []:
        verb = {"read": "reading", "write": "writing"}[entry["access"]]
        place = entry["path"]
        if has_unknown_fields(entry, ("access", "path")) or place.keys() != {"type", "path"}:
            raise Unexpected
        found.append(f"{verb} {string(place['path'])}")
    return list(dict.fromkeys(found))


def _patch(params: Json) -> Offer:
    found = Offer("apply_patch", changes=[_change(each) for each in params["changes"]])
    if root := params.get("grantRoot"):
        found.permissions.append(f"writing {string(root)} for the rest of the session")
    if not found.changes:
        found.gap = NO_DIFF
    return found


def _change(change: Json) -> Change:
    path = string(change["path"])
    kind = change["kind"]
    if has_unknown_fields(change, ("path", "kind", "diff")):
        raise Unexpected
    if kind == {"type": "add"}:
        return offer_parts.writing(path, change["diff"])
    if kind == {"type": "delete"}:
        return Change("Delete", path)
    if kind["type"] != "update" or has_unknown_fields(kind, ("type", "move_path")):
        raise Unexpected
    moved_to = string(kind.get("move_path") or "")
    hunks = string(change["diff"]).removesuffix(f"\n\nMoved to: {moved_to}")
    return offer_parts.patching(path, hunks, moved_to)


def _tool_call(params: Json) -> Offer:
    about = params["_meta"]
    found = Offer(f"{string(params['serverName'])}.{string(about['tool_name'])}")
    if isinstance(about.get("tool_params"), dict):
        found.arguments = about["tool_params"]
    else:
        found.gap = NO_ARGUMENTS
    if has_unknown_fields(about, _OF_A_TOOL_CALL) or params["requestedSchema"].get("properties"):
        found.gap = UNKNOWN_FIELD
    return found


def _question(params: Json) -> Offer:
    [asked] = params["questions"]
    found = offer_parts.question(asked["question"], asked["options"])
    if has_unknown_fields(asked, ("id", "header", "question", "isOther", "isSecret", "options")):
        found.gap = UNKNOWN_FIELD
    return found
