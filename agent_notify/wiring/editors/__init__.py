"""One module for each kind of file. They are pure, and touch no character that is not ours.

`apply(text, content, keep)` gives the text in which `content` is all that is ours. `keep` lists the
containers that the user had left empty, which must outlast our entries; `hollows(text)` finds them.
`by_hand(content)` is what to tell someone who must make the edit themselves.
"""

Keys = list[str | int]


class Refused(Exception):
    """Why this text must not be changed, and the fix. It reads on from the file's name."""


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
