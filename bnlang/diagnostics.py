"""A user's mistake as a value: what is wrong, where, and how to mend it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple


class Source:
    """A named text whose lines end in `\\n`."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line(self, number: int) -> Span:
        """A whole line, without its line break."""
        start = self._line_starts[min(number, len(self._line_starts)) - 1]
        end = self.text.find("\n", start)
        return Span(self, start, len(self.text) if end < 0 else end)


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)


class Label(NamedTuple):
    """A second place that has a part in a mistake."""

    span: Span
    message: str


class Fix(NamedTuple):
    """An edit that mends a mistake: `text` takes the place of `span`."""

    title: str
    span: Span
    text: str


class Diagnostic(NamedTuple):
    code: str
    message: str
    span: Span | None = None
    hints: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()
    fixes: tuple[Fix, ...] = ()
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.span.source.name}:{self.span.line}:{self.span.column}: " if self.span else ""
        return "\n  hint: ".join([f"{place}{self.severity}[{self.code}]: {self.message}", *self.hints])


class Error(Exception):
    """Any mistake of a user. `diagnostics` says what and where."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    def at(self, span: Span | None) -> Error:
        """The same error, placed at `span` where it had no place."""
        return type(self)(*(d if d.span else d._replace(span=span) for d in self.diagnostics))


class ModelError(Error):
    """A model, a question or a file is wrong."""


class LimitError(Error):
    """An input or a computation is past a stated limit."""


class ImpossibleEvidence(Error):
    """What was observed has probability 0."""


_KINDS: dict[str, type[Error]] = {
    "limit": LimitError,
    "too-costly": LimitError,
    "impossible-evidence": ImpossibleEvidence,
}


def error(
    code: str,
    message: str,
    span: Span | None = None,
    *hints: str,
    labels: Iterable[Label] = (),
    fixes: Iterable[Fix] = (),
) -> Error:
    """An error to raise, of the class that suits its code."""
    return failure([Diagnostic(code, message, span, hints, tuple(labels), tuple(fixes))])


def failure(diagnostics: Sequence[Diagnostic]) -> Error:
    """One exception for all these diagnostics."""
    return _KINDS.get(diagnostics[0].code, ModelError)(*diagnostics)


def listing(names: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    """Names for a message: "`a`, `b` and `c`", cut short when they are many."""
    words = [f"`{name}`" for name in names]
    if len(words) > most:
        return f"{', '.join(words[: most - 1])} and {len(words) - most + 1:,} more"
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a slip for."""
    from difflib import get_close_matches

    folded = {candidate.casefold(): candidate for candidate in candidates}
    return next((folded[match] for match in get_close_matches(word.casefold()[:100], folded, 1, 0.7)), None)
