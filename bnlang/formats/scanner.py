"""The scanning that the brace-and-semicolon formats share. It takes a phrase at a time, not a token."""

from __future__ import annotations

import re
from itertools import takewhile
from operator import attrgetter

from bnlang.diagnostics import Error, Source, Span, error
from bnlang.formats.draft import CUT_SHORT

Match = re.Match[str]

# Repeated groups are atomic, because before Python 3.11.5 `(?:…)*+` can keep part of a failed repetition.
STRING = r'"(?>[^"\\]++|\\[\s\S])*+"'
LINE_STRING = r'"(?>[^"\\\n]++|\\.)*+"'
_WORD = re.compile(rf"({STRING})|([^\s,]++)")
_NEXT = re.compile(r"\s*+(\w{1,40}|\S|)")
_ESCAPE = re.compile(r"\\(\n[ \t]*|.)")
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n"}


def phrase(pattern: str) -> re.Pattern[str]:
    """A pattern that lets white space stand at its start, and wherever it has a space."""
    return re.compile(f" {pattern}".replace(" ", r"\s*+"))


CLOSE = phrase(r"\}")
END = phrase(r"\Z")


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def unquoted(word: str) -> str:
    """The text of a string or of a bare word. A backslash at the end of a line continues the string."""
    if not word.startswith('"'):
        return word
    if "\\" not in word:
        return word[1:-1]
    return _ESCAPE.sub(lambda escape: "" if escape[1][0] == "\n" else _ESCAPED.get(escape[1], escape[0]), word[1:-1])


def words(text: str) -> list[str]:
    """Names, bare or in quotes, with spaces or commas between them."""
    if '"' not in text:
        return text.replace(",", " ").split()
    pieces = text.split('"')
    if len(pieces) % 2 and "\\" not in text and not "".join(pieces[::2]).replace(",", "").strip():
        return pieces[1::2]
    return [unquoted(string) if string else bare for string, bare in _WORD.findall(text)]


def without_comments(text: str, string: str, marker: str) -> str:
    """The text with spaces for its comments, so that every offset stays. `marker` is `%`, or `//` for C's comments."""
    if marker[0] not in text:
        return text
    comment = re.compile(r"(//.*|/\*[\s\S]*?(?:\*/|\Z))" if marker == "//" else f"({marker}.*)")
    # A string that never ends is passed as a whole, so that no later quote starts the same search again.
    code = re.compile(rf'(?>[^"{marker[0]}]++|{string}?{"|/(?![/*])" if marker == "//" else ""})*+')
    pieces: list[str] = []  # code and comments in turn
    position = 0
    while first := comment.match(text, _end(code, text, position)):
        # Up to the next quote no string can hide a comment, and a search for comments alone is far quicker.
        quote = text.find('"', first.end())
        stretch = comment.split(text[first.end() : quote if quote >= 0 else None])
        del stretch[-3:]  # the last comment may run past the quote
        pieces += [text[position : first.start()], first[0], *stretch]
        position = first.end() + sum(map(len, stretch))
    if pieces and pieces[-1].startswith("/*") and not pieces[-1][2:].endswith("*/"):
        position -= len(pieces.pop())  # the reader will stop at a comment that never ends
    pieces[1::2] = map(" ".__mul__, map(len, pieces[1::2]))
    return "".join(pieces) + text[position:]


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


class Scanner:
    def __init__(self, source: Source, string: str, marker: str) -> None:
        self.source = source
        self.text = without_comments(source.text, string, marker)
        self.position = 0

    def take(self, pattern: re.Pattern[str]) -> Match | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def take_all(self, pattern: re.Pattern[str]) -> list[Match]:
        """A run of phrases. The pattern has a group, and an empty alternative that matches where the run ends."""
        run = list(takewhile(attrgetter("lastindex"), pattern.finditer(self.text, self.position)))
        if run:
            self.position = run[-1].end()
        return run

    def expect(self, pattern: re.Pattern[str], what: str) -> Match:
        match = self.take(pattern)
        if not match:
            raise self.unexpected(what)
        return match

    def by_name(self, entries: list[Match], owner: str, *single: str) -> dict[str, Match]:
        """Entries by their first group. Those named in `single` matter, and may be given only once."""
        named: dict[str, Match] = {}
        for entry in entries:
            if named.setdefault(entry[1], entry) is not entry and entry[1] in single:
                raise error("malformed-file", f"`{entry[1]}` is given twice in {owner}", self.span(entry))
        return named

    def span(self, match: Match, group: int = 1) -> Span:
        return Span(self.source, *match.span(group))

    def unexpected(self, what: str) -> Error:
        ahead = _NEXT.match(self.text, self.position)
        if ahead and ahead[1]:
            line = self.text[ahead.start(1) : ahead.start(1) + 60].partition("\n")[0].rstrip()
            return error("malformed-file", f"expected {what}, and found `{line}`", self.span(ahead))
        place = Span(self.source, max(self.position - 1, 0), self.position)
        return error("malformed-file", f"expected {what}, and the file ends here", place, CUT_SHORT)
