"""Feeds tokens to Lark's parser: joins continued lines, and goes on after an error."""

from __future__ import annotations

from itertools import takewhile
from typing import Any, NamedTuple

from bnlang import limits
from bnlang.diagnostics import Diagnostic, Error, Source, Span, error, failure
from bnlang.syntax import ast, slips
from bnlang.syntax.grammar import lark
from bnlang.syntax.scanner import scan
from bnlang.syntax.tokens import Token, name_of

_MOST_ERRORS = 50
_SAMPLE = 2**15
_OPENERS = {"LPAR", "LSQB"}
_CLOSERS = {"RPAR", "RSQB"}
_KEYWORDS = {"VARIABLE", "LET", "QUERY", "EXPLAIN", "ASSERT", "GIVEN", "FOR", "IMPORT"}
_NOT_IN_A_ROW = {"$END", "LBRACE", "RBRACE", "PLAIN_ROWS", *_KEYWORDS}
_NEVER_FIRST = {"LBRACE", "PLAIN_ROWS", "THEN", "AND", "OR", "AND_SIGN", "OR_SIGN"}
_NEVER_LAST = {"THEN", "ELSE", "AND", "OR", "AND_SIGN", "OR_SIGN"}
_STATEMENT_SIGNS = {"EQUALS", "TILDE", "DEFINE", "_ARROW", "COLON", "LBRACE", "RBRACE", "PLAIN_ROWS", *_KEYWORDS}
_AFTER_A_STRAY_COMMA = {"$END", "RBRACE", "LPAR", "COLON", "TILDE", "DEFINE", "_ARROW", *_KEYWORDS}


class Parsed(NamedTuple):
    statements: tuple[ast.Statement, ...]
    diagnostics: list[Diagnostic]


class _BrokenToken(NamedTuple):
    node: ast.Broken
    type: str = "BROKEN"


def parse(source: Source, *, plain_rows: bool = True) -> Parsed:
    """The statements of a file and its syntax errors. Without `plain_rows`, every table is taken apart."""
    # A large file that is no model at all is known by its beginning.
    for end in [_SAMPLE] * (len(source.text) > 32 * _SAMPLE) + [len(source.text)]:
        run = _Run(Span(source, 0, end), "start", plain_rows)
        statements = run.result()
        if len(run.diagnostics) >= _MOST_ERRORS:
            break
    return Parsed(statements, run.diagnostics)


def parse_expressions(source: Source) -> tuple[ast.Expression, ...]:
    """Expressions with commas between them, as given on a command line."""
    text = source.text.rstrip()
    expressions: tuple[ast.Expression, ...] = _fragment(Span(source, len(text) - len(text.lstrip()), len(text)))
    return expressions


def parse_rows(body: ast.Rows | ast.PlainRows) -> ast.Rows:
    return body if isinstance(body, ast.Rows) else _fragment(body.span, "rows")


def _fragment(span: Span, start: str = "expressions") -> Any:
    run = _Run(span, start, plain_rows=False)
    result = run.result()
    if run.diagnostics:
        raise failure(run.diagnostics)
    return result


class _Brace(NamedTuple):
    token: Token
    statement_start: int
    opens_table: bool


class _Refused(Exception):
    """The token at hand cannot stand where it does."""


