"""A model's source with fitted tables in it. All else stays as it was written."""

from __future__ import annotations

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

from bnlang import checker, files, formats, limits
from bnlang.checker import Program
from bnlang.checker.statements import has_question
from bnlang.diagnostics import Diagnostic, Source, Span, failure
from bnlang.formats import bn
from bnlang.network import Network
from bnlang.network.spelling import quoted, spell_observation, spell_variable
from bnlang.syntax import ast, parse, scan

_PROBABILITIES = (ast.Entry, ast.Table, ast.Formula)
# What an earlier fit wrote beside a row.
_COUNT = re.compile(r"# [0-9][0-9.e-]* cases?(, expected|: uniform for want of data)?\s*")
# After a statement: its `;`, and then its comment and the end of its line if nothing else comes first.
_TAIL = re.compile(r"[ \t]*;?[ \t]*(?:(?:#.*)?(?:\n|\Z))?")
# Marks in the text of an edit. They ask for a new line and for a blank line, which may be there already.
_NEW_LINE, _GAP = "\0n", "\0g"


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewritten(program: Program, network: Network, comments: Mapping[int, Sequence[str]], every: bool) -> Program:
    """The program with the tables of `network` for the variables in `comments`, which has a text for each row.

    With `every`, they replace all its entries, facts, tables and formulas.
    """
    tables = {v: _table(network, v, rows, v in program.from_entries) for v, rows in comments.items()}
    rewriter = _Rewriter(program, tables, every)
    text = _laid_out(rewriter.text(program.source))
    limits.require(len(text.encode()), limits.FILE_BYTES, "bytes in the fitted model")
    fitted = checker.check(Source(program.source.name, text), read=rewriter.read)
    if fitted.errors:
        hint = "`bnlang convert` makes one plain file of a model, which can then be fitted"
        raise failure([Diagnostic("not-kept", "the fitted model would have errors", None, (hint,)), *fitted.errors])
    return fitted


def save_source(program: Program, folder: str, path: files.StrPath) -> None:
    """Write source whose imports start from `folder`, so that they lead to the same files from `path`."""
    text, home = program.source.text, os.path.realpath(os.path.dirname(path))
    edits = []
    for statement in parse(program.source).statements if home != folder else ():
        if isinstance(statement, ast.Import) and not os.path.isabs(statement.path.text):
            above, name = os.path.split(os.path.join(folder, statement.path.text))
            route = os.path.relpath(os.path.join(os.path.realpath(above), name), home).replace(os.sep, "/")
            spelled = quoted(route) if quoted(route) != route else f'"{route}"'
            edits.append(_Edit(statement.path.span.start, statement.path.span.end, spelled))
    data = _edited(text, edits).encode()
    with files.replacing(path, *program.files) as file:
        file.write(gzip.compress(data, mtime=0) if os.fspath(path).lower().endswith(".gz") else data)


def _table(network: Network, variable: int, comments: Sequence[str], as_entries: bool) -> str:
    if not as_entries:
        return bn.table_text(network, variable, comments, every_row=True)
    # Entries do not say which way a link runs, and a table would: `do` has to stay refused.
    parents = [network.variables[parent] for parent in network.parents[variable]]
    rows = product(*([spell_observation(parent, s) for s in range(len(parent.states))] for parent in parents))
    name = spell_variable(network.variables[variable].name)
    lines = zip(rows, bn.distributions(network, variable), comments)
    return "".join(f"P({name} | {', '.join(row)}) = {value}  # {comment}\n" for row, value, comment in lines)


