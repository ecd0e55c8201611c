"""Takes apart the request that Claude Code's waiting hook passes on."""

from agent_notify.agents import offer_parts
from agent_notify.agents.claude.waiting_hook import QUESTION
from agent_notify.agents.offer_parts import Json, add_arguments, has_unknown_fields, string
from agent_notify.core.offers import UNKNOWN_FIELD, UNSANDBOXED, Offer


def offer(request: Json, session_folder: str) -> Offer:
    tool = string(request["tool"])
    given = request["input"]
    found = _question(given) if tool == QUESTION else _call(tool, given)
    found.folder = string(request["folder"])
    found.session_folder = session_folder
    found.takes_reason = True
    return found


def _call(tool: str, given: Json) -> Offer:
    found = Offer(tool)
    if tool == "Bash":
        found.subject = string(given["command"])
        found.reason = string(given.get("description") or "")
        if given.get("dangerouslyDisableSandbox"):
            found.permissions.append(UNSANDBOXED)
        used = ("command", "description", "dangerouslyDisableSandbox")
        add_arguments(found, given, used, known=("timeout", "run_in_background"))
    elif tool == "Edit":
        used = ("file_path", "old_string", "new_string")
        found.changes.append(offer_parts.replacing(*(given[name] for name in used)))
        add_arguments(found, given, used, known=("replace_all",))
    elif tool == "Write":
        found.changes.append(offer_parts.writing(given["file_path"], given["content"]))
        add_arguments(found, given, ("file_path", "content"), known=())
    elif tool == "Read":
        found.path = string(given["file_path"])
        add_arguments(
            found, given, ("file_path",), known=("offset", "limit", "pages", "allow_large")
        )
    elif tool == "WebFetch":
        found.subject = string(given["url"])
        add_arguments(found, given, ("url",), known=("prompt", "offset"))
    else:
        found.arguments = given
    return found


def _question(given: Json) -> Offer:
    [asked] = given["questions"]
    found = offer_parts.question(asked["question"], asked["options"])
    is_more_given = has_unknown_fields(given, ("questions", "answers", "metadata"))
    if is_more_given or has_unknown_fields(asked, ("question", "header", "options", "multiSelect")):
        found.gap = UNKNOWN_FIELD
    return found
