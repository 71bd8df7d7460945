"""Solves for the entries that were left out, from the lines that are not entries, and checks every such line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

from bnlang import limits
from bnlang.checker.blocks import Block, JointBlock, TableBlock
from bnlang.checker.entries import Claim, Entries, claim_text, disagree
from bnlang.checker.linear import Linear, System
from bnlang.checker.program import Derivation, Equation
from bnlang.checker.report import Report
from bnlang.diagnostics import Error, Fix, ImpossibleEvidence, Label, Span, error, listing
from bnlang.inference import Options, backend
from bnlang.network import Network, graph
from bnlang.network.spelling import spell_state, spell_variable
from bnlang.numbers import Rational, decimal, rational
from bnlang.terms.evaluator import apply
from bnlang.terms.events import conjuncts, evidence_of, observe, probability, require_defined, single_state
from bnlang.terms.gates import Gates
from bnlang.terms.rows import TOLERANCE, uniform, uniform_table
from bnlang.terms.term import Const, Kind, Term, Var

_EXACT = Options(exact=True, max_seconds=60)


class Fact:
    """P(events | conditions) = value"""

    def __init__(self, claim: Claim, events: Sequence[Term], value: Rational, parents: graph.Links) -> None:
        self.claim, self.events, self.conditions, self.value = claim, events, claim.conditions, rational(value)
        self.text = claim_text(events, claim.conditions)
        subjects = {v for event in events for v in event.variables}
        fixed = dict(filter(None, map(single_state, conjuncts(claim.conditions))))
        given = {v for event in claim.conditions for v in event.variables}
        self.variables = subjects | given
        # The variables on whose tables the fact depends.
        self.needs = (
            graph.requisite(parents, self.variables - fixed.keys(), fixed) if subjects - fixed.keys() else set()
        )
        self.independent = _independent_pair(parents, subjects - fixed.keys(), given)


def facts_of(claim: Claim, parents: graph.Links) -> Iterator[Fact]:
    """One fact; or for a distribution, one for each state."""
    target = claim.events[0]
    if not claim.whole or not isinstance(target, Var):
        yield Fact(claim, claim.events, next(iter(claim.values.values())), parents)
        return
    domain = target.variable.domain
    for state, value in enumerate(domain.values):
        if value is not False:
            shown = Const(target.kind, target.span, value).shown_as(spell_state(target.variable, state))
            event = target if value is True else apply(Kind.EVENT, target.span, "=", target, shown)
            yield Fact(claim, [event], claim.values.get(state, 0), parents)


def _independent_pair(parents: graph.Links, subjects: set[int], given: set[int]) -> tuple[int, int] | None:
    """Two variables of a fact that the graph leaves unrelated, the likely cause first."""
    mentioned = sorted(subjects | given)
    if not subjects or len(mentioned) > 50:
        return None
    for condition in sorted(given - subjects):
        if not graph.open_path(parents, [condition], subjects, given - subjects - {condition}):
            return condition, min(subjects)
    related, others = graph.reachable(parents, mentioned[:1]), {v: graph.reachable(parents, [v]) for v in mentioned[1:]}
    while joining := [v for v, ancestors in others.items() if ancestors & related]:
        for variable in joining:
            related |= others.pop(variable)
    return (mentioned[0], min(others)) if others else None


class Solver:
    """`network` has no table for the variables in `unfinished`, and gains them as they are solved."""

    def __init__(self, network: Network, unfinished: dict[int, Entries], facts: list[Fact], report: Report) -> None:
        self.network, self.unfinished, self.facts, self.report = network, unfinished, facts, report
        self.parents = network.causes
        self.derivations: list[Derivation] = []
        self.open_rows: dict[int, list[int]] = {}
        self.failed: set[int] = set()
        self._used: list[Fact] = []

    def run(self) -> None:
        usable = [fact for fact in self.facts if not fact.independent]
        progress = True
        while progress:
            solved = sum(self._try(block, usable) for block in self._tables())
            progress = bool(solved) or any(self._try(block, usable) for block in self._joints(usable))
        for fact in self.facts:
            if fact.needs.isdisjoint(self.unfinished):
                try:
                    self._verify(fact)
                except Error as problem:
                    self.report.add(problem, fact.claim.span, fact.claim.bindings)

    def _tables(self) -> Iterator[Block]:
        return (TableBlock(v, self.unfinished[v]) for v in self.network.order if v in self.unfinished)

    def _joints(self, facts: Sequence[Fact]) -> Iterator[Block]:
        needed = {v for fact in facts for v in fact.needs}
        for last in self.network.order:
            members = sorted([*self.parents[last], last], key=lambda v: len(self.parents[v])) if last in needed else []
            connected = all(set(self.network.parents[v]) == set(members[:n]) for n, v in enumerate(members))
            if len(members) > 1 and connected and not self.unfinished.keys().isdisjoint(members):
                yield JointBlock(members, self.network, self.unfinished)

    def _try(self, block: Block, facts: Sequence[Fact]) -> bool:
        """Solve a block, if the facts that depend on no other open table are enough."""
        inside = set(block.variables)
        facts = [f for f in facts if (lacks := f.needs & self.unfinished.keys()) and lacks <= inside]
        if not facts or not inside.isdisjoint(self.failed):
            return False
        try:
            limits.require(block.unknowns, limits.FACT_UNKNOWNS, "unknown entries for facts to fix")
            limits.require(block.cells, 16 * limits.FACT_UNKNOWNS, "cells in a table for facts to complete")
            system, network = System(block.constraints()), self._filled(inside)
            used: list[tuple[Fact, Equation]] = []
            for fact in facts:
                if len(system.solved) < block.cells and system.add(_linear(found := _equation(fact, block, network))):
                    used.append((fact, found))
            if len(system.solved) < block.cells:
                return False
            self._accept(block, [system.value(cell) for cell in range(block.cells)], used)
        except Error as problem:
            self.failed |= inside
            self.report.add(problem, facts[-1].claim.span, facts[-1].claim.bindings)
            return False
        return True

    def _filled(self, also: set[int]) -> Network:
        """The network with a uniform distribution for every open variable. It scales each coefficient alike."""
        network = self.network
        blank = also.union(v for v in network.visible if not network.tables[v])
        return network.with_tables({v: ((), uniform_table(network.variables[v])) for v in blank})

    def _accept(self, block: Block, cells: list[Rational], used: list[tuple[Fact, Equation]]) -> None:
        if min(cells) < -TOLERANCE:
            raise _impossible(block, used)
        cells = [max(cell, 0) for cell in cells]
        tables, derived = {}, {}
        for variable, rows in block.rows(cells).items():
            entries = self.unfinished.pop(variable)
            size = entries.shape[-1]
            derived[variable] = frozenset(r * size + s for r in rows for s in range(size) if s not in entries.known(r))
            entries.complete |= {number: row or uniform(entries.variable) for number, row in rows.items()}
            if left_open := [number for number, row in rows.items() if row is None]:
                self.open_rows[variable] = left_open
            table = entries.table()
            assert table
            tables[variable] = (list(entries.parents), table)
        self.network = self.network.with_tables(tables)
        self._used += [fact for fact, _ in used]
        equations = [equation for _, equation in used]
        self.derivations.append(
            Derivation(block.scope, block.conditional, equations, list(map(rational, cells)), derived)
        )

    def _verify(self, fact: Fact) -> None:
        engine, gates = backend(_EXACT), Gates(len(self.network))
        given, events = observe(fact.conditions, gates), observe(fact.events, gates)
        network = self._filled(set()).extended(gates.finish())
        require_defined(engine, network, [*given, *events])
        if not (total := probability(engine, network, given)):
            raise error(
                "bad-fact", f"the condition of `{fact.text}` ends with probability 0", None, "check the other facts"
            )
        actual = probability(engine, network, [*given, *events]) / total
        if disagree(actual, fact.value):
            message = f"the other lines make `{fact.text}` {decimal(actual, 9)}, not {decimal(fact.value, 9)}"
            hint = f"to check a rounded figure, write `assert {fact.text} ≈ {decimal(actual, 3)}`"
            others = [other for other in self._used if other is not fact and other.needs & fact.needs]
            labels = [Label(other.claim.span, "another fact") for other in others[:4]]
            hints = [self.edge_hint(fact)[0]] if fact.independent else []
            raise error("bad-fact", message, None, *hints, hint, labels=labels)

    def edge_hint(self, fact: Fact) -> tuple[str, Fix]:
        assert fact.independent
        edge = " -> ".join(spell_variable(self.network.variables[v].name) for v in fact.independent)
        start = fact.claim.span.source.line(fact.claim.span.line).start
        fix = Fix(f"Add the edge `{edge}`", Span(fact.claim.span.source, start, start), f"{edge}\n")
        return f"if they are related, add the edge `{edge}`", fix


def report_unfinished(solver: Solver) -> set[int]:
    """Say what is still open and why, and return the variables spoken of."""
    unfinished, variables = solver.unfinished, solver.network.variables
    done = set(solver.failed)
    for fact in sorted(solver.facts, key=lambda fact: not fact.independent):
        if not done.isdisjoint(fact.needs & unfinished.keys()):
            done |= fact.needs & unfinished.keys()
            continue
        if not (lacking := sorted(fact.needs & unfinished.keys())):
            continue
        done.update(lacking)
        texts = listing(islice((text for v in lacking for text in unfinished[v].open_texts()), 1000))
        if fact.independent:
            hint, fix = solver.edge_hint(fact)
            pair = listing(variables[v].name for v in fact.independent)
            message = f"`{fact.text}` is not an entry, since no edge relates {pair}; it leaves {texts} open"
            problem = error(
                "missing-edge", message, None, hint, "otherwise give the open entries themselves", fixes=[fix]
            )
        else:
            why = "the facts are too few" if len(lacking) == 1 else "the facts are too few, or not linear in them"
            hints = ["give one more of these entries, or another fact", *_not_an_entry(fact, solver)]
            problem = error("too-few-facts", f"nothing fixes {texts}: {why}", None, *hints)
        solver.report.add(problem, fact.claim.span, fact.claim.bindings)
    return done


def _not_an_entry(fact: Fact, solver: Solver) -> list[str]:
    target, variables = fact.claim.target, solver.network.variables
    if target is None or not solver.parents[target]:
        return []
    parents = listing(variables[parent].name for parent in solver.parents[target])
    return [f"this line is a fact, because an entry of `{variables[target].name}` gives one state of just {parents}"]


def _equation(fact: Fact, block: Block, network: Network) -> Equation:
    engine, gates = backend(_EXACT), Gates(len(network))
    given, events = observe(fact.conditions, gates), observe(fact.events, gates)
    network = network.extended(gates.finish())
    # The uniform stand-ins took this share from each cell.
    scale = 1
    for variable in block.variables:
        scale *= network.sizes[variable]
    forms: list[dict[int, Fraction]] = [{}, {}]
    for form, observations in zip(forms, ([*given, *events], given)):
        if (evidence := evidence_of(observations)) is not None:
            try:
                joint = engine.joint(network, block.scope, evidence)
            except ImpossibleEvidence:
                continue
            form.update((cell, rational(p) * joint.evidence * scale) for cell, p in enumerate(joint.cells) if p)
    return Equation(fact.events, fact.conditions, fact.claim.span, fact.value, *forms)


def _linear(equation: Equation) -> Linear:
    cells = equation.denominator
    return {cell: equation.numerator.get(cell, 0) - equation.value * weight for cell, weight in cells.items()}


def _impossible(block: Block, used: Sequence[tuple[Fact, Equation]]) -> Error:
    """The error for a solution outside [0, 1], with the values that the last fact could have had."""
    *others, (fact, equation) = used
    system = System([*block.constraints(), *(_linear(other) for _, other in others)])
    # One unknown is now free, and every cell is a straight line in it.
    lines = [(system.value(cell), system.value(cell, 1) - system.value(cell)) for cell in range(block.cells)]
    low = max(-start / Fraction(slope) for start, slope in lines if slope > 0)
    high = min(-start / Fraction(slope) for start, slope in lines if slope < 0)
    ends = []
    for free in (low, (low + high) / 2, high):
        cells = [start + slope * free for start, slope in lines]
        top, bottom = (
            sum(cells[c] * w for c, w in form.items()) for form in (equation.numerator, equation.denominator)
        )
        if bottom and min(cells) >= 0:
            ends.append(top / bottom)
    hints = [f"given the other lines, it lies between {decimal(min(ends))} and {decimal(max(ends))}"] if ends else []
    labels = [Label(other.claim.span, "another fact") for other, _ in others[:8]]
    message = f"`{fact.text}` cannot be {decimal(fact.value)}: an entry would lie outside [0, 1]"
    return error("bad-fact", message, fact.claim.span, *hints, labels=labels)
