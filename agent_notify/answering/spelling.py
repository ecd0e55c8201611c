"""Spells out whatever in a text could hide, or pass for something else.

No two exact spellings are the same, since the marks that are used here are spelled out as well.
"""

import re
import unicodedata

DETAIL = "↳"  # This begins a line that says more of a request.
CONTEXT = "│"  # This begins a line of a diff that stays as it is.
_BLANKS = {" ": ("·", "spaces"), "\t": ("⇥", "tabs"), "\n": ("⏎", "line breaks")}
_OWN_MARKS = f"‹›·⇥⏎{DETAIL}{CONTEXT}"
_LONGEST_RUN = {" ": 16, "\t": 8, "\n": 3}  # A longer run of one blank is counted.
_LOOK_BLANK = "\u115f\u1160\u3164\uffa0\u2800\u17b4\u17b5"
_PLAINLY_LATIN = "ßæÆøØœŒłŁđþð"  # These have no accent, and still look like no ASCII letter.
# A word with one of these letters cannot be taken for a Latin one.
_PLAINLY_FOREIGN = "БДЖИЙЛЦЧШЩЪЫЭЮЯвджзийлмнтцчшщъыэюяΔΘΞΣΨΩβδεζηθλμξσςψω"
_PIECES = re.compile(
    r"(?P<blanks> {2,}|(?<![^\s]) | (?![^\s])|\t+|\n+)"
    r"|(?P<host>(?:(?<=://)|(?<=@))[^\s/]+)"
    r"|(?P<word>[^\W\d_]+)"
    r"|[^ -~]"
)


def exactly(text: str) -> str:
    """For a command, a path or a line of a file. A line break is marked, and also kept."""
    return _PIECES.sub(lambda piece: _spell(piece, is_prose=False), text)


def as_prose(text: str) -> str:
    """For a question or a reason, which may have any script and punctuation. It is one line."""
    return _PIECES.sub(lambda piece: _spell(piece, is_prose=True), text)


def _spell(piece: re.Match[str], is_prose: bool) -> str:
    text = piece[0]
    if piece.lastgroup == "blanks":
        mark, name = _BLANKS[text[0]]
        marked = mark * len(text) if len(text) <= _LONGEST_RUN[text[0]] else f"‹{len(text)} {name}›"
        return f"{marked}\n" if text[0] == "\n" and not is_prose else marked
    if piece.lastgroup == "word":
        return _spell_word(text, is_prose)
    if piece.lastgroup is None and is_prose and _is_plain_in_prose(text):
        return text
    return "".join(each if " " <= each <= "~" else _code(each) for each in text)


def _spell_word(word: str, is_prose: bool) -> str:
    if word.isascii():
        return word
    if unicodedata.normalize("NFKC", word) != word:  # Other characters give the same picture.
        return "".join(each if each.isascii() else _code(each) for each in word)
    scripts = {_script(each) for each in word if not _is_wide(each)}
    is_foreign = len(scripts) == 1 and "LATIN" not in scripts
    if not is_prose:
        is_foreign = is_foreign and any(each in _PLAINLY_FOREIGN for each in word)

    def is_plain(letter: str) -> bool:
        if letter in _LOOK_BLANK:
            return False
        return is_foreign or _is_wide(letter) or _is_plain_latin(letter, is_prose)

    return "".join(each if is_plain(each) else _code(each) for each in word)


def _is_plain_latin(letter: str, is_prose: bool) -> bool:
    has_an_accent = unicodedata.normalize("NFD", letter)[0].isascii()
    is_common = letter <= "\u017e"  # The accents of the others can be easy to miss.
    return letter in _PLAINLY_LATIN or (has_an_accent and (is_common or is_prose))


def _is_plain_in_prose(character: str) -> bool:
    """Whether a character that is no letter leaves a mark of its own on the page."""
    category = unicodedata.category(character)
    name = unicodedata.name(character, "")
    is_a_scripts_sign = category[0] == "M" and "COMBINING" not in name and "VARIATION" not in name
    is_printed = category[0] in "PSN" or is_a_scripts_sign
    return is_printed and character not in _OWN_MARKS + _LOOK_BLANK


def _is_wide(letter: str) -> bool:
    return (
        unicodedata.category(letter) in ("Lo", "Lm") and unicodedata.east_asian_width(letter) == "W"
    )


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _code(character: str) -> str:
    return f"‹U+{ord(character):04X}›"
