"""What each name in one file stands for."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bnlang.checker import Mention, Program
from bnlang.checker.scope import Reading
from bnlang.diagnostics import Span
from bnlang.network import TRUTH_WORDS
from bnlang.syntax import Token, ast, parse, scan
from bnlang.syntax.tokens import name_of


class Word(NamedTuple):
    """A name in the text. In a loop it can stand for something else in each round."""

    token: Token
    mentions: list[Mention]
    # Whether nothing binds to it more tightly than `=` would.
    stands_alone: bool

    @property
    def span(self) -> Span:
        return self.token.span


class Symbol(NamedTuple):
    """What a mention names, in terms that hold in every file that can see it."""

    kind: str
    name: str
    # For a state, the file and the offset at which its variable is declared; for a loop name, those of its loop.
    place: tuple[str, int] | None = None


class Index:
    def __init__(self, program: Program) -> None:
        self.program, self.source, self.scope = program, program.source, program.scope
        self.statements, self.syntax_errors = parse(self.source)
        self._loops = [node for node in ast.walk(self.statements) if isinstance(node, ast.Loop)]
        self._real_path = cache(os.path.realpath)
        self.words = list(self._words())
        self._starts = [word.span.start for word in self.words]

    def word_at(self, offset: int) -> Word | None:
        """The name at the cursor, if it stands for anything."""
        before = bisect_right(self._starts, offset)
        word = self.words[before - 1] if before else None
        return word if word and word.mentions and offset <= word.span.end else None

    def within(self, start: int, end: int) -> list[Word]:
        return self.words[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def symbols(self, word: Word) -> list[Symbol]:
        """What a word names. A loop name names only itself, whatever it stands for in each round."""
        if word.mentions and word.mentions[0].kind == "loop":
            name = self._loop_name(word.mentions[0].name, word.span.start)
            return [Symbol("loop", name.text, self._place(name.span))] if name else []
        return list(dict.fromkeys(map(self._symbol, word.mentions)))

    def uses(self, symbol: Symbol) -> Iterator[Word]:
        """The words that name a symbol. A state on its own, such as `sunny`, names its variable too."""
        for word in self.words:
            owners = (m.variable for m in word.mentions[:1] if m.shorthand == "state" and m.variable is not None)
            if symbol in (*self.symbols(word), *(Symbol("variable", self.scope.declared[v].name) for v in owners)):
                yield word

    def state(self, variable: int, name: str) -> Symbol:
        return Symbol("state", name, self._place(self.program.declarations[variable]))

    def declaration(self, word: Word) -> Span:
        _, kind, name, variable, *_ = word.mentions[0]
        if kind == "loop":
            return (self._loop_name(name, word.span.start) or word).span
        if kind == "let":
            return self.scope.lets[name].name.span if name in self.scope.lets else word.span
        if kind == "label":
            return self.scope.labels[name]
        assert variable is not None
        declared = self.program.declarations[variable]
        if kind != "state" or self.scope.declared[variable].domain.is_yes_no:
            return declared
        # The first mention after the variable's own is in the list of its states.
        spans = (
            m.span for m in self.program.mentions if (m.kind, m.name, m.span.source) == (kind, name, declared.source)
        )
        return min((span for span in spans if span.start > declared.start), key=lambda s: s.start, default=declared)

    def _symbol(self, mention: Mention) -> Symbol:
        if mention.kind == "state" and mention.variable is not None:
            return self.state(mention.variable, mention.name)
        return Symbol(mention.kind, mention.name)

    def _place(self, span: Span) -> tuple[str, int]:
        return self._real_path(span.source.name), span.start

    def _loop_name(self, text: str, offset: int) -> ast.Name | None:
        around = (loop for loop in self._loops if loop.span.start <= offset < loop.span.end)
        return next((name for loop in around for name in loop.names if name.text == text), None)

    def _words(self) -> Iterator[Word]:
        recorded: dict[int, list[Mention]] = {}
        for mention in self.program.mentions:
            if mention.span.source is self.source:
                recorded.setdefault(mention.span.start, []).append(mention)
        edge = Token("_END", "\n", Span(self.source, 0, 0))
        tokens = [edge, *scan(Span(self.source, 0, len(self.source.text))), edge]
        for before, token, after in zip(tokens, tokens[1:], tokens[2:]):
            if token.type in ("NAME", "STRING") and before.type != "IMPORT" and after.type != "LPAR":
                found = [m for m in recorded.get(token.span.start, ()) if m.span.end == token.span.end]
                found = found or list(self._presumed(before, token, after))
                # Compared with a whole condition, `T` is a state of no variable.
                mentions = [m for m in found if m.kind != "state" or m.variable is not None]
                mentions.sort(key=lambda mention: mention.kind != "loop")
                yield Word(token, mentions, before.text in ("(", ",", "|") and after.text in (")", ",", "|"))

    def _presumed(self, before: Token, token: Token, after: Token) -> Iterator[Mention]:
        """The reading of a name that the checker passed over: after a mistake, or in a branch that is ruled out."""
        scope, span, name = self.scope, token.span, name_of(token)
        expects_state = before.text in ("=", "==", "!=", "≠", ":=") or after.text == ":"
        if token.text in ("_", "uniform", "leak"):
            return
        if self._loop_name(name, span.start):
            yield Mention(span, "loop", name)
        elif name in scope.lets:
            yield Mention(span, "let", name)
        elif after.text == "[" or name in scope.families:
            heads = [(name, None)] if name in scope.families else scope.heads(name, scope.families)
            for family, shorthand in heads[:1]:
                first = scope.families[family][0]
                if reading := (scope.shortened(name, first, shorthand) if shorthand else Reading(first)):
                    yield Mention(span, "family", family, *reading)
        elif before.text == "[" and name in scope.labels:
            yield Mention(span, "label", name)
        elif name in scope.variables and not (expects_state and name in scope.owners):
            yield Mention(span, "variable", name, scope.variables[name])
        elif expects_state and name.lower() in TRUTH_WORDS and name not in scope.owners:
            return
        elif len(readings := scope.readings(name)) == 1 and not (expects_state and name in scope.owners):
            [reading] = readings
            meant = (
                ("state", name) if reading.shorthand == "state" else ("variable", scope.declared[reading.variable].name)
            )
            yield Mention(span, meant[0], meant[1], *reading)
        elif name.lower() not in ("true", "false"):
            for variable in (variable for group in scope.owners.get(name, ()) for variable in group):
                yield Mention(span, "state", name, variable, scope.declared[variable].domain.find(name))
