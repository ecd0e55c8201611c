"""Takes apart the request that the plugin passes on, for OpenCode V1 and V2 and for Kilo.

A request for permission names its tool call by an id, and leaves out much of what that call would
do. Providers reuse ids, and one script's calls share theirs. So the plugin sends every running call
with that id, and the request is whole only if exactly one of them fits it.
"""

import os
import re

from agent_notify.agents import offer_parts
from agent_notify.agents.offer_parts import (
    Json,
    Unexpected,
    add_arguments,
    has_unknown_fields,
    string,
)
from agent_notify.core.offers import UNKNOWN_FIELD, Change, Offer

UNTIED = "The agent does not say which of its tool calls is asking."
OUTSIDE = "external_directory"  # Any tool asks for this before it leaves the project.
SCRIPT = "execute"  # In V2 this tool runs a script, which calls other tools.
_SHELLS = ("bash", "shell")
_PATCHES = ("apply_patch", "patch")
_FIELDS = (
    "id", "sessionID", "permission", "action", "patterns", "resources", "metadata", "always",
    "save", "tool", "source",
)  # fmt: skip
# These only describe the call. So does a field that repeats one of the call's arguments.
_METADATA = (
    "command", "description", "diff", "directories", "filediff", "filepath", "files", "format",
    "input", "parentDir", "patterns",
)  # fmt: skip
_FILE_IN_A_PATCH = re.compile(
    r"\*\*\* (Add|Update|Delete) File: (\S(?:.*\S)?)\n"
    r"(?:\*\*\* Move to: (\S(?:.*\S)?)\n)?"
    r"((?:[-+ @].*\n)*)"
)


def offer(request: Json, session_folder: str) -> Offer:
    if "question" in request:
        return _question(request["question"])
    if "field" in request:
        return _form_field(request["field"])
    found = _approval(request["asked"], request["calls"])
    directory = string(request["directory"])
    found.folder = os.path.join(directory, found.folder) if found.folder else directory
    found.session_folder = session_folder
    found.denies_all = True
    found.takes_reason = True
    return found


def _approval(asked: Json, calls: list[Json]) -> Offer:
    permission = string(asked.get("permission") or asked["action"])
    patterns = [string(each) for each in asked.get("patterns") or asked.get("resources") or []]
    metadata = asked.get("metadata") or {}
    fitting = [call for call in calls if _fits(call, permission, metadata)]
    if not fitting or any(call != fitting[0] for call in fitting):
        return Offer(permission, arguments={"for": patterns}, gap=UNTIED)
    given = fitting[0]["input"]
    found = _call(string(fitting[0]["tool"]), given, metadata)
    if permission == OUTSIDE:
        found.permissions = [f"using {pattern}" for pattern in patterns]
    news = {name: value for name, value in metadata.items() if given.get(name) != value}
    if has_unknown_fields(asked, _FIELDS) or has_unknown_fields(news, _METADATA):
        found.gap = UNKNOWN_FIELD
    return found


def _fits(call: Json, permission: str, metadata: Json) -> bool:
    tool = call["tool"]
    given = call["input"]
    if metadata.get("input", given) != given:
        return False
    if any(name in metadata and metadata[name] != given.get(name) for name in ("command", "url")):
        return False
    if permission == OUTSIDE:
        return bool(tool != SCRIPT)
    if permission == "edit":
        return tool in ("edit", "write", *_PATCHES)
    return bool(tool == permission) or (tool in _SHELLS and permission in _SHELLS)


def _call(tool: str, given: Json, metadata: Json) -> Offer:
    found = Offer(tool)
    path_field = "filePath" if "filePath" in given else "path"
    if tool in _SHELLS:
        found.subject = string(given["command"])
        found.folder = string(given.get("workdir") or "")
        found.reason = string(given.get("description") or "")
        used = ("command", "workdir", "description")
        add_arguments(found, given, used, known=("timeout", "background"))
    elif tool == "edit":
        used = (path_field, "oldString", "newString")
        path, old, new = (given[name] for name in used)
        found.changes.append(_edit(path, old, new, metadata))
        add_arguments(found, given, used, known=("replaceAll",))
    elif tool == "write":
        found.changes.append(offer_parts.writing(given[path_field], given["content"]))
        add_arguments(found, given, (path_field, "content"), known=())
    elif tool in _PATCHES:
        found.changes = _patch(string(given["patchText"]))
        add_arguments(found, given, ("patchText",), known=())
    elif tool == "read":
        found.path = string(given[path_field])
        add_arguments(found, given, (path_field,), known=("offset", "limit"))
    elif tool == "webfetch":
        found.subject = string(given["url"])
        add_arguments(found, given, ("url",), known=("format", "timeout"))
    else:
        found.arguments = given
    return found


def _edit(path: str, old: str, new: str, metadata: Json) -> Change:
    """The agent also replaces text that only resembles `old`, so its own diff says more."""
    if not old:
        return offer_parts.writing(path, new)
    files = metadata.get("files") or [{}]
    _, mark, hunks = string(metadata.get("diff") or files[0].get("patch") or "").partition("\n@@")
    if not mark:
        return offer_parts.replacing(path, old, new)
    return offer_parts.patching(path, f"@@{hunks}")


def _patch(text: str) -> list[Change]:
    """The agent skips the lines that it does not understand, so a patch may have none here."""
    whole = re.fullmatch(r"\s*\*\*\* Begin Patch\n(.*)\*\*\* End Patch\s*", text, re.DOTALL)
    if not whole or _FILE_IN_A_PATCH.sub("", whole[1]):
        raise Unexpected
    changes = []
    for action, path, moved_to, hunks in _FILE_IN_A_PATCH.findall(whole[1]):
        change = offer_parts.patching(path, hunks, moved_to)
        if action == "Add":
            change = change._replace(action="Write")
        elif action == "Delete":
            change = change._replace(action="Delete")
        changes.append(change)
    return changes


def _question(asked: Json) -> Offer:
    found = offer_parts.question(asked["question"], asked["options"])
    if has_unknown_fields(asked, ("question", "header", "options", "multiple", "custom")):
        found.gap = UNKNOWN_FIELD
    return found


def _form_field(field: Json) -> Offer:
    """V2 asks in a form, where an option is answered with its value."""
    found = offer_parts.question(field["description"], field["options"], known=("value",))
    is_more_given = has_unknown_fields(
        field, ("key", "title", "description", "type", "options", "custom", "required")
    )
    if is_more_given or any(option["value"] != option["label"] for option in field["options"]):
        found.gap = UNKNOWN_FIELD
    return found
