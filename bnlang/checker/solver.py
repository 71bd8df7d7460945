"""Solves for the entries that were left out, one block after another, and then checks every fact."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bnlang import limits
from bnlang.checker import fact_errors
from bnlang.checker.blocks import Block, JointBlock, TableBlock
from bnlang.checker.entries import Entries, disagree
from bnlang.checker.equations import EXACT, Forms, Stated, holds, solve
from bnlang.checker.facts import Fact
from bnlang.checker.program import Derivation
from bnlang.checker.report import Report
from bnlang.diagnostics import Error, error
from bnlang.inference import backend
from bnlang.network import Network
from bnlang.numbers import Rational, rational
from bnlang.terms.events import observe, probability, require_defined
from bnlang.terms.gates import Gates
from bnlang.terms.rows import TOLERANCE, uniform, uniform_table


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

    def report_unfinished(self) -> set[int]:
        """Say what is still open and why, once for each table. The result is the variables spoken of."""
        done = set(self.failed)
        for fact in sorted(self.facts, key=lambda fact: not fact.independent):
            lacking = sorted(fact.needs & self.unfinished.keys())
            if lacking and done.isdisjoint(lacking):
                problem = fact_errors.unsolved(fact, [self.unfinished[v] for v in lacking], self.network)
                self.report.add(problem, fact.claim.span, fact.claim.bindings)
            done.update(lacking)
        return done

    def _tables(self) -> Iterator[Block]:
        return (TableBlock(v, self.unfinished[v]) for v in self.network.order if v in self.unfinished)

    def _joints(self, facts: Sequence[Fact]) -> Iterator[Block]:
        needed = {v for fact in facts for v in fact.needs}
        for last in self.network.order:
            members = sorted([*self.parents[last], last], key=lambda v: len(self.parents[v])) if last in needed else []
            connected = all(set(self.network.parents[v]) == set(members[:n]) for n, v in enumerate(members))
            accounted = all(self.network.tables[v] or v in self.unfinished for v in members)
            if len(members) > 1 and connected and accounted and not self.unfinished.keys().isdisjoint(members):
                yield JointBlock(members, self.network, self.unfinished)

    def _try(self, block: Block, facts: Sequence[Fact]) -> bool:
        """Solve a block, if the facts that depend on no other open table are enough."""
        inside = set(block.variables)
        facts = [f for f in facts if (lacks := f.needs & self.unfinished.keys()) and lacks <= inside]
        if not facts or not inside.isdisjoint(self.failed):
            return False
        try:
            limits.require(block.unknowns, limits.FACT_UNKNOWNS, "unknown entries for facts to fix")
            limits.require(block.cells, limits.FACT_CELLS, "cells in a table for facts to complete")
            forms = Forms(block, self._filled(inside))
            if (solution := solve(block, [(fact, forms.equation(fact)) for fact in facts])) is None:
                return False
            self._accept(block, *solution)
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

    def _accept(self, block: Block, cells: list[Rational], used: Stated) -> None:
        least, cells = min(cells), [max(cell, 0) for cell in cells]
        if least < -TOLERANCE or (least < 0 and not holds(used, cells)):
            raise fact_errors.impossible(block, used, self.network)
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
        engine, gates = backend(EXACT), Gates(len(self.network))
        given, events = observe(fact.conditions, gates), observe(fact.events, gates)
        network = self._filled(set()).extended(gates.finish())
        require_defined(engine, network, [*given, *events])
        if not (total := probability(engine, network, given)):
            raise error(
                "bad-fact", f"the condition of `{fact.text}` ends with probability 0", None, "check the other facts"
            )
        actual = probability(engine, network, [*given, *events]) / total
        if disagree(actual, fact.value):
            raise fact_errors.disagreement(fact, actual, self._used, self.network)
