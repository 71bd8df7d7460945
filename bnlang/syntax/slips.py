"""Syntax errors in the user's terms, with the right spelling for the common slips."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import name as character_name
from unicodedata import normalize

from bnlang.diagnostics import Diagnostic, Fix, Span, closest, error
from bnlang.syntax.tokens import Token, number_of

_STATEMENTS = ("variable", "let", "query", "explain", "assert", "given", "for", "import")
_OTHER_WORDS = {"var": "variable", "node": "variable", "print": "query", "include": "import", "const": "let"}

# Signs of other notations, and ours for the same thing.
_SIGNS = {
    "&": "write `and`, `∧` or a comma",
    "∩": "write `and`, `∧` or a comma",
    "∪": "write `or` or `∨`",
    "^": "write `and` or `∧` for both events, `not` or `¬` for a complement, and `**` for a power",
    "'": "write `¬A` for the complement of `A`, and put a name in double quotes",
    "′": "write `¬A` for the complement of `A`",
    "%": "write `mod` for a remainder, and `#` for a comment",
    "?": "put a probability in its place; a name with a `?` stands in double quotes",
    "×": "write `*`",
    "·": "write `*`",
    "÷": "write `/`",
    "−": "write `-`",
    "–": "write `-`",
    "∣": "write `|`",
    "∈": "write `in`",
    "∼": "write `~`",
    "←": "write the cause first, as in `Cause -> Effect`",
    "…": "write a range with two dots, as in `1..6`",
    ".": "write a number as `1` or `1.0`, and put a name with a dot in double quotes",
    '"': 'close the name with a second `"` on the same line',
    **dict.fromkeys("“”„‘’", 'use straight double quotes: `"…"`'),
}
_COMMANDS = {"neg": "¬", "lnot": "¬", "bar": "¬", "overline": "¬", "mid": "|", "to": "->", "rightarrow": "->"}
_COMMANDS |= dict.fromkeys(["land", "wedge", "cap"], "and") | dict.fromkeys(["lor", "vee", "cup"], "or")

_GOES_ON = "a line goes on only inside `( )` or `[ ]`, or after a comma"
# What a line looks like, with `‸` before the token that was refused; and the hint, which may use the groups.
_SLIPS = [
    (r"\b([1-9]\d*)‸,(\d{3})\b", r"write `\1\2` or `\1_\2`: a comma separates two numbers"),
    (r"(?<![\d.])(\d+)‸,(\d+)", r"write `\1.\2` with a decimal point"),
    (r"‸\+([\d.]+)", r"write `\1` without the sign"),
    (r"‸\+(\w+)", r"write `\1` for true and `¬\1` for false"),
    (r"^\s*‸((and|or|then|else)\b|[∧∨])", _GOES_ON),
    (r"‸,$", "remove the comma"),
    (r"‸;", "put commas between conditions"),
    (r"([\w\]]+) *(!?=) *‸(not +|[¬!~])([\w\[\]]+)", r"write `\1 \2 (\3\4)`"),
    (r"\|‸\||^[^(]*‸\|", "write `or` or `∨`"),
    (r"‸(elif|elseif|elsif)\b", "write `else if`"),
    (r"^(for|given)\b.*‸(:|do\b|$)", "put the body in braces, with the `{` on this line"),
    (r"^\s*‸/[/*]|/‸[/*]", "a comment starts with `#`"),
    (r"^([^\s(]+)\s*‸<-\s*(.+)", r"write the cause first: `\2 -> \1`"),
    (r"‸(=>|-->|- >)|=‸>|-‸->", "write an edge with `->`"),
    (r"=‸<", "write `<=`"),
    (r"<‸>", "write `!=`"),
    (r"([\w.]+) *([<>]=?|[≤≥]) *([\w.]+) *‸([<>]=?|[≤≥]) *([\w.]+)", r"write `\1 \2 \3 and \3 \4 \5`"),
    (r"(\w+) +‸not +in\b", r"write `not \1 in …`"),
    (r"\]‸\[", "a family has one index"),
    (r"^variable +([^:=]+?) *‸(=|in\b|\{|\()", r"write the states after a colon, as in `variable \1: low, high`"),
    (r"^variable [^:]*: *‸\{", "write the states without braces"),
    (r"^variable .*?(\w+) +‸(\w+)", r'write `\1, \2` for two names, or `"\1 \2"` for one'),
    (r"^variable .*?([^\s,:]*)‸([^\s,:]+)", r'put a name like this in double quotes: `"\1\2"`'),
    (r"^((?:P|Pr|p)\(.*\))\s*‸$", r"write `query \1` to ask, or `\1 = …` to state; a table's `{` stands on this line"),
    (r"^((?:P|Pr|p)\(.*\))\s*‸(:|~|:=|≈)", r"write `\1 = …`"),
    (r"^((?:P|Pr|p)\(.*\))\s*=\s*‸\{", r"a table has no `=`: write `\1 { … }`; a list of numbers stands in `[ ]`"),
    (r"^(\w+)\s*‸:", r"write `variable \1: …` to declare it"),
    (r"^([\w\[\]+-]+)\s*‸==?", r"write `\1 := …` for a variable's value, or `let \1 = …` to name a number"),
    (r"(: *|= *)([\d.%]+)‸((?:, *[\d.%]+)+)", r"put the numbers in brackets: `[\2\3]`"),
    (r"[\d.%] +‸[\d.]", "put commas between the numbers"),
    (r"\bthen\b(?!.*\belse\b).*‸", "an `if` needs an `else`; put `( )` around one that goes on over several lines"),
    (r"(\b(and|or|then|else)|[-+*/~=∧∨]|->)\s*‸$", _GOES_ON),
    (r"\S\s*‸if\b", "put `( )` around this `if`"),
    (r"\|.*‸\|", "there is one bar in `P(…)`: put commas between the conditions"),
]


def unexpected(line: Sequence[Token], accepted: set[str], in_table: bool) -> Diagnostic:
    """The error for the last token of `line`, where one of the `accepted` types was due."""
    token = line[-1]
    if token.type == "STRAY":
        return _stray(token.span)
    ends = token.type in ("_END", "$END") and token.text != ";"
    found = "the end of the line" if ends else f"`{token.text[0] if token.type == 'PLAIN_ROWS' else token.text[:40]}`"
    span = token.span._replace(end=token.span.start + 1) if token.type == "PLAIN_ROWS" else token.span
    first = line[0]
    if len(line) == 2 and first.type == "NAME" and token.type in ("NAME", "STRING") and not in_table:
        keyword = _OTHER_WORDS.get(first.text.lower()) or closest(first.text, _STATEMENTS)
        hint = f"did you mean `{keyword}`?" if keyword else "a comment starts with `#`"
        fixes = (Fix(f"Change to `{keyword}`", first.span, keyword),) if keyword else ()
        return Diagnostic("syntax", f"expected a statement, found `{first.text}`", first.span, (hint,), fixes=fixes)
    text = span.source.text
    marked = f"{text[max(first.span.start, span.start - 200) : span.start]}‸{text[span.start : span.start + 200]}"
    marked = re.sub(r"\s*(?:#[^‸\n]*)?(‸?)$", r"\1", marked[: (marked + "\n").index("\n", marked.rindex("‸"))], count=1)
    hints = [match.expand(hint) for pattern, hint in _SLIPS if (match := re.search(pattern, marked))][:1]
    if token.text.isalpha() and token.type not in ("NAME", "IF") and "NAME" in accepted and not hints:
        hints = [f'`{token.text}` is a reserved word; as a name, write `"{token.text}"`']
    return Diagnostic(
        "syntax", f"expected {_expected(line[:-1], accepted, in_table)}, found {found}", span, tuple(hints)
    )


def _expected(before: Sequence[Token], accepted: set[str], in_table: bool) -> str:
    if not before:
        return "a statement" if "VARIABLE" in accepted else "a row" if "BROKEN" in accepted else "a value"
    if "NUMBER" in accepted:
        return "a value"
    if "NAME" in accepted:
        return "a name"
    if accepted == {"STRING"}:
        return "a file name in double quotes"
    # LALR states also accept what only other contexts allow, so the line itself says what is still open.
    closers = {"LPAR": "RPAR", "LSQB": "RSQB", "IF": "THEN", "THEN": "ELSE"}
    waiting: list[str] = []
    for token in before:
        if waiting and token.type == waiting[-1]:
            waiting.pop()
        if token.type in closers:
            waiting.append(closers[token.type])
    if waiting:
        return {"RPAR": "`,` or `)`", "RSQB": "`,` or `]`", "THEN": "`then`", "ELSE": "`else`"}[waiting[-1]]
    types = {token.type for token in before}
    if before[0].type in ("GIVEN", "FOR"):
        return "`in`" if before[0].type == "FOR" and "IN" not in types else "`{`"
    if before[0].type == "VARIABLE":
        return "`,` or the end of the line" if "COLON" in types else "`,`, `:` or the end of the line"
    if before[0].type == "LET" and len(before) == 2:
        return "`=`"
    if before[0].type in ("QUERY", "EXPLAIN", "ASSERT", "IMPORT", "LET") or types & {"COLON", "DEFINE", "_ARROW"}:
        return "the end of the line"
    if in_table:
        return "`:` after the row's states"
    if before[-1].type == "RPAR" and "PLAIN_ROWS" in accepted:
        return "`=` or `{`"
    if "$END" in accepted and "_END" not in accepted:  # a list of expressions from the command line
        return "`,` or the end"
    return "the end of the line" if types & {"EQUALS", "TILDE"} else "`->`, `~` or `:=`"


def _stray(span: Span) -> Diagnostic:
    character = span.text
    command = re.match(r"\\([a-z]*)", span.source.text[span.start : span.start + 20])
    hint = _SIGNS.get(character, "put a name with such a character in double quotes")
    if character == "^" and re.search(r"\be *$", span.source.text[max(span.start - 9, 0) : span.start]):
        hint = "write `exp(…)` for a power of e"
    if command:
        hint = f"write `{_COMMANDS[command[1]]}`" if command[1] in _COMMANDS else "LaTeX commands are not understood"
        span = span._replace(end=span.start + command.end())
    shown = f"`{span.text}`" if character.isprintable() else f"U+{ord(character):04X} {character_name(character, '')}"
    return Diagnostic("syntax", f"unexpected {shown.strip()}", span, (hint,))


def unclosed(bracket: Token) -> Diagnostic:
    closer = {"(": ")", "[": "]", "{": "}"}[bracket.text]
    return Diagnostic("syntax", f"this `{bracket.text}` is never closed: expected `{closer}`", bracket.span)


def trailing_comma(comma: Token) -> Diagnostic:
    hint = "a line that ends in a comma goes on in the next: remove the comma"
    return Diagnostic("syntax", "expected more after this comma", comma.span, (hint,))


def check_token(token: Token) -> None:
    """Refuse a name or a number that fits its terminal but not the language."""
    kind, text, span = token
    if kind == "NAME" and not normalize("NFC", text).isidentifier():
        offset = next(i for i in range(len(text)) if not (text[0] + text[i]).isidentifier())
        stray = _stray(Span(span.source, span.start + offset, span.start + offset + 1))
        raise error(stray.code, stray.message, stray.span, *stray.hints)
    if kind == "STRING" and (escape := re.search(r"\\(.)", re.sub(r'\\["\\]', "", text))):
        hint = 'the escapes are `\\"` and `\\\\`; a path can be written with `/`'
        raise error("syntax", f"unknown escape `{escape[0]}`", span, hint)
    if kind == "NUMBER":
        if text[0] == "0" and text[1:2] in tuple("0123456789_"):
            raise error("bad-number", f"`{text}` has a leading zero", span, _without_leading_zero(span))
        number_of(text)


def _without_leading_zero(span: Span) -> str:
    text = span.source.text
    before = re.search(r"[0-9]+(,[0-9]+)*,$", text[max(0, span.start - 40) : span.start])
    if not before:
        return f'write `{re.sub(r"^[0_]+(?=[0-9])", "", span.text)}`, or `"{span.text}"` for a name'
    after = re.match(r"(,[0-9]{3})*", text[span.end : span.end + 40])
    whole = before[0] + span.text + (after[0] if after else "")
    if whole.startswith("0,") or len(span.text) != 3:
        return f"write `{whole.replace(',', '.')}` with a decimal point"
    return f"write `{whole.replace(',', '')}` or `{whole.replace(',', '_')}`: a comma separates two numbers"


def check_commas(items: Sequence[Span]) -> None:
    """Refuse a list such as `500, 1,500`, where a comma may be meant as a part of a number."""
    tight = [(left, right) for left, right in pairwise(items) if right.start == left.end + 1]
    gaps = (left.source.text[left.end : right.start] for left, right in pairwise(items))
    if not tight or all(gap == "," or "\n" in gap for gap in gaps):
        return
    for left, right in tight:
        whole, part = re.search(r"(?<![\w.])[0-9]+$", left.text[-40:]), re.match(r"[0-9]+", right.text)
        if whole and part and not right.text.startswith(".", part.end()):
            a, b = whole[0], part[0]
            one = f"{a}{b}" if len(b) == 3 and a != "0" else f"{a}.{b}"
            span = Span(left.source, left.end - len(a), right.start + len(b))
            hint = f"write `{one}` for one number, or `{a}, {b}` for two"
            raise error("bad-number", f"`{span.text}` could be one number or two", span, hint)
