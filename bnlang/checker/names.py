"""What a name or a member stands for: variables, shorthands and states."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING
from unicodedata import normalize

from bnlang.checker.report import Consequence
from bnlang.checker.scope import Reading, Scope
from bnlang.diagnostics import Error, Fix, Span, closest, error, listing
from bnlang.network import TRUTH_WORDS, Variable
from bnlang.network.spelling import quoted, spell_observation, spell_state, spell_variable
from bnlang.syntax import ast
from bnlang.terms.notation import spell_value
from bnlang.terms.term import Const, Kind

if TYPE_CHECKING:
    from bnlang.checker.expressions import Resolver


def reading(resolver: Resolver, node: ast.Name) -> Reading:
    """What a name that is no `let` and no loop name stands for."""
    scope, word = resolver.scope, node.text
    if (position := scope.variables.get(word)) is not None:
        found = Reading(position)
    elif len(readings := scope.readings(word)) == 1 and word not in scope.families and word not in scope.doubtful:
        found = readings[0]
    else:
        raise _unknown(scope, node, readings)
    if scope.mentions is not None and (written := node.span.text) in resolver.bindings:
        scope.mention(node.span, "loop", written, *found)
    elif scope.mentions is not None:
        variable = scope.declared[found.variable]
        kind, name = ("state", word) if found.shorthand == "state" else ("variable", variable.name)
        scope.mention(node.span, kind, name, *found)
    return found


def truth(resolver: Resolver, node: ast.Name) -> Const | None:
    """A truth word where a value is meant, as in `let wet = true`. One that is also a shorthand is refused."""
    scope, word = resolver.scope, node.text
    if word.lower() not in TRUTH_WORDS or word in scope.variables or word in scope.families:
        return None
    meant = str(value := TRUTH_WORDS[word.lower()]).lower()
    for position, state, shorthand in scope.readings(word):
        variable = scope.declared[position]
        if not (
            resolver.states_values and word.lower() == meant and shorthand == "state" and variable.domain.is_yes_no
        ):
            other = spell_variable(variable.name) if state is None else spell_observation(variable, state)
            constant = meant if word.lower() != meant else "1 = 1" if value else "1 = 0"
            hint = f"write `{constant}` for the constant, or `{other}`"
            raise error("ambiguous-name", f"`{word}` could be the constant `{meant}`, or `{other}`", node.span, hint)
    return Const(Kind.EVENT, node.span, value)


def members(resolver: Resolver, node: ast.Member) -> list[Reading]:
    """The one member, or the run of members, that an index picks."""
    scope, family = resolver.scope, resolver.substituted(node.family)
    if len(node.indices) > 1:
        hint = f"write `{family.text}[{node.indices[0].span.text}], {family.text}[{node.indices[1].span.text}]`"
        raise error("bad-index", "an index holds one value or one range", node.span, hint)
    name, shorthand = family.text, None
    if name not in scope.families and len(heads := dict(scope.heads(name, scope.families))) == 1:
        [(name, shorthand)] = heads.items()
    found = []
    for label in labels(resolver, node.indices[0]):
        position = scope.variables.get(f"{name}[{label}]")
        member = None if position is None else Reading(position)
        if member and shorthand:
            member = scope.shortened(family.text, member.variable, shorthand)
        if not member:
            raise _unknown_member(scope, node, family.text if position is not None else name, label)
        found.append(member)
    if scope.mentions is not None:
        scope.mention(node.family.span, "family", name, *found[0])
        if isinstance(index := node.indices[0], ast.Name) and index.text in scope.labels:
            scope.mention(index.span, "label", index.text, found[0].variable)
    return found


def labels(resolver: Resolver, index: ast.Expression) -> range | list[str] | list[int]:
    if isinstance(index, ast.Name) and not resolver.is_value(name := resolver.substituted(index)):
        return [name.text]
    if is_range(index):
        integers: range = resolver.constant(index, Kind.RANGE)
        return integers
    number = resolver.constant(index, Kind.NUMBER)
    if number.denominator != 1:
        raise error("bad-index", f"an index is a whole number or a name, and {spell_value(number)} is not", index.span)
    return [int(number)]


def is_range(node: ast.Expression) -> bool:
    node = ast.ungrouped(node)
    return type(node) is ast.Binary and node.operator == ".."


def is_run(node: ast.Expression) -> bool:
    node = ast.ungrouped(node)
    return type(node) is ast.Member and is_range(node.indices[0])


def bare_variables(resolver: Resolver, node: ast.Expression) -> list[int] | None:
    """The variables, if `node` is nothing but a variable or a run of them."""
    if isinstance(node, ast.Member):
        found = members(resolver, node)
    elif isinstance(node, ast.Name) and not resolver.is_value(name := resolver.substituted(node)):
        found = [reading(resolver, name)]
    else:
        return None
    return [member.variable for member in found] if found[0].state is None else None


def variables(resolver: Resolver, nodes: Iterable[ast.Expression], where: str, *hints: str) -> list[int]:
    """The variables in a list that may hold nothing else."""
    positions = []
    for node in nodes:
        if (found := bare_variables(resolver, node)) is None:
            if isinstance(node, ast.Reference) and len(meant := resolver.term(node).variables) == 1:
                name = spell_variable(next(iter(meant.values())).name)
                hints = (f"write the variable itself: `{name}`", *hints)
            raise error("expected-variable", f"{where}, and `{node.span.text}` is not one", node.span, *hints)
        positions += found
    return positions


def distinct_variables(resolver: Resolver, positions: list[int], span: Span) -> list[int]:
    if len(set(positions)) < len(positions):
        twice = next(v for v, w in zip(sorted(positions), sorted(positions)[1:]) if v == w)
        raise error("repeated-name", f"`{resolver.scope.declared[twice].name}` is listed twice", span)
    return positions


def state(resolver: Resolver, node: ast.Expression, variable: Variable, position: int | None) -> Const | None:
    """The state of `variable` that a name stands for, where one is expected."""
    if not isinstance(node, ast.Name):
        return None
    scope, domain, name = resolver.scope, variable.domain, resolver.substituted(node)
    if (found := domain.find(name.text)) is None:
        return None
    rival = None if (other := scope.variables.get(name.text)) is None else scope.declared[other]
    let = scope.lets.get(name.text)
    if (rival and rival is not variable and shares_states(rival, variable)) or (
        let and domain.is_yes_no and resolver.term(name).kind is Kind.EVENT
    ):
        raise state_or_variable(node, variable, found, name.text)
    if name is node:
        scope.mention(node.span, "state", domain.states[found], position, found)
    kind = Kind.EVENT if domain.is_yes_no else Kind.NUMBER if domain.is_numeric else Kind.STATE
    constant = Const(kind, node.span, domain.values[found])
    constant.alias = (spell_state(variable, found), 99)
    return constant


def shares_states(one: Variable, other: Variable) -> bool:
    return any(other.domain.position(value) is not None for value in one.domain.values)


def state_or_variable(node: ast.Name, variable: Variable, found: int, rival: str) -> Error:
    if variable.domain.is_yes_no and node.text.lower() != variable.states[found].lower():
        as_state = f"write `{spell_state(variable, found)}` for the state"
    else:
        as_state = f"rename the state or `{rival}`"
    as_variable = f"write `{f'({rival})' if rival == node.text else rival}` for the variable"
    message = f"`{node.text}` could be the state `{variable.states[found]}` or the variable `{rival}`"
    return error("ambiguous-name", message, node.span, as_state, as_variable)


def unknown_state(span: Span | None, word: str, variable: Variable) -> Error:
    hints, fixes = [f"its states are {listing(variable.states)}"], []
    if not variable.domain.is_numeric and (near := closest(word, variable.states)):
        hints.insert(0, f"did you mean `{near}`?")
        fixes = [Fix(f"Change to `{near}`", span, spell_state(variable, variable.states.index(near)))] if span else []
    elif word.isdigit() and not variable.domain.is_numeric:
        hints.append("a number names a state, never a position")
    return error("unknown-state", f"`{word}` is not a state of `{variable.name}`", span, *hints, fixes=fixes)


def _unknown(scope: Scope, node: ast.Name, readings: list[Reading]) -> Error:
    word, declared = node.text, scope.declared
    if scope.is_doubtful(word):
        return Consequence()
    if members := scope.families.get(word):
        first, last = (declared[members[end]].name[len(word) + 1 : -1] for end in (0, -1))
        run = f", or a run, as in `{word}[{first}..{last}]`" * last.isdigit()
        hint = f"pick a member, as in `{word}[{first}]`{run}"
        return error("unknown-name", f"`{word}` is a family of variables", node.span, hint)
    owners = [v for group in scope.owners.get(word, []) for v in group[:20]]
    starting = scope.initials.get(word.lower(), []) if len(word) == 1 else []
    candidates = [spell_observation(declared[v], declared[v].states.index(word)) for v in owners]
    candidates += [spell_variable(name) for name in starting]
    if len(readings) > 1:
        candidates = [
            spell_variable(declared[v].name) if s is None else spell_observation(declared[v], s) for v, s, _ in readings
        ]
    if len(candidates) > 1:
        hint = "write out the one that you mean"
        if word.lower() in TRUTH_WORDS and not starting:
            hint = "a truth value stands to the right of `=` or `:=`"
        return error("ambiguous-name", f"`{word}` could stand for {listing(candidates, 'or')}", node.span, hint)
    for name, _ in scope.heads(word, scope.variables):
        variable = declared[scope.variables[name]]
        hint = f"write `{spell_variable(name)}`, or an event such as `{spell_observation(variable, 0)}`"
        return error(
            "unknown-name", f"`{word}` would mean that `{name}` is true, but it is not yes/no", node.span, hint
        )
    plain = normalize("NFC", normalize("NFD", word).translate({0x304: None, 0x305: None}))
    if plain != word and (plain in scope.variables or scope.readings(plain)):
        fix = Fix(f"Change to `¬{plain}`", node.span, f"¬{plain}")
        return error("unknown-name", f"`{word}` has a bar over it", node.span, f"write `¬{plain}`", fixes=[fix])
    return misspelt(node.span, word, scope)


def misspelt(span: Span, word: str, scope: Scope, near: str | None = None) -> Error:
    known = [*scope.lets, *scope.families, *scope.variables, *(scope.owners if len(scope.owners) < 5000 else ())]
    if near := near or closest(word, [name for name in known[:10_000] if name[:1] and abs(len(name) - len(word)) < 6]):
        fix = Fix(f"Change to `{near}`", span, spell_variable(near))
        return error("unknown-name", f"`{word}` is not declared", span, f"did you mean `{near}`?", fixes=[fix])
    hint = f"declare it with `variable {quoted(word)}`"
    if word[:1].islower():
        hint += f", or name a number with `let {quoted(word)} = …`"
    return error("unknown-name", f"`{word}` is not declared", span, hint)


def _unknown_member(scope: Scope, node: ast.Member, family: str, label: str | int) -> Error:
    if scope.is_doubtful(family) or str(label) in scope.doubtful:
        return Consequence()
    if family in scope.variables:
        return error("bad-index", f"`{family}` is one variable, not a family", node.span, "leave the index out")
    if f"{family}_{label}" in scope.variables:  # as other tools' formats spell a member
        return misspelt(node.span, f"{family}[{label}]", scope, f"{family}_{label}")
    if family not in scope.families:
        return misspelt(node.family.span, family, scope)
    names = [scope.declared[member].name for member in scope.families[family]]
    hint = f"its members are {listing(names) if len(names) < 7 else f'`{names[0]}` to `{names[-1]}`'}"
    if isinstance(label, str) and names[0].removesuffix("]")[-1].isdigit():
        hint += f"; `{label}` needs a `let`, or a loop such as `for {label} in … {{ … }}`"
    return error("bad-index", f"`{family}[{label}]` is not a member of `{family}`", node.span, hint)
