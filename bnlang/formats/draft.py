"""What a reader has found so far, and the checks that every format shares."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from bnlang import limits
from bnlang.diagnostics import Diagnostic, Error, Source, Span, closest, counted, error
from bnlang.formats import Loaded
from bnlang.network import Cycle, DenseTable, Domain, Network, Variable
from bnlang.network.table import arrays

Floats = NDArray[np.float64]

# How far from 1 a row's sum may be: to be scaled quietly, and to be scaled at all. The slack is for rounding.
_QUIET = 1e-4 + 1e-12
_TOLERATED = 1e-2 + 1e-12

CUT_SHORT = "if the file was cut short, copy it again"

nfc = partial(normalize, "NFC")


class Family(NamedTuple):
    """A variable and its parents. Its table is within the limits."""

    child: Variable
    parents: Sequence[Variable]
    shape: tuple[int, ...]
    span: Span

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    def row_name(self, index: int) -> str:
        """For a message: "the row of `Wet` for `Sky = stormy`"."""
        return f"the row of `{self.child.name}`" + (f" for `{self.condition(index)}`" if self.parents else "")

    def condition(self, index: int) -> str:
        states = np.unravel_index(index, self.shape[:-1])
        return ", ".join(f"{parent.name} = {parent.states[state]}" for parent, state in zip(self.parents, states))


class Cells(NamedTuple):
    """The numbers of a table, none negative, with the child's state fastest and the first parent's slowest."""

    numbers: Floats
    # Where a row is written, in a format whose rows have a place of their own.
    place: Callable[[int], Span] | None = None


Filler = Callable[[Family], Cells]


def unsupported(name: str, kind: str, span: Span) -> Error:
    """The refusal of a node that would otherwise be dropped. `kind` is like "a decision node"."""
    return error("unsupported", f"`{name}` is {kind}, and only discrete chance nodes can be read", span)


def no_table(name: str, has_formula: bool, span: Span) -> Error:
    if has_formula:
        hint = "let the program that wrote the file turn the formula into a table, and save it again"
        return error("unsupported", f"`{name}` has a formula, and no table beside it", span, hint)
    return error("no-table", f"`{name}` has no table of probabilities", span, CUT_SHORT)


class Draft:
    """Variables and tables in any order. No table is filled before the sizes of all are known to be within limits."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.variables: list[Variable] = []
        self.index: dict[str, int] = {}
        self.warnings: list[Diagnostic] = []
        self._spans: list[Span] = []
        self._domains: dict[tuple[str, ...], Domain] = {}
        self._tables: list[tuple[str, Sequence[str], Span, Filler]] = []

    def declare(self, name: str, states: Iterable[str], span: Span, *notes: str, helper: bool = False) -> None:
        name = nfc(name)
        if not name:
            raise error("malformed-file", "this variable has no name", span)
        if name in self.index:
            first = self._spans[self.index[name]]
            raise error("repeated-name", f"`{name}` is declared twice, first on line {first.line}", span)
        limits.require(len(self.variables) + 1, limits.VARIABLES, "variables", span)
        written = tuple(states)
        if written not in self._domains:
            self._domains[written] = _domain(name, written, span)
        note = "\n".join(text for text in dict.fromkeys(map(str.strip, notes)) if text and text != name)
        self.index[name] = len(self.variables)
        self.variables.append(Variable(name, self._domains[written], helper, note))
        self._spans.append(span)

    def define(self, child: str, parents: Sequence[str], span: Span, fill: Filler) -> None:
        self._tables.append((child, parents, span, fill))

    def finish(self) -> Loaded:
        if not self.variables:
            raise error("malformed-file", "this file declares no variables", self.source.line(1))
        parents, families = self._families()
        with np.errstate(all="ignore"):
            tables = [self.table(family, fill(family)) for family, fill in families]
        arrays(tables)  # scaled all at once, which is quicker than by each question
        try:
            network = Network(self.variables, parents, tables)
        except Cycle as cycle:
            names = [self.variables[v].name for v in cycle.nodes if not self.variables[v].helper]
            route = " -> ".join([*names, names[0]])
            raise error("cycle", f"the parents form a cycle: `{route}`", families[cycle.nodes[0]][0].span) from None
        return Loaded(network, self._spans[: len(network.visible)], self.warnings)

    def _families(self) -> tuple[list[list[int]], list[tuple[Family, Filler]]]:
        parents: dict[int, list[int]] = {}
        families: dict[int, tuple[Family, Filler]] = {}
        total = 0
        for name, parent_names, span, fill in self._tables:
            *its_parents, child = scope = [self.find(each, name, span) for each in (*parent_names, name)]
            if child in families:
                first = families[child][0].span
                message = f"the rows of `{name}` are given in two tables, the first on line {first.line}"
                raise error("defined-twice", message, span)
            limits.require(len(its_parents), limits.PARENTS, f"parents of `{name}`", span)
            if len(set(its_parents)) < len(its_parents):
                raise error("repeated-name", f"the table of `{name}` lists a parent twice", span)
            members = [self.variables[v] for v in scope]
            shape = tuple([len(member.domain.states) for member in members])
            cells = math.prod(shape)
            total += cells
            limits.require(cells, limits.TABLE_CELLS, f"cells in the table of `{name}`", span)
            limits.require(total, limits.MODEL_CELLS, "cells in all the tables", span)
            parents[child] = its_parents
            families[child] = Family(members[-1], members[:-1], shape, span), fill
        everyone = range(len(self.variables))
        for v in everyone:
            if v not in families:
                raise no_table(self.variables[v].name, False, self._spans[v])
        return [parents[v] for v in everyone], [families[v] for v in everyone]

    def find(self, name: str, child: str, span: Span) -> int:
        """The position of a variable that the table of `child` names."""
        found = self.index.get(nfc(name))
        if found is None:
            near = closest(name, self.index)
            message = f"the table of `{child}` names `{name}`, which is not declared"
            raise error("unknown-name", message, span, *([f"did you mean `{near}`?"] if near else []))
        return found

    def table(self, family: Family, cells: Cells) -> DenseTable:
        """The numbers as a table, if they are as many as it needs and each row is a distribution."""
        name, size = family.child.name, math.prod(family.shape)
        if cells.numbers.size != size:
            message = f"the table of `{name}` has {counted(cells.numbers.size, 'number')}, and needs {size:,}"
            raise error("wrong-count", message, family.span)
        sums = np.add.reduce(cells.numbers.reshape(-1, family.shape[-1]), 1)
        gaps = abs(sums - 1)
        worst = gaps.argmax()
        if not gaps[worst] <= _QUIET:
            refused = not gaps[worst] <= _TOLERATED
            rows = np.flatnonzero(~(gaps <= (_TOLERATED if refused else _QUIET))).tolist()
            span = cells.place(rows[0]) if cells.place else family.span
            message = f"{family.row_name(rows[0])} sums to {sums[rows[0]]:.7g}"
            others = [f"this also goes for {counted(len(rows) - 1, 'later row')} of the table"] * (len(rows) > 1)
            if refused:
                raise error("row-sum", f"{message}, not 1", span, *others)
            message += ", and was scaled to 1"
            self.warnings.append(Diagnostic("scaled-row", message, span, tuple(others), severity="warning"))
        return DenseTable(cells.numbers.reshape(family.shape))


def _domain(name: str, states: Sequence[str], span: Span) -> Domain:
    limits.require(len(states), limits.STATES, f"states of `{name}`", span)
    if not states or not all(states):
        raise error("malformed-file", f"`{name}` has {'a state with no name' if states else 'no states'}", span)
    domain = Domain(map(nfc, states))
    if domain.repeated is not None:
        raise error("repeated-name", f"`{name}` has the state `{domain.repeated}` twice", span)
    return domain
