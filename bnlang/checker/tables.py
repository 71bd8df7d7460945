"""Tables: labelled rows, of which the first that matches wins."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from bnlang import limits
from bnlang.checker import names
from bnlang.checker.distributions import fixed_row
from bnlang.checker.expressions import Resolver
from bnlang.checker.kinds import mismatch
from bnlang.checker.report import Consequence
from bnlang.diagnostics import Diagnostic, Error, Fix, Label, Span, counted, error, failure, listing
from bnlang.network import Row, RowTable, Variable
from bnlang.network.cells import states_at
from bnlang.network.spelling import spell_observation, spell_state, spell_variable
from bnlang.syntax import ast, parse_rows
from bnlang.terms.evaluator import apply, constant
from bnlang.terms.notation import spell_value
from bnlang.terms.term import Const, Kind, Var


def shape_of(target: Variable, parents: Sequence[Variable], span: Span) -> tuple[int, ...]:
    """The shape of a table, if it is within the limits."""
    shape = tuple(len(variable.domain.states) for variable in (*parents, target))
    if len(parents) > limits.PARENTS or math.prod(shape) > limits.TABLE_CELLS:
        hint = "a formula such as `noisy_or(…)` or `count(…) > 2` can have any number of parents"
        limits.require(math.prod(shape), limits.TABLE_CELLS, f"cells in the table of `{target.name}`", span, hint)
        limits.require(len(parents), limits.PARENTS, f"parents in the table of `{target.name}`", span, hint)
    return shape


def _states_of_row(row: int, parents: Sequence[Variable]) -> list[int]:
    return states_at(row, [len(parent.domain) for parent in parents])


def skeleton(target: Variable, parents: Sequence[Variable], missing: Sequence[int]) -> list[str]:
    """Rows to fill in. They are no distributions yet, so that none passes for a real one."""
    blank = "?" if target.domain.is_yes_no else f"[{', '.join('?' * min(len(target.domain), 50))}]"
    if not parents:
        return [blank]
    return [f"{', '.join(map(spell_state, parents, _states_of_row(row, parents)))}: {blank}" for row in missing]


def build_table(resolver: Resolver, table: ast.Table, target: Var, parents: Sequence[Variable]) -> RowTable:
    name, header = spell_variable(target.variable.name), table.header.span
    if not parents:
        raise error("bad-table", "a table needs parents after a bar", header, f"without any, write `P({name}) = …`")
    shape = shape_of(target.variable, parents, header)
    body = parse_rows(table.body)
    strides = [math.prod(shape[axis + 1 : -1]) for axis in range(len(parents))]
    choice = [-1] * math.prod(shape[:-1])
    distributions: list[Row] = []
    problems: list[Diagnostic] = []
    # Once a label is not understood, what is missing or repeated is unknown.
    covers_known = sound = True
    for number, row in enumerate(body.rows):
        if isinstance(row, ast.Broken):
            covers_known = sound = False
            continue
        try:
            cells = _matching(resolver, row, parents, strides) if row.labels else range(len(choice))
            free = [cell for cell in cells if choice[cell] < 0]
            for cell in free:
                choice[cell] = number
            if not free and covers_known:
                problems.append(_never_matches(row, body.rows[choice[cells[0]]].span))
        except Error as problem:
            problems += problem.at(row.span).diagnostics
            covers_known = sound = False
        try:
            distributions.append(fixed_row(resolver, row.value, target))
        except Error as problem:
            problems += problem.at(row.span).diagnostics
            sound = False
    if covers_known and -1 in choice:
        problems.append(_missing_rows(table, target.variable, parents, choice))
    if problems or not sound:
        raise failure(problems) if problems else Consequence()
    return RowTable(shape, distributions, choice)


def _matching(resolver: Resolver, row: ast.Row, parents: Sequence[Variable], strides: Sequence[int]) -> Sequence[int]:
    if len(row.labels) != len(parents):
        message = (
            f"this row has {counted(len(row.labels), 'label')}, but the table has {counted(len(parents), 'parent')}"
        )
        hint = f"give a state of {listing(parent.name for parent in parents)}, or `_` for any"
        raise error("bad-table", message, row.labels[0].span.to(row.labels[-1].span), hint)
    cells = [0]
    for label, parent, stride in zip(row.labels, parents, strides):
        offsets = [state * stride for state in dict.fromkeys(_states(resolver, label, parent))]
        cells = [cell + offset for cell in cells for offset in offsets]
    return cells


def _states(resolver: Resolver, label: ast.Expression, parent: Variable) -> Iterator[int]:
    domain = parent.domain
    if isinstance(label, ast.List) and label.items:
        for item in label.items:
            yield from _states(resolver, item, parent)
    elif isinstance(label, ast.Name) and label.text == "_" and not label.quoted:
        yield from range(len(domain))
    elif isinstance(label, ast.Name) and (found := domain.find(resolver.substituted(label).text)) is not None:
        if label.text not in resolver.bindings:
            position = resolver.scope.variables.get(parent.name)
            resolver.scope.mention(label.span, "state", domain.states[found], position, found)
        yield found
    elif isinstance(label, ast.Binary) and label.operator == "..":
        if not domain.is_numeric:
            raise mismatch(Var(label.span, -1, parent), Kind.NUMBER, label.span)
        low, high = (
            Const(Kind.NUMBER, label.span, resolver.constant(b, Kind.NUMBER)) for b in (label.left, label.right)
        )
        constant(apply(Kind.EVENT, label.span, "between", low, low, high))
        if not (within := [state for state, value in enumerate(domain.values) if low.value <= value <= high.value]):
            raise error("unreachable-row", f"no state of `{parent.name}` lies in `{label.span.text}`", label.span)
        yield from within
    elif all(resolver.is_value(part) for part in ast.walk(label) if type(part) is ast.Name):
        value = resolver.constant(label, Kind.NUMBER)
        if (found := domain.position(value)) is None:
            raise names.unknown_state(label.span, spell_value(value), parent)
        yield found
    else:
        word = resolver.substituted(label).text if isinstance(label, ast.Name) else label.span.text
        raise names.unknown_state(label.span, word, parent)


def _never_matches(row: ast.Row, earlier: Span) -> Diagnostic:
    span = row.labels[0].span.to(row.labels[-1].span) if row.labels else row.span
    hint = "the first row that matches wins: remove this one, or move it up"
    message = "this row can never match, because the rows above cover it"
    return Diagnostic("unreachable-row", message, span, (hint,), (Label(earlier, "matches first"),))


def _missing_rows(table: ast.Table, target: Variable, parents: Sequence[Variable], choice: list[int]) -> Diagnostic:
    missing = list(islice((row for row, chosen in enumerate(choice) if chosen < 0), 1000))
    shown = [", ".join(map(spell_observation, parents, _states_of_row(row, parents))) for row in missing[:12]]
    more = f", nor for {choice.count(-1) - len(shown):,} more" if len(missing) > len(shown) else ""
    message = f"the table of `{target.name}` has no row for {listing(shown, 'or', 12)}{more}"
    lines = skeleton(target, parents, missing)
    hint = (
        f"add `{lines[0].rpartition(':')[0]}: …`{' and the others' * (len(lines) > 1)}, or `else: …` for all the rest"
    )
    span = table.body.span
    last_line = span.text[:-1].rpartition("\n")[2]
    if "\n" in span.text and not last_line.strip():
        at, text = span.end - 1 - len(last_line), "".join(f"{last_line}  {line}\n" for line in lines)
    else:
        at, text = span.start + len(span.text[:-1].rstrip()), "".join(f"; {line}" for line in lines)
    fix = Fix("Insert the missing rows", Span(span.source, at, at), text)
    return Diagnostic("missing-row", message, table.header.span, (hint,), fixes=(fix,))
