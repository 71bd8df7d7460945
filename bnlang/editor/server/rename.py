"""Renames without a change of meaning: edit, check again, and spell out whatever would now be read otherwise."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from os.path import basename
from typing import NamedTuple
from unicodedata import normalize

from bnlang.diagnostics import Error, Source, Span, error
from bnlang.editor.server.buffers import Buffers
from bnlang.editor.server.index import Index, Symbol, Word
from bnlang.formats.recognise import recognise
from bnlang.network import graph, state_value
from bnlang.network.spelling import quoted, spell_state, spell_variable
from bnlang.syntax import ast, scan
from bnlang.syntax.tokens import name_of

Edit = tuple[Span, str]


class _Spelling(NamedTuple):
    text: str
    # Set where a shorthand is spelled out: what follows the name, or a member's index.
    tail: str = ""


def require_renamable(index: Index, word: Word) -> None:
    _, kind, name, variable, *_ = word.mentions[0]
    is_truth = variable is not None and index.scope.declared[variable].domain.is_yes_no
    if kind == "state" and (is_truth or not isinstance(state_value(name), str)):
        raise _refusal(f"`{name}` is a value, not a name")
    if kind == "let" and name not in index.scope.lets:
        raise _refusal(f"`{name}` names two things, so it is not clear which uses are the `let`'s")
    if recognise(source := index.declaration(word).source):
        raise _refusal(f"`{name}` is declared in `{basename(source.name)}`, which is not a `.bn` file")


def rename(buffers: Buffers, files: Sequence[Index], word: Word, typed: str) -> list[Edit]:
    """The edits in all `files` that rename a word of the first."""
    require_renamable(files[0], word)
    new, symbol = _name(typed), files[0].symbols(word)[0]
    if symbol.kind == "state" and not isinstance(state_value(new), str):
        raise _refusal(f"`{new}` would be a number, not a name")
    if broken := next((index for index in files if index.syntax_errors), None):
        raise _refusal(f"`{basename(broken.source.name)}` has a syntax error: mend that first")
    symbols = _linked_states(files, symbol) if symbol.kind == "state" else {symbol}
    drafts = [_Draft(index, symbols, symbol, new) for index in files]
    while True:
        edited = Buffers(buffers.texts | {draft.index.source.name: draft.text() for draft in drafts})
        results = [Index(edited.check(index.source.name, index=True)) for index in files]
        if not any([draft.respell(result) for draft, result in zip(drafts, results)]):  # noqa: C419
            break
    for draft, result in zip(drafts, results):
        draft.require_same_meaning(result)
    return [edit for draft in drafts for edit in draft.edits()]


class _Draft:
    """One file, with the spellings that are still to be tried for each word, the best first."""

    def __init__(self, index: Index, symbols: set[Symbol], symbol: Symbol, new: str) -> None:
        self.index, self.symbols, self.symbol, self.new = index, symbols, symbol, new
        self._members = {n.family.span.start: n.span for n in ast.walk(index.statements) if isinstance(n, ast.Member)}
        self._spellings = [list(dict.fromkeys(self._choices(word))) for word in index.words]

    def edits(self) -> list[Edit]:
        edits = []
        for word, ((text, tail), *_) in zip(self.index.words, self._spellings):
            member = self._members.get(word.span.start)
            if member and tail:
                edits += [(word.span, text), (member._replace(start=member.end), tail)]
            elif text + tail != word.token.text:
                edits.append((word.span, text + tail))
        return sorted(edits, key=lambda edit: edit[0][1:])

    def text(self) -> str:
        text, pieces, done = self.index.source.text, [], 0
        for span, replacement in self.edits():
            pieces += [text[done : span.start], replacement]
            done = span.end
        return "".join(pieces) + text[done:]

    def respell(self, result: Index) -> bool:
        """Give each misread word its next spelling. Whether any had one."""
        open_choices = [spellings for _, spellings in self._misread(result) if len(spellings) > 1]
        for spellings in open_choices:
            del spellings[0]
        return bool(open_choices)

    def require_same_meaning(self, result: Index) -> None:
        before, after = self.index.program, result.program
        added = Counter(found.code for found in after.errors) - Counter(found.code for found in before.errors)
        if added:
            raise _refusal(next(f"after this rename, {d.message}" for d in after.errors if d.code in added))
        for word, _ in self._misread(result):
            place = f"line {word.span.line} of `{basename(word.span.source.name)}`"
            raise _refusal(f"after this rename, `{word.token.text}` on {place} would mean something else")
        for old, new in zip(before.scope.declared, after.scope.declared, strict=True):
            if old.domain.is_yes_no != new.domain.is_yes_no:
                raise _refusal(f"after this rename, `{new.name}` would be a yes/no variable")

    def _misread(self, result: Index) -> Iterator[tuple[Word, list[_Spelling]]]:
        edits = self.edits()
        ends = [span.end for span, _ in edits]
        shifts = [0, *accumulate(len(text) - len(span.text) for span, text in edits)]
        ambiguous = {d.span for d in result.program.errors if d.code == "ambiguous-name"}
        ambiguous = ambiguous if len(result.program.errors) > len(self.index.program.errors) else set()
        for word, spellings in zip(self.index.words, self._spellings):
            start = word.span.start + shifts[bisect_right(ends, word.span.start)]
            spelling = spellings[0]
            now = result.within(start, start + len(spelling.text))
            meant = self._meaning([word], spelling, self._is_renamed(word))
            if meant != self._meaning(now, spelling, False) or any(each.span in ambiguous for each in now):
                yield word, spellings

    def _meaning(self, words: Sequence[Word], spelling: _Spelling, renamed: bool) -> set[object]:
        meaning: set[object] = set()
        for _, kind, name, variable, state, _ in (mention for word in words for mention in word.mentions):
            if kind in ("let", "label", "loop"):
                meaning.add((kind, self.new if renamed and kind == self.symbol.kind else name))
            meaning.add((variable, None if spelling.tail else state))
        return meaning

    def _is_renamed(self, word: Word) -> bool:
        return not self.symbols.isdisjoint(self.index.symbols(word))

    def _choices(self, word: Word) -> Iterator[_Spelling]:
        if not word.mentions:
            yield _Spelling(word.token.text)
            return
        _, kind, name, position, state, shorthand = word.mentions[0]
        renamed = self._is_renamed(word)
        name = self.new if renamed else name
        if not renamed:
            yield _Spelling(word.token.text)
        elif shorthand in (None, "state"):
            is_lone = kind == "state" and len(self.index.scope.declared[position or 0].domain) == 1
            yield _Spelling(f'"{name}"' if is_lone and quoted(name) == name else quoted(name))
        elif shorthand == "letter" and name[0].isalpha():
            yield _Spelling(quoted(name[0].upper() if state is None else name[0].lower()))
        if position is None or kind in ("loop", "label"):
            return
        variable = self.index.scope.declared[position]
        if state is None or shorthand is None:
            yield _Spelling(quoted(name))
        else:
            if kind != "state":
                yield _Spelling(quoted(name[0].lower() + name[1:]))
            subject = quoted(name) if kind != "state" else spell_variable(self._renamed_variable(variable.name))
            value = quoted(name) if kind == "state" else spell_state(variable, state)
            opening, closing = ("", "") if word.stands_alone else "()"
            yield _Spelling(opening + subject, f" = {value}{closing}")

    def _renamed_variable(self, name: str) -> str:
        return self.new if self.symbol == Symbol("variable", name) else name


def _linked_states(files: Sequence[Index], first: Symbol) -> set[Symbol]:
    """States of one name go together where their variables are declared together, compared or copied."""
    numbers = {first: 0}
    links: list[list[int]] = [[]]
    for index in files:
        for words in _meetings(index):
            variables = {mention.variable for word in words for mention in word.mentions}
            owners = [v for v in variables if v is not None and first.name in index.scope.declared[v].states]
            group = [numbers.setdefault(index.state(owner, first.name), len(numbers)) for owner in owners]
            links += [[] for _ in range(len(numbers) - len(links))]
            for other in group[1:]:
                links[group[0]].append(other)
                links[other].append(group[0])
    reached = graph.reachable(links, [0])
    return {symbol for symbol, number in numbers.items() if number in reached}


def _meetings(index: Index) -> Iterator[list[Word]]:
    """The words among which a state can pass from one variable to another."""
    yield from ([word] for word in index.words if len(word.mentions) > 1)
    for node in ast.walk(index.statements):
        if isinstance(node, ast.Declaration) or (isinstance(node, ast.Binary) and node.operator in ("=", "!=", "in")):
            yield index.within(node.span.start, node.span.end)
        elif isinstance(node, ast.Formula):
            conditions = (part.condition.span for part in ast.walk(node) if isinstance(part, ast.Branch))
            apart = {word.span for span in conditions for word in index.within(span.start, span.end)}
            yield [word for word in index.within(node.span.start, node.span.end) if word.span not in apart]


def _name(typed: str) -> str:
    """A new name as it was typed, with or without quotes."""
    source = Source("<name>", typed.strip())
    tokens = scan(Span(source, 0, len(source.text)))
    name = name_of(tokens[0]) if [token.type for token in tokens] == ["STRING"] else normalize("NFC", source.text)
    if not name or "\n" in name:
        raise _refusal("a name is one line of text")
    return name


def _refusal(message: str) -> Error:
    return error("bad-rename", message)