class _Run:
    def __init__(self, span: Span, start: str, plain_rows: bool) -> None:
        self.tokens = [token for token in scan(span, plain_rows=plain_rows) if token.type != "COMMENT"]
        last = next((token.span.end for token in reversed(self.tokens) if token.text != "\n"), span.end)
        self.tokens.append(Token("$END", "", Span(span.source, last, last)))
        self.in_file = start == "start"
        self.state: Any = lark().parse_interactive(start=start).parser_state
        self.diagnostics: list[Diagnostic] = []
        self.brackets: list[Token] = []
        self.braces: list[_Brace] = []
        # The token at hand, and the first token of its statement or row.
        self.position = self.line_start = 0

    def result(self) -> Any:
        from lark import UnexpectedToken

        while len(self.diagnostics) < _MOST_ERRORS:
            try:
                return self._feed()
            except (UnexpectedToken, _Refused):
                if self._brace_left_open():
                    self._close_brace()
                    continue
                self.diagnostics.append(self._describe())
            except Error as problem:
                self.diagnostics += problem.at(self.tokens[self.position].span).diagnostics
            if len(self.state.state_stack) > limits.NESTING or not (self.in_file or self.braces):
                break
            self._skip_line()
        return (ast.Broken(self.tokens[0].span.to(self.tokens[-1].span), (), "$END"),)

    def _feed(self) -> Any:
        tokens, brackets, feed, stack = self.tokens, self.brackets, self.state.feed_token, self.state.state_stack
        after_comma = False
        for position in range(self.position, len(tokens) - 1):
            self.position = position
            kind, text, _ = token = tokens[position]
            if kind == "_END":
                if text == ";" or not (brackets or after_comma):
                    feed(token)
                    self.line_start = position + 1
                continue
            after_comma = kind == "COMMA"
            if kind == "RBRACE" and not self.braces:
                raise _Refused
            feed(token)
            if kind == "NUMBER" or kind == "STRING" or (kind == "NAME" and not text.isascii()):
                slips.check_token(token)
            elif kind in _OPENERS:
                brackets.append(token)
            elif kind in _CLOSERS:
                brackets.pop()
            elif kind == "LBRACE":
                self.braces.append(_Brace(token, self.line_start, tokens[self.line_start].type not in _KEYWORDS))
                self.line_start = position + 1
            elif kind == "RBRACE":
                self.line_start = self.braces.pop().statement_start
            if len(stack) > limits.NESTING:
                raise error("limit", f"this is nested past the limit of {limits.NESTING} open brackets and operators")
        self.position = len(tokens) - 1
        if self.braces or brackets or after_comma:
            raise _Refused
        return feed(tokens[-1], True)

    def _brace_left_open(self) -> bool:
        """Whether the line at hand is past the place where a brace should have closed."""
        if not self.braces:
            return False
        first = self.tokens[self.line_start]
        if first.type == "$END" or not self.braces[-1].opens_table:
            return first.type == "$END"
        later = (self.tokens[p].type for p in range(self.line_start, len(self.tokens)))
        closes = next(kind for kind in later if kind in _NOT_IN_A_ROW) == "RBRACE"
        return not closes and all(token.type != "COLON" for token in self.tokens[self.line_start : self.position])

    def _close_brace(self) -> None:
        brace = self.braces.pop().token
        self.diagnostics.append(slips.unclosed(brace))
        self._put_broken(ast.Broken(brace.span, (), brace.type))
        self.state.feed_token(Token("RBRACE", "}", self.tokens[self.line_start - 1].span))
        if self.in_file:
            self.state.feed_token(Token("_END", ";", brace.span))
        self.position = self.line_start

    def _describe(self) -> Diagnostic:
        """The error for the token at hand, or for the bracket or comma that wrongly drew it into this statement."""
        tokens = self.tokens
        breaks = [p for p in range(self.line_start, self.position + 1) if tokens[p].text in ("\n", "")]
        if self.brackets and not self._brackets_close():
            opening = self.brackets[0]
            if after := [p for p in breaks if p == len(tokens) - 1 or tokens[p].span.start > opening.span.start]:
                self.position = after[0]
                self.brackets.clear()
                return slips.unclosed(opening)
        commas = [p for p in breaks if p > self.line_start and tokens[p - 1].type == "COMMA"]
        if commas and not self.brackets and tokens[self.position].type in _AFTER_A_STRAY_COMMA:
            self.position = commas[-1]
            return slips.trailing_comma(tokens[self.position - 1])
        accepted = set(self.state.parse_conf.states[self.state.position])
        in_table = bool(self.braces) and self.braces[-1].opens_table
        return slips.unexpected(tokens[self.line_start : self.position + 1], accepted, in_table)

    def _brackets_close(self) -> int:
        """Where the open brackets are all closed, or 0 if another statement begins first."""
        depth = len(self.brackets)
        for position in range(self.position, len(self.tokens)):
            kind = self.tokens[position].type
            depth += (kind in _OPENERS) - (kind in _CLOSERS)
            if depth == 0:
                return position
            if kind in _NOT_IN_A_ROW:
                break
        return 0

    def _rows_end(self) -> int:
        """Where a table ends whose `{` was forgotten, or 0."""
        tokens, position = self.tokens, self.position
        if self.braces or tokens[position].text != "\n" or tokens[position - 1].type != "RPAR":
            return 0
        end = next(p for p in range(position, len(tokens)) if tokens[p].type in (*_NOT_IN_A_ROW, "EQUALS"))
        return end + 1 if tokens[end].type == "RBRACE" else 0

    def _skip_line(self) -> None:
        """Go on after the statement or row at hand, with any block that it opens."""
        tokens = self.tokens
        end = (self._brackets_close() if self.brackets else self._rows_end()) or self.position
        depth = 0
        while (kind := tokens[end].type) != "$END":
            depth += (kind == "LBRACE") - (kind == "RBRACE")
            if depth < 0 and self.braces:
                break
            if kind == "_END" and depth <= 0 and not self._goes_on(end):
                break
            end += 1
        line = tokens[self.line_start : end] or [tokens[end]]
        names = tuple(name_of(token) for token in line if token.type in ("NAME", "STRING", "NUMBER"))
        self._put_broken(ast.Broken(line[0].span.to(line[-1].span), names, line[0].type))
        self.position = self.line_start = end
        if kind == "$END" and self.braces:
            self.state.feed_token(Token("_END", ";", tokens[end].span))

    def _goes_on(self, line_break: int) -> bool:
        before, _, first, *second = (token.type for token in self.tokens[line_break - 1 : line_break + 3])
        if first in _NEVER_FIRST or (first == "ELSE" and second != ["COLON"]):
            return True
        if before in _NEVER_LAST:
            later = (self.tokens[p].type for p in range(line_break + 1, len(self.tokens)))
            return _STATEMENT_SIGNS.isdisjoint(takewhile(lambda kind: kind != "_END", later))
        # A comma that was itself refused ends its line, unless a list of numbers goes on.
        return before == "COMMA" and line_break > self.position + (first != "NUMBER" or second == ["COLON"])

    def _put_broken(self, node: ast.Broken) -> None:
        """Put a `BROKEN` token in the place of what the parser has of this line, as yacc does."""
        state = self.state
        last = state.value_stack[-1] if state.value_stack else None
        if isinstance(last, Token) and last.type == "RBRACE":  # or the parser would go back into the closed block
            state.feed_token(Token("_END", ";", last.span))
        while "BROKEN" not in state.parse_conf.states[state.position]:
            state.value_stack.pop()
            state.state_stack.pop()
        state.feed_token(_BrokenToken(node))
        self.brackets.clear()
