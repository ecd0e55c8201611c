"""Runs the small part of AppleScript that has one statement on a line. All else is an error.

An app's objects are dicts. A property that one lacks raises error -1728, as in the real language.
"""

import re

NO_SUCH_OBJECT, SYNTAX = -1728, -2741
_BLOCKS = r"on run \w+|tell .+|repeat with .+|if .+ then|try"


class ScriptError(Exception):
    def __init__(self, number, words):
        super().__init__(f"{words} ({number})")
        self.number = number


class _Return(Exception):
    pass


class Script:
    def __init__(self, text, system):
        """`system` finds the apps, carries out commands and assignments, and posts banners."""
        self._lines = [line.strip() for line in text.splitlines() if line.strip()]
        self._system, self._variables, self._app = system, {}, None

    def run(self, arguments):
        self._arguments = arguments
        try:
            self._run(_nest(iter(self._lines), closer=None))
        except _Return as result:
            return result.args[0]
        return None

    def _run(self, block):
        for line, inside in block:
            if inside is None:
                self._statement(line)
            else:
                self._block(line, inside)

    def _block(self, line, inside):
        if found := re.fullmatch(r"on run (\w+)", line):
            self._variables[found[1]] = self._arguments
            self._run(inside)
        elif found := re.fullmatch(r'tell application id "(.+)"', line):
            self._app = self._system.application(found[1])
            self._run(inside)
        elif found := re.fullmatch(r"repeat with (\w+) in (.+)", line):
            for item in list(self._value(found[2])):
                self._variables[found[1]] = item
                self._run(inside)
        elif found := re.fullmatch(r"if (.+) then", line):
            if self._value(found[1]):
                self._run(inside)
        elif line == "try":
            self._try(inside)
        else:
            raise ScriptError(SYNTAX, line)

    def _try(self, inside):
        handlers = [at for at, (line, _) in enumerate(inside) if line.startswith("on error")]
        at = handlers[0] if handlers else len(inside)
        try:
            self._run(inside[:at])
        except ScriptError as error:
            only = handlers and inside[at][0].partition(" number ")[2]
            if error.number == SYNTAX or (only and int(only) != error.number):
                raise
            self._run(inside[at + 1 :])

    def _statement(self, line):
        if found := re.fullmatch(r"set (\w+) to (.+)", line):
            self._variables[found[1]] = self._value(found[2])
        elif found := re.fullmatch(r"set (.+?) of (\w+) to (.+)", line):
            target, value = self._value(found[2]), self._value(found[3])
            self._system.assign(self._app, target, found[1], value)
        elif found := re.fullmatch(r"return (.+)", line):
            raise _Return(self._value(found[1]))
        elif found := re.fullmatch(r"display notification (.+) with title (.+)", line):
            self._system.notify(self._value(found[1]), self._value(found[2]))
        elif found := re.fullmatch(r"(activate|select|focus)(?: (.+))?", line):
            self._system.command(self._app, found[1], found[2] and self._value(found[2]))
        else:
            raise ScriptError(SYNTAX, line)

    def _value(self, text):
        if found := re.fullmatch(r'"([^"]*)"', text):
            return found[1]
        if found := re.fullmatch(r"\(([^()]*)\)", text):
            return self._value(found[1])
        if found := re.fullmatch(r"every (\w+) whose (.+) is (.+)", text):
            wanted = self._value(found[3])
            everything = _property(self._app, f"{found[1]}s")
            return [each for each in everything if _property(each, found[2]) == wanted]
        if found := re.fullmatch(r"(.+) and (.+)", text):
            return self._value(found[1]) and self._value(found[2])
        if found := re.fullmatch(r"(.+) is (.+)", text):
            return self._value(found[1]) == self._value(found[2])
        if found := re.fullmatch(r"(.+?) of (.+)", text):
            return _property(self._value(found[2]), found[1])
        if text.isdecimal():
            return int(text)
        known = {"{}": [], "true": True, "false": False} | self._variables
        return known[text] if text in known else _property(self._app, text)


def _property(owner, name):
    if isinstance(owner, list):
        owner = {"count": len(owner)} | {f"item {n}": each for n, each in enumerate(owner, 1)}
    if not isinstance(owner, dict) or name not in owner:
        raise ScriptError(NO_SUCH_OBJECT, f"Can't get {name}.")
    return owner[name]


def _nest(lines, closer):
    """Pairs of a line and the block that it opens, if it opens one."""
    block = []
    for line in lines:
        if line == closer:
            return block
        word = line.removeprefix("on ").split()[0]
        block.append((line, _nest(lines, f"end {word}") if re.fullmatch(_BLOCKS, line) else None))
    if closer:
        raise ScriptError(SYNTAX, f"Expected {closer}.")
    return block
