"""A question's conditions as inference wants them: a network with cuts and helpers, and plain evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from bnlang.checker import Program
from bnlang.diagnostics import Error, ImpossibleEvidence, error, listing
from bnlang.inference import Backend
from bnlang.network.spelling import spell_observation, spell_variable
from bnlang.numbers import rational
from bnlang.terms.evaluator import Column, constant
from bnlang.terms.events import Observation, evidence_of, observe, probability, require_defined
from bnlang.terms.gates import Gates
from bnlang.terms.notation import spell
from bnlang.terms.term import Conditions, Term, Uncertain

_CONFLICT_TRIES, _CONFLICT_FACTORS = 200, 200_000


class Scene:
    """`events` are those before the bar. `quantities` are numbers to average."""

    def __init__(
        self,
        program: Program,
        backend: Backend,
        conditions: Conditions,
        targets: Sequence[int],
        events: Sequence[Term] = (),
        quantities: Sequence[Term] = (),
    ) -> None:
        assert program.network is not None
        self.backend, self.conditions = backend, conditions
        self.settings = {setting.variable: setting.state for setting in conditions.settings}
        # The network after `do`, without the helpers of this question.
        self.network = self.cut = program.network.intervened(self.settings)
        self.observed: list[Observation] = []
        self.events: list[Observation] = []
        self.quantities: list[Column] = []
        # Uncertain evidence, with the helper that stands for it.
        self.weighed: list[tuple[Uncertain, int]] = []
        if conditions.events or conditions.uncertain or events or quantities:
            self._add_helpers(events, quantities)
        if self.settings and program.open_rows:
            self._refuse_open_rows(program, targets)

    @property
    def given(self) -> list[Observation]:
        return [Observation(None, *state) for state in self.conditions.states.items()] + self.observed

    @contextmanager
    def evidence(self) -> Iterator[dict[int, int]]:
        """The evidence. If it turns out to be impossible, the error says which part of it."""
        evidence = evidence_of(self.given) if self.observed else dict(self.conditions.states)
        if evidence is None:
            raise self._conflict()
        try:
            yield evidence
        except ImpossibleEvidence:
            raise self._conflict() from None

    def probability(self, observations: Sequence[Observation]) -> Fraction:
        return probability(self.backend, self.network, observations)

    def text(self, observation: Observation) -> str:
        event, variable, state = observation
        return spell(event) if event else spell_observation(self.network.variables[variable], state or 0)

    def _add_helpers(self, events: Sequence[Term], quantities: Sequence[Term]) -> None:
        gates = Gates(len(self.network))
        self.observed = observe(self.conditions.events, gates)
        self.events = observe(events, gates)
        self.quantities = [gates.column(term) for term in quantities]
        for evidence in self.conditions.uncertain:
            if evidence.rule == "virtual":
                self._weigh(evidence, _weights(evidence), gates)
        self.network = self.network.extended(gates.finish())
        if gates.nodes:
            require_defined(self.backend, self.network, self.given + self.events)
        for evidence in self.conditions.uncertain:
            if evidence.rule == "jeffrey":
                self._apply_jeffreys_rule(evidence)

    def _weigh(self, evidence: Uncertain, weights: Sequence[Fraction], gates: Gates) -> None:
        helper = gates.likelihood(evidence.variable, weights)
        self.weighed.append((evidence, helper.position))
        self.observed.append(Observation(helper.shown_as(evidence.text), helper.position, 0))

    def _apply_jeffreys_rule(self, evidence: Uncertain) -> None:
        """It is the virtual evidence whose weights take the variable from where it stands to where it must end."""
        with self.evidence() as states:
            now = self.backend.joint(self.network, [evidence.variable.position], states).cells
        wanted = _weights(evidence)
        for state, (before, after) in enumerate(zip(now, wanted)):
            if after and not before:
                event = spell_observation(evidence.variable.variable, state)
                raise error("impossible-evidence", f"`jeffrey` gives weight to `{event}`, which is impossible here")
        gates = Gates(len(self.network))
        self._weigh(evidence, [after and after / rational(before) for before, after in zip(now, wanted)], gates)
        self.network = self.network.extended(gates.finish())

    def _refuse_open_rows(self, program: Program, targets: Sequence[int]) -> None:
        seen = [observation.variable for observation in self.given + self.events]
        relevant = self.network.ancestors(
            [*targets, *seen, *(v for column in self.quantities for v in column.variables)]
        )
        for variable in relevant.intersection(program.open_rows).difference(self.settings):
            parents = {parent: self.cut.variables[parent] for parent in self.cut.parents[variable]}
            cells = self.backend.joint(self.cut, list(parents), {}).cells
            for row in filter(cells.__getitem__, program.open_rows[variable]):
                states = Column(parents, ()).states_at(row)
                given = ", ".join(spell_observation(parents[v], state) for v, state in states.items())
                entry = f"P({spell_variable(self.cut.variables[variable].name)} | {given})"
                message = f"`do` reaches `{entry}`, which the facts leave open because its condition never occurs"
                raise error("bad-do", message, None, f"add `{entry} = …`")

    def _conflict(self) -> Error:
        # Once the tries are used up, the conflict is cut down no further.
        tries = iter(range(max(_CONFLICT_TRIES, _CONFLICT_FACTORS // len(self.network))))
        conflict = minimal_conflict(
            self.given, lambda some: next(tries, None) is not None and not self.probability(some)
        )
        texts = listing(map(self.text, conflict), most=12)
        claim = "never holds" if len(conflict) == 1 else f"cannot {'both' if len(conflict) == 2 else 'all'} hold"
        after = " after this `do`" if self.settings else ""
        return error("impossible-evidence", f"the evidence has probability 0: {texts} {claim}{after}")


def _weights(evidence: Uncertain) -> list[Fraction]:
    row = constant(evidence.distribution)
    return [rational(row.get(state, 0)) for state in range(len(evidence.variable.variable.domain))]


def minimal_conflict(
    suspects: list[Observation], conflicts: Callable[[list[Observation]], bool], kept: Sequence[Observation] = ()
) -> list[Observation]:
    """Some suspects that conflict together with `kept`, none of which can be spared (Junker's QuickXplain)."""
    if len(suspects) < 2:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    if conflicts([*kept, *first]):
        return minimal_conflict(first, conflicts, kept)
    second = minimal_conflict(second, conflicts, [*kept, *first])
    return second if conflicts([*kept, *second]) else minimal_conflict(first, conflicts, [*kept, *second]) + second