class _Rewriter:
    """An imported file is never changed. Where one would have to be, the text of each import takes its place."""

    def __init__(self, program: Program, tables: dict[int, str], every: bool) -> None:
        self.program, self.tables, self.every = program, tables, every
        spans = chain(program.declarations, *program.definitions.values())
        self._sources = {span.source.name: span.source for span in spans}
        # The values that `--set` gave: the tables were fitted under them.
        lets = [let for let in program.scope.lets.values() if let.value.span.source is not let.name.span.source]
        self._settings = {let.name.text: let.value for let in lets}
        changed = [let.name.span for let in lets]
        # A variable that facts alone have fixed has no definition.
        changed += [program.declarations[v] for v in tables.keys() - {*program.definitions, *program.undefined}]
        changed += [span for v in tables for span in program.definitions.get(v, ())]
        self._inlines = any(span.source is not program.source for span in changed)
        self._inlined: set[str] = set()
        # Where each variable's first definition stands, if it is in `.bn` source.
        self._firsts: dict[str, list[tuple[int, int]]] = {}
        for variable in tables:
            for span in program.definitions.get(variable, ())[:1]:
                self._firsts.setdefault(span.source.name, []).append((span.start, variable))

    def read(self, path: str) -> Source:
        return self._sources.get(path) or files.read_source(path, regular_only=True)

    def text(self, source: Source) -> str:
        firsts = sorted(self._firsts.get(source.name, ()), reverse=True)
        if loaded := formats.read(source):
            network, variables = loaded.network, [variable for _, variable in reversed(firsts)]
            kept = Network(network.variables, network.parents, [None] * len(network) if self.every else network.tables)
            return "".join(bn.write(kept)) + _GAP + _joined(map(self.tables.pop, variables))
        is_main, edits, end = source is self.program.source, [], 0
        for statement in parse(source).statements:
            own = []
            while firsts and firsts[-1][0] < statement.span.end:
                own.append(self.tables.pop(firsts.pop()[1]))
            if self._goes(statement, is_main):
                edits.append(_removal(statement.span, own))
            else:
                edits += self._changes(statement, is_main)
                edits += [_addition(statement.span, own)] if own else []
            end = end if has_question(statement) else statement.span.end
        if is_main and self.tables:
            edits.append(_addition(Span(source, end, end), self.tables.values()))
        return _edited(source.text, edits)

    def _goes(self, statement: ast.Statement, is_main: bool) -> bool:
        if isinstance(statement, ast.Loop | ast.Given):
            return bool(statement.body) and all(self._goes(inner, is_main) for inner in statement.body)
        if isinstance(statement, ast.Question):
            return not is_main
        return self.every and isinstance(statement, _PROBABILITIES)

    def _changes(self, statement: ast.Statement, is_main: bool) -> Iterator[_Edit]:
        """The edits within a statement that stays."""
        if isinstance(statement, ast.Loop | ast.Given):
            for inner in statement.body:
                yield from [_removal(inner.span)] if self._goes(inner, is_main) else self._changes(inner, is_main)
        elif isinstance(statement, ast.Let) and (value := self._settings.get(statement.name.text)):
            is_list = isinstance(value, ast.Group) and value.span.start == value.items[0].span.start
            text = f"({value.span.text})" if is_list else value.span.text
            yield _Edit(statement.value.span.start, statement.value.span.end, text)
        elif isinstance(statement, ast.Import) and self._inlines:
            path = os.path.join(os.path.dirname(statement.span.source.name), statement.path.text)
            is_new = os.path.realpath(path) not in self._inlined
            self._inlined.add(os.path.realpath(path))
            parts = [f"# From {statement.path.span.text}:\n{self.text(self.read(path)).strip()}\n"] if is_new else []
            yield _removal(statement.span, parts)


def _laid_out(text: str) -> str:
    """The text with line breaks for its marks."""

    def breaks(marks: re.Match[str]) -> str:
        at_a_brace = text[marks.start() - 1] == "{" or text[marks.end() : marks.end() + 80].lstrip().startswith("}")
        return "\n\n" if (_GAP in marks[0] or marks[0].count("\n") > 1) and not at_a_brace else "\n"

    return re.sub(f"[ \t\n]*+(?:(?:{_NEW_LINE}|{_GAP})\n*)+", breaks, text).strip("\n") + "\n"


def _joined(parts: Iterable[str]) -> str:
    """Blank lines set apart all that is longer than a line."""
    return "".join(part if part.count("\n") == 1 else f"{_GAP}{part}{_GAP}" for part in parts)


def _removal(span: Span, parts: Sequence[str] = ()) -> _Edit:
    """Put `parts` in the place of a statement. The comments in it and beside it stay, above them."""
    text = span.source.text
    end = _end_of(span)
    before = text[span.source.line(span.line).start : span.start]
    indent = "" if before.strip() else before
    tokens = scan(Span(span.source, span.start, end), plain_rows=False) if "#" in text[span.start : end] else []
    comments = "".join(
        f"{indent}{t.text.rstrip()}\n" for t in tokens if t.type == "COMMENT" and not _COUNT.fullmatch(t.text)
    )
    is_headed = comments or span.source.line(max(span.line - 1, 1)).text.lstrip().startswith("#")
    new = comments + _joined(parts).removeprefix(_GAP if is_headed else "")
    return _Edit(span.start - len(indent), end, _NEW_LINE * bool(new or text[end - 1] == "\n") + new)


def _addition(after: Span, parts: Iterable[str]) -> _Edit:
    return _Edit(_end_of(after), _end_of(after), f"{_GAP}{_joined(parts)}{_GAP}")


def _end_of(span: Span) -> int:
    tail = _TAIL.match(span.source.text, span.end)
    return tail.end() if tail else span.end


def _edited(text: str, edits: Iterable[_Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
