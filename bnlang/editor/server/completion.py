"""What may be typed at a place. The line there is unfinished, so this reads tokens, not the tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind

from bnlang.checker import Program
from bnlang.checker.scope import Scope
from bnlang.diagnostics import Span
from bnlang.editor.words import CONTROL, FUNCTIONS, OPERATORS, STATEMENTS
from bnlang.network import Variable
from bnlang.network.spelling import quoted, spell_state, spell_variable
from bnlang.syntax import Token, scan
from bnlang.syntax.tokens import name_of

_MOST_STATES = 1000


class Proposal(NamedTuple):
    text: str
    kind: Kind
    detail: str = ""


class _Level(NamedTuple):
    """An open bracket, and what has been read at its own depth. An inner pair stands as its opening token."""

    opening: str
    tokens: list[Token]


def complete(program: Program, offset: int) -> tuple[Span, list[Proposal]]:
    """The text that a proposal replaces, and the proposals."""
    source = program.source
    line = source.line(source.position(offset)[0])
    tokens = scan(line)
    typed = next((t for t in tokens if t.span.start < offset <= t.span.end and _is_word(t)), None)
    typed = next((t for t in tokens if t.span.start < offset and t.text == '"'), typed)
    replaced = Span(source, typed.span.start, max(offset, typed.span.end)) if typed else Span(source, offset, offset)
    if any(token.type in ("COMMENT", "NUMBER") and token.span.start < offset <= token.span.end for token in tokens):
        return replaced, []
    before = scan(Span(source, 0, replaced.start), plain_rows=True)
    return replaced, list(_proposals(program.scope, _open_levels(before)))


def _is_word(token: Token) -> bool:
    return token.type in ("NAME", "STRING") or token.text.isalpha()


def _open_levels(tokens: Sequence[Token]) -> list[_Level]:
    levels, previous = [_Level("{", [])], ""
    for token in (token for token in tokens if token.type != "COMMENT"):
        text = token.text
        if text in STATEMENTS or text in ("{", "}") or (token.type == "_END" and previous not in (",", "(", "[")):
            while levels[-1].opening != "{":  # left open by mistake
                levels.pop()
        if token.type == "_END":
            if previous not in (",", "(", "["):
                levels[-1].tokens.clear()
            continue
        if text in (")", "]", "}"):
            if len(levels) > 1 and (text == "}" or levels[-1].opening != "{"):
                levels.pop()
        else:
            levels[-1].tokens.append(token)
            if text in ("(", "[", "{"):
                levels.append(_Level(text, []))
        previous = text
    return levels


def _proposals(scope: Scope, levels: list[_Level]) -> Iterator[Proposal]:
    depth = max(number for number, level in enumerate(levels) if level.opening == "{")
    statement, here = levels[depth].tokens, levels[-1].tokens
    outer = levels[-2].tokens if len(levels) > depth + 1 else []
    block = levels[depth - 1].tokens if depth else []
    in_table = bool(block) and block[0].type == "NAME"
    target, *parents = _header(scope, block if in_table else statement)
    if statement and statement[0].type in ("VARIABLE", "IMPORT"):
        return
    if in_table and all(token.type != "COLON" for token in statement):
        column = sum(token.type == "COMMA" for token in statement)
        yield from _states(parents[column] if column < len(parents) else None)
        yield from (Proposal(word, Kind.Keyword) for word in ["_", *["else"] * (not statement)])
        return
    if not statement:
        yield from (Proposal(word, Kind.Keyword) for word in STATEMENTS)
        yield Proposal("P", Kind.Function)
        yield from _variables(scope)
        return
    last = here[-1].text if here else ""
    is_item = last in ("", ",") and bool(outer)
    if last in ("=", "==", "!=", "≠") and (compared := _subject(scope, here[:-1])):
        yield from _states(compared)
        return
    if is_item and levels[-1].opening == "[" and len(outer) > 1:
        if outer[-2].text in ("in", "=", "==") and (compared := _subject(scope, outer[:-2])):
            yield from _states(compared)
            return
        if outer[-2].type in ("NAME", "STRING") and (family := scope.families.get(name_of(outer[-2]))):
            labels = (scope.declared[member].name[len(name_of(outer[-2])) + 1 : -1] for member in family)
            yield from (Proposal(quoted(label), Kind.EnumMember) for label in labels if label in scope.labels)
            yield from _values(scope, levels)
            return
    lists_states = is_item and (
        levels[-1].opening == "[" or (outer[-2:-1] and outer[-2].text in ("uniform", "weights"))
    )
    assigns = any(token.type == "DEFINE" for token in statement) and last in (":=", "then", "else")
    if lists_states or assigns:
        yield from _states(target)
    yield from _variables(scope)
    yield from _values(scope, levels)
    yield from (Proposal(word, Kind.Function) for word in FUNCTIONS if word not in ("Pr", "p"))
    yield from (Proposal(word, Kind.Keyword) for word in CONTROL + OPERATORS)


def _header(scope: Scope, statement: Sequence[Token]) -> list[Variable | None]:
    """The variable that a statement gives probabilities, and then those after its bar."""
    if len(statement) < 2 or statement[1].text != "(":
        return [_variable(scope, statement[0]) if statement else None]
    whole = statement[1].span.to(statement[min(2, len(statement) - 1)].span)
    inside = [token for token in scan(whole) if token.type not in ("_END", "COMMENT")]
    named: list[Variable | None] = []
    for position, token in enumerate(inside[1:], 1):
        if inside[position - 1].text in ("(", ",", "|"):
            named += [_variable(scope, token)] * _run_length([t.text for t in inside[position + 1 : position + 6]])
    return named or [None]


def _run_length(after: list[str]) -> int:
    match after:
        case ["[", low, "..", high, "]"] if low.isdecimal() and high.isdecimal() and len(low + high) < 20:
            return min(int(high) - int(low) + 1, _MOST_STATES)
    return 1


def _subject(scope: Scope, tokens: Sequence[Token]) -> Variable | None:
    """The variable or the member that these tokens end with."""
    tokens = tokens[:-1] if tokens and tokens[-1].text == "[" else tokens
    return _variable(scope, tokens[-1]) if tokens and (tokens[0].type, len(tokens)) != ("LET", 2) else None


def _variable(scope: Scope, token: Token) -> Variable | None:
    word = name_of(token)
    for name in (word, *scope.initials.get(word.lower(), ())[:1]):
        if name in scope.variables:
            return scope.declared[scope.variables[name]]
        if name in scope.families:
            return scope.declared[scope.families[name][0]]
    return None


def _states(variable: Variable | None) -> Iterator[Proposal]:
    if variable:
        for state in range(min(len(variable.domain), _MOST_STATES)):
            yield Proposal(spell_state(variable, state), Kind.EnumMember, f"a state of {variable.name}")


def _variables(scope: Scope) -> Iterator[Proposal]:
    for name in (name for names in scope.initials.values() for name in names):
        states = scope.declared[scope.families[name][0] if name in scope.families else scope.variables[name]].states
        yield Proposal(spell_variable(name), Kind.Variable, ", ".join(states[:8]) + ", …" * (len(states) > 8))


def _values(scope: Scope, levels: Sequence[_Level]) -> Iterator[Proposal]:
    """The `let`s, and the names of the loops around."""
    yield from (Proposal(quoted(name), Kind.Constant) for name in scope.lets)
    for _, tokens in levels[:-1]:
        kinds = [token.type for token in tokens]
        if kinds[:1] == ["FOR"] and "IN" in kinds:
            yield from (Proposal(token.text, Kind.Constant) for token in tokens[1 : kinds.index("IN") : 2])
