"""Cuts text into the grammar's terminals.

Lark's own lexer stops at a stray character and drops comments, which errors and the formatter need.
"""

from __future__ import annotations

import re
from functools import cache

from bnlang.diagnostics import Span
from bnlang.syntax.grammar import lark
from bnlang.syntax.tokens import Token


@cache
def _terminals(plain_rows: bool) -> tuple[re.Pattern[str], dict[str, str]]:
    """One pattern for all terminals, and the type of each fixed spelling."""
    terminals = sorted(lark().terminals, key=lambda terminal: -terminal.priority)
    fixed = {t.pattern.value: t.name for t in terminals if t.pattern.type == "str"}
    patterns = {t.name: t.pattern.to_regexp() for t in terminals if t.pattern.type == "re"}
    space = patterns.pop("SPACE")
    if not plain_rows:
        del patterns["PLAIN_ROWS"]
    signs = sorted((text for text in fixed if not text.isalpha()), key=len, reverse=True)
    patterns |= {"SIGN": "|".join(map(re.escape, signs)), "STRAY": r"\S"}
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())
    return re.compile(f"(?>(?:{space})?)(?:{choices}|$)"), fixed


def scan(span: Span, *, plain_rows: bool = False) -> list[Token]:
    """Every token, with comments (`COMMENT`) and characters that the language lacks (`STRAY`)."""
    pattern, fixed = _terminals(plain_rows)
    source = span.source
    new = tuple.__new__  # skips the named tuples' slow constructors
    return [
        new(Token, (fixed.get(text := match[kind], kind), text, new(Span, (source, match.start(kind), match.end()))))
        for match in pattern.finditer(source.text, span.start, span.end)
        if (kind := match.lastgroup)
    ]
