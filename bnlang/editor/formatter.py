"""Lays source out the one way. Only blanks change: every token, comment and line of code stays."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, product, zip_longest

from bnlang.collector import collector_paused
from bnlang.diagnostics import Diagnostic, Error, Source, Span, error, failure
from bnlang.files import decode
from bnlang.network.spelling import width
from bnlang.syntax import Token, ast, parse, scan
from bnlang.syntax.slips import check_commas

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")
_INDENT = "  "
_OPENERS = {"LPAR", "LSQB", "LBRACE"}
_CLOSERS = {"RPAR", "RSQB", "RBRACE"}
_OPERANDS = {"NAME", "STRING", "NUMBER", "RPAR", "RSQB"}
_PREFIXES = {"MINUS", "NOT_SIGN", "TILDE"}
_ARITHMETIC = {"PLUS", "MINUS", "STAR", "SLASH", "POWER"}
_NO_SPACE_BEFORE = {"COMMA", "COLON", "RPAR", "RSQB", "DOTS", "_END"}
_NO_SPACE_AFTER = {"LPAR", "LSQB", "DOTS"}
_LISTS: dict[type, tuple[str, ...]] = {
    ast.Declaration: ("states",),
    ast.Member: ("indices",),
    ast.List: ("items",),
    ast.Call: ("arguments", "conditions"),
    ast.Loop: ("items",),
    ast.Given: ("conditions",),
}


class _Line:
    def __init__(self, number: int, indent: int) -> None:
        self.number = number
        self.indent = _INDENT * indent
        self.pieces: list[str] = []
        self.code = ""
        self.comment: Token | None = None
        # For a row: where its table starts, and where in `pieces` each of its labels ends.
        self.table: int | None = None
        self.cuts: list[int] = []


def format_bytes(data: bytes, name: str) -> bytes:
    """A file laid out, in the encoding that it has."""
    text = decode(data, name)
    for mark, encoding in product(("", "\ufeff"), _ENCODINGS):
        if (mark + text).encode(encoding, "replace") == data:
            return (mark + format_text(text, name)).encode(encoding)
    raise error("unreadable-file", f"`{name}` could not be written back as it is", None, "save it as UTF-8")


@collector_paused()
def format_text(text: str, name: str = "<text>") -> str:
    """The text laid out, with its own line endings. Text with a syntax error raises it."""
    source = Source(name, text)
    tokens = scan(Span(source, 0, len(source.text)))
    lines = list(_lines(tokens, *_tables_and_compact_parts(source)))
    _align_rows(lines)
    _align_comments(lines)
    endings = re.findall(r"\r\n?|\n", text)
    endings.append(endings[-1] if endings else "\n")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return mark + "".join(line.code + endings[line.number] for line in _without_spare_blanks(lines))


def _tables_and_compact_parts(source: Source) -> tuple[set[int], dict[int, int]]:
    """Where each table's body starts, and the end for each start of an index or a range."""
    statements, diagnostics = parse(source)
    tables: set[int] = set()
    compact: dict[int, int] = {}
    for node in ast.walk(statements):
        if isinstance(node, ast.Table):
            tables.add(node.body.span.start)
        elif isinstance(node, ast.Member) or (isinstance(node, ast.Binary) and node.operator == ".."):
            compact.setdefault(node.span.start, node.span.end)
        diagnostics += _doubtful_commas(node)
    if diagnostics:
        raise failure(diagnostics)
    return tables, compact


def _doubtful_commas(node: object) -> Iterator[Diagnostic]:
    """A space would settle silently whether `500, 1,500` is two numbers or three."""
    for field in _LISTS.get(type(node), ()):
        try:
            check_commas([item.span for item in getattr(node, field)])
        except Error as problem:
            yield from problem.diagnostics


