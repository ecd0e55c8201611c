"""Words a tool call of any agent, going by the names that their arguments commonly have.

Nothing can be approved by these words, so a guess here can do no more than read badly.
"""

import json
from collections.abc import Callable, Iterator

from agent_notify.agents import offer_parts
from agent_notify.agents.records import Entry
from agent_notify.core.offers import Offer, Option
from agent_notify.fields import items, pick, text

LONGEST = 100_000


def in_words(call: Entry, folder: str, word: Callable[[Offer], str]) -> str:
    given = call.arguments if isinstance(call.arguments, dict) else {}
    if plan := _first(given, "plan"):
        return plan
    if questions := list(_questions(call.text, given)):
        return "\n\n".join(map(word, questions))
    offer = Offer(call.text, session_folder=folder, folder=_first(given, "workdir", "dir_path"))
    path = _first(given, "file_path", "filePath", "path")
    old = _first(given, "old_string", "oldString", "old_str", "oldText")
    content = _first(given, "content", "file_text")
    if path and old:
        new = _first(given, "new_string", "newString", "new_str", "newText")
        offer.changes.append(offer_parts.replacing(path, old, new))
    elif path and content:
        offer.changes.append(offer_parts.writing(path, content))
    elif subject := _first(given, "command", "cmd", "url", "patchText"):
        offer.subject = subject
    elif len(json.dumps(given)) <= LONGEST:
        offer.arguments = given
    return word(offer)


def _questions(tool: str, given: dict[str, object]) -> Iterator[Offer]:
    asks_one = "question" in given or tool == "ask_user"
    for asked in items(given, "questions")[:10] or ([given] if asks_one else []):
        question = text(asked, "question") or text(asked, "title") or text(asked, "message")
        options = [
            Option(text(each, "label") or text(each), text(each, "description"))
            for each in items(asked, "options")[:20]
        ]
        yield Offer(is_question=True, question=question, options=options)


def _first(given: dict[str, object], *names: str) -> str:
    values = (pick(given, name) for name in names)
    return next((value[:LONGEST] for value in values if isinstance(value, str) and value), "")
