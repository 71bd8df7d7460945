"""The working for a `P(…)`. The answer is read off its last step."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bnlang.diagnostics import error
from bnlang.interpreter.answers import Answer, Distribution, Scalar
from bnlang.interpreter.chain_rule import Expansion, Product, expand
from bnlang.interpreter.derivations import derivation_step
from bnlang.interpreter.queries import Queries
from bnlang.interpreter.symbols import Symbols
from bnlang.interpreter.working import (
    Event,
    Expression,
    Line,
    Operation,
    Probability,
    Step,
    Sum,
    Working,
    line,
    product,
    ratio,
    total,
)
from bnlang.network import graph
from bnlang.numbers import rational
from bnlang.terms.events import conjuncts, single_state
from bnlang.terms.term import Apply, Ask, Conditions, Kind, Term


class _Case(NamedTuple):
    """One hypothesis; or, where there is no evidence, one cell of the answer."""

    symbols: list[Event]
    # The states of the targets, and the further events, that make it up.
    states: Mapping[int, int]
    events: Sequence[Term]
    asked: bool


class _Sums(NamedTuple):
    """The probability of each case together with some evidence; and its terms, if they are few."""

    values: list[Fraction]
    expansion: Expansion | None
    terms: list[list[Product]]


def explain_probability(
    queries: Queries, ask: Ask, events: Sequence[Term], given: Conditions
) -> tuple[Answer, Working]:
    if queries.options.backend == "sampling":
        raise error(
            "needs-exact-backend", "an estimate has no working to show", None, "use an exact backend, or write `query`"
        )
    return _Explainer(queries, ask.targets or [], events, given).explain()


class _Explainer:
    def __init__(self, queries: Queries, targets: Sequence[int], events: Sequence[Term], given: Conditions) -> None:
        self.queries, self.shown, self.given = queries, queries.shown, given
        self.scene = scene = queries.scene(given, targets, events)
        self.network = scene.cut
        self.symbols = symbols = Symbols(queries.program, scene.cut, [*events, *given.events])
        self.asked, self.targets, self.events = targets, targets, events
        self.forced = [event._replace(forced=True) for event in symbols.states(scene.settings)]
        self.evidence = symbols.events(given.events)
        self.evidence += [Event(evidence.text) for evidence in given.uncertain]
        self.cases = self._cases()

    def explain(self) -> tuple[Answer, Working]:
        joints = self._sums(self.given)
        evidence = sum(joints.values, Fraction(0)) if self.evidence else Fraction(1)
        if not evidence:
            self.queries.probability(self.asked, [], self.given)  # raises, and says which evidence conflicts
        steps = list(self._bayes(joints, evidence) if self.evidence else self._sum_steps(joints, []))
        steps[:0] = self._preamble()
        if legend := self.symbols.legend:
            meanings = ", ".join(f"{letter} for {meaning}" for letter, meaning in sorted(legend.items())[:26])
            steps.insert(0, Step("notation", "Notation", note=f"Write {meanings}."))
        cells = [self.shown(value / evidence) for case, value in zip(self.cases, joints.values) if case.asked]
        variables = [self.network.variables[target] for target in self.asked]
        return Distribution(variables, cells) if variables else Scalar(cells[0]), steps

    def _cases(self) -> list[_Case]:
        """With evidence, the cases cover every possibility."""
        symbols, parts = self.symbols, list(conjuncts(self.events))
        single = single_state(parts[0]) if len(parts) == 1 and self.evidence and not self.targets else None
        if single:  # its rivals are the other states of its variable
            self.targets, self.events = [single[0]], []
        rivals: list[tuple[list[Event], Sequence[Term], bool]] = [(symbols.events(self.events), self.events, True)]
        if self.events and self.evidence:
            span, events = self.events[0].span, self.events
            whole = Apply(Kind.EVENT, span, "and", events) if events[1:] else events[0]
            found = single_state(opposite := Apply(Kind.EVENT, span, "not", [whole]))
            text = ", ".join(event.text for event in rivals[0][0])
            rivals.append(([symbols.state(*found) if found else Event(f"({text})", negated=True)], [opposite], False))
        cases = []
        for shown, events, asked in rivals:
            for choice in itertools.product(*(range(self.network.sizes[target]) for target in self.targets)):
                states = dict(zip(self.targets, choice))
                wanted = choice == single[1:] if single else asked
                cases.append(_Case([*symbols.states(states), *shown], states, events, wanted))
        return cases

    def _sums(self, given: Conditions) -> _Sums:
        groups = list({id(case.events): case.events for case in self.cases}.values())
        expansions = [self._expand([*events, *given.events]) for events in groups] if not given.uncertain else [None]
        if all(expansions):
            of_group = {id(events): expansion for events, expansion in zip(groups, expansions) if expansion}
            terms = [of_group[id(case.events)].where(case.states) for case in self.cases]
            values = [sum((term.value for term in some), Fraction(0)) for some in terms]
            return _Sums(values, expansions[0] if len(groups) == 1 else _widest(list(of_group.values())), terms)
        chance = self.scene.probability(self.scene.given) if given.observed else 1
        cells = (cell for events in groups for cell in self.queries.probability(self.targets, events, given).cells)
        return _Sums([rational(cell) * chance for cell in cells], None, [])

    def _expand(self, events: Sequence[Term]) -> Expansion | None:
        fixed: dict[int, int] = {}
        others = []
        for part in conjuncts(events):
            if not (found := single_state(part)) or fixed.setdefault(*found) != found[1]:
                others.append(part)
        return expand(self.queries, self.scene, self.targets, fixed, others)

    def _preamble(self) -> Iterator[Step]:
        network, names = self.network, [variable.name for variable in self.network.variables]
        if self.forced:
            cut = _names([names[variable] for variable in self.scene.settings])
            yield Step("cut", "Intervention", note=f"The edges into {cut} are cut, so no factor is left for it.")
        named = [*self.targets, *(v for term in (*self.events, *self.given.observed) for v in term.variables)]
        relevant = graph.reachable(network.causes, named) | self.scene.settings.keys()
        if dropped := [names[variable] for variable in network.visible if variable not in relevant]:
            why = f"nothing asked or observed descends from {'it' if len(dropped) == 1 else 'them'}"
            yield Step("dropped", "Dropped as irrelevant", note=f"{_names(dropped)}: {why}.")
        for derivation in self.queries.program.derivations:
            if not (relevant - self.scene.settings.keys()).isdisjoint(derivation.derived):
                yield derivation_step(derivation, self.queries, self.symbols)
        if self.given.uncertain:
            yield self._weights()

    def _weights(self) -> Step:
        """Uncertain evidence is an observed child of its variable, whose table holds the weights."""
        network, lines = self.scene.network, []
        for evidence, helper in self.scene.weighed:
            variable, table = evidence.variable.position, network.table(helper)
            for state in range(network.sizes[variable]):
                symbol = Probability([Event(evidence.text)], [self.symbols.state(variable, state)])
                lines.append(line(symbol, self.shown(table.exact_row(state)[0])))
        rules = {evidence.rule for evidence in self.given.uncertain}
        note = " ".join(text for rule, text in _WEIGHTS.items() if rule in rules)
        return Step("weights", "Uncertain evidence", lines, f"{note} The largest weight is taken as 1.")

    def _symbol(self, events: Sequence[Event], given: Sequence[Event] = ()) -> Probability:
        return Probability(list(dict.fromkeys(events)), list(dict.fromkeys([*given, *self.forced])))

    def _factors(self, term: Product, variables: Sequence[int]) -> list[Expression]:
        """The product of some entries, in symbols and in numbers."""
        entries = product([self.symbols.entry(variable, term.states) for variable in variables])
        return [entries, product([self.shown(term.factors[variable]) for variable in variables])]

    def _sum_steps(self, sums: _Sums, evidence: Sequence[Event]) -> Iterator[Step]:
        if sums.expansion is None:
            lines = [[self._symbol(case.symbols), self.shown(value)] for case, value in zip(self.cases, sums.values)]
            yield Step("computed", "Sum of products", lines, _TOO_MANY)
        elif hidden := [self.network.variables[variable].name for variable in sums.expansion.hidden]:
            note = "Terms that are 0 are left out." * sums.expansion.skips_zeros
            title = f"Sum over the hidden {'variable' if len(hidden) == 1 else 'variables'} {_names(hidden)}"
            yield Step("sum", title, list(self._sum_lines(sums, evidence)), note)
        else:
            yield Step("chain", "Chain rule", list(self._sum_lines(sums, evidence)))

    def _sum_lines(self, sums: _Sums, evidence: Sequence[Event]) -> Iterator[Line]:
        assert sums.expansion
        variables, hidden, products, _ = sums.expansion
        symbols = self.symbols
        one_formula = bool(hidden and products) and len({id(case.events) for case in self.cases}) == 1
        if one_formula:
            fixed = {v: state for v, state in products[0].states.items() if v not in (*hidden, *self.targets)}
            events = [*symbols.events(self.events), *evidence]
            where = [event for event in events if event not in symbols.states(products[0].states)]
            body = product([symbols.entry(variable, fixed) for variable in variables])
            yield [
                self._symbol([*map(symbols.variable, self.targets), *events]),
                Sum([*map(symbols.variable, hidden)], where, body),
            ]
        for case, terms, value in zip(self.cases, sums.terms, sums.values):
            whole = self._symbol([*case.symbols, *evidence])
            if not hidden and terms:
                yield line(whole, *self._factors(terms[0], list(terms[0].factors)), self.shown(value))
                continue
            for term in terms:
                world = self._symbol(symbols.states({v: term.states[v] for v in term.factors}))
                entries, numbers = self._factors(term, list(term.factors))
                yield line(world, *[entries] * (not one_formula), numbers, self.shown(term.value))
            yield line(
                whole, total([self.shown(term.value) for term in terms] or [self.shown(value)]), self.shown(value)
            )

    def _bayes(self, joints: _Sums, evidence: Fraction) -> Iterator[Step]:
        shown, seen = self.shown, self.evidence
        priors = self._sums(Conditions(settings=self.given.settings))
        direct = self._likelihood_factors(priors, joints)
        if joints.expansion and direct is None:
            yield from self._sum_steps(joints, seen)
            if self.asked and not self.events:
                posterior = self._symbol([*map(self.symbols.variable, self.targets)], seen)
                joint_vector, scaled = (
                    Operation("vector", [shown(v / scale) for v in joints.values]) for scale in (1, evidence)
                )
                yield Step("normalise", "Normalise", [[posterior, Operation("alpha", [joint_vector]), scaled]])
        steps: list[list[Line]] = [[], [], [], [], []]
        steps[0] += self._sum_lines(priors, []) if priors.expansion else next(self._sum_steps(priors, [])).lines
        for number, (case, prior, joint) in enumerate(zip(self.cases, priors.values, joints.values)):
            before, likelihood = self._symbol(case.symbols), self._symbol(seen, case.symbols)
            both = self._symbol([*seen, *case.symbols])
            if not prior:
                steps[2].append(line(both, before, shown(joint)))
            else:
                forms: list[Expression]
                forms = [ratio(both, before), ratio(shown(joint), shown(prior))] if joints.expansion else []
                forms = forms if direct is None else self._factors(joints.terms[number][0], direct)
                steps[1].append(line(likelihood, *forms, shown(joint / prior)))
                factors = product([shown(joint / prior), shown(prior)])
                steps[2].append(line(both, product([likelihood, before]), factors, shown(joint)))
            if case.asked:
                rule = ratio(product([likelihood, before]) if prior else both, self._symbol(seen))
                numbers = ratio(shown(joint), shown(evidence))
                steps[4].append(line(self._symbol(case.symbols, seen), rule, numbers, shown(joint / evidence)))
        parts = [total([each[0] for each in steps[2]]), total([*map(shown, joints.values)])]
        steps[3].append(line(self._symbol(seen), *parts[: 2 * (len(self.cases) <= 12)], shown(evidence)))
        notes = [
            "" if priors.expansion else _TOO_MANY,
            " ".join(self._likelihood_notes(priors, joints)),
            "",
            "" if len(self.cases) <= 12 else "This is the sum of the joints.",
            "",
        ]
        for number, (kind, title, lines, note) in enumerate(zip(_KINDS, _TITLES, steps, notes), 1):
            yield Step(kind, f"{number}. {title}", lines, note)

    def _likelihood_factors(self, priors: _Sums, joints: _Sums) -> list[int] | None:
        """The variables whose entries make up each likelihood, if it is a plain product."""
        if not priors.expansion or not joints.expansion or joints.expansion.hidden or self.events:
            return None
        others = [v for v in joints.expansion.variables if v not in priors.expansion.variables]
        simple = others and not priors.expansion.hidden and all(len(terms) == 1 for terms in joints.terms)
        return others if simple else None

    def _likelihood_notes(self, priors: _Sums, joints: _Sums) -> Iterator[str]:
        if self.given.uncertain:
            yield "Each is a sum over the weighed states: the weight times the chance of the state and other evidence."
        elif not joints.expansion:
            yield _TOO_MANY
        if not all(priors.values):
            yield "A hypothesis whose prior is 0 needs none."


_KINDS = ("priors", "likelihoods", "joints", "total", "posterior")
_TITLES = ("Priors", "Likelihoods", "Joints", "Total probability of the evidence", "Posterior, by Bayes' rule")
_WEIGHTS = {
    "virtual": "Virtual evidence weighs each state by its number.",
    "jeffrey": "Jeffrey's rule weighs each state by the probability that it must end with, over the one that it has.",
}
_TOO_MANY = "These sums have too many terms to write out."


def _widest(expansions: Sequence[Expansion]) -> Expansion:
    return max(expansions, key=lambda expansion: len(expansion.hidden))


def _names(names: Sequence[str]) -> str:
    if len(names) > 20:
        return f"{', '.join(names[:19])} and {len(names) - 19:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