def _lines(tokens: list[Token], tables: set[int], compact: dict[int, int]) -> Iterator[_Line]:
    """Each line of the source, spaced and indented."""
    # Each open bracket, with the indent of the line or statement that opened it.
    opened: list[tuple[Token, int]] = []
    line = _Line(0, 0)
    previous, glued, compact_end = "_END", False, 0
    for position, token in enumerate(tokens):
        kind, text, span = token
        in_braces = not opened or opened[-1][0].type == "LBRACE"
        inner = opened[-1][1] + 1 if opened else 0
        if text == "\n":
            yield line
            previous = "_END" if in_braces and previous != "COMMA" else previous
            line = _Line(line.number + 1, inner + (in_braces and previous == "COMMA"))
            if in_braces and previous == "_END" and opened and opened[-1][0].span.start in tables:
                line.table = opened[-1][0].span.start
            continue
        if kind == "COMMENT":
            line.comment = token
            continue
        compact_end = max(compact_end, compact.get(span.start, 0))
        tight = kind in _ARITHMETIC and (span.start < compact_end or _is_fraction(tokens[position - 1 : position + 2]))
        applied = kind in ("LPAR", "LSQB") and previous in ("NAME", "STRING")
        if line.pieces and not (glued or tight or applied or kind in _NO_SPACE_BEFORE):
            line.pieces.append(" ")
        elif not line.pieces and kind in _CLOSERS:
            line.indent = _INDENT * (inner - 1)
        line.pieces.append(text)
        if kind in _OPENERS:
            opened.append((token, inner if kind == "LBRACE" else len(line.indent) // len(_INDENT)))
        elif kind in _CLOSERS:
            opened.pop()
        elif in_braces and kind in ("COMMA", "COLON"):
            line.cuts.append(len(line.pieces))
        glued = tight or kind in _NO_SPACE_AFTER or (kind in _PREFIXES and previous not in _OPERANDS)
        previous = kind
    yield line


def _is_fraction(three: list[Token]) -> bool:
    """Whether these are `3/10`, which is the spelling of a number."""
    kinds = [token.type for token in three]
    return kinds == ["NUMBER", "SLASH", "NUMBER"] and three[2].span.start == three[0].span.end + 1


def _align_rows(lines: list[_Line]) -> None:
    tables: dict[int, list[tuple[_Line, list[str], str]]] = {}
    for line in lines:
        pieces, cuts = line.pieces, line.cuts
        # Only a row that has its line to itself stands in columns.
        if line.table is not None and cuts and pieces[cuts[-1] - 1] == ":" and ";" not in pieces[:-1]:
            *labels, value = ("".join(pieces[a:b]).lstrip() for a, b in zip([0, *cuts], [*cuts, None]))
            tables.setdefault(line.table, []).append((line, labels, value))
        elif pieces:
            line.code = line.indent + "".join(pieces)
    for rows in tables.values():
        columns = zip_longest(*(labels[:-1] for _, labels, _ in rows), fillvalue="")
        widths = [max(map(width, column)) for column in columns]
        heads = [" ".join([*map(_padded, labels[:-1], widths), labels[-1]]) for _, labels, _ in rows]
        widest = max(map(width, heads))
        for (line, _, value), head in zip(rows, heads):
            line.code = f"{line.indent}{_padded(head, widest)} {value}"


def _align_comments(lines: list[_Line]) -> None:
    """Two spaces come before a comment; but those that their author set in one column stay in one."""
    for trailing, group in groupby(lines, lambda line: bool(line.code and line.comment)):
        run = [(line, line.comment) for line in group if line.comment]
        aligned = trailing and len({_column(comment.span) for _, comment in run}) == 1
        widest = max(width(line.code) for line, _ in run) if aligned else 0
        for line, comment in run:
            line.code = (_padded(line.code, widest) + "  " if trailing else line.indent) + comment.text.rstrip()


def _without_spare_blanks(lines: list[_Line]) -> Iterator[_Line]:
    """At most one blank line in a row, and none at either end of a file or a block."""
    blank, wanted = None, False
    for line in lines:
        if not line.code:
            blank = line
            continue
        if blank and wanted and line.pieces[:1] != ["}"]:
            yield blank
        yield line
        blank, wanted = None, line.pieces[-1:] != ["{"]


def _column(span: Span) -> int:
    return width(span.source.text[span.start - span.column + 1 : span.start].expandtabs())


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
