"""The symbols of one explanation, in the style in which its question was written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from bnlang.checker import Program
from bnlang.interpreter.working import Event, Probability
from bnlang.network import Network
from bnlang.network.spelling import spell_observation, spell_state, spell_variable
from bnlang.terms.events import conjuncts, single_state
from bnlang.terms.notation import OR, spell
from bnlang.terms.term import Apply, Term, Var


class Symbols:
    """One who writes `j` reads `j` and `¬a`. Otherwise names are in full."""

    def __init__(self, program: Program, network: Network, written: Iterable[Term]) -> None:
        self.scope, self.network = program.scope, network
        self.short = any(map(_has_letter, written))
        self.legend: dict[str, str] = {}

    def variable(self, position: int) -> Event:
        letter = self._letter(position)
        if letter and (found := self.scope.readings(letter.upper())) and [r[:2] for r in found] == [(position, None)]:
            return Event(letter.upper())
        return Event(spell_variable(self.network.variables[position].name))

    def state(self, position: int, state: int) -> Event:
        variable = self.network.variables[position]
        name = spell_variable(variable.name)
        if not variable.domain.is_yes_no:
            return Event(name, spell_state(variable, state))
        if letter := self._letter(position):
            self.legend[letter] = spell_observation(variable, variable.domain.values.index(True))
        return Event(letter or name, negated=not variable.domain.values[state])

    def states(self, states: Mapping[int, int]) -> list[Event]:
        return [self.state(*each) for each in states.items()]

    def events(self, terms: Sequence[Term]) -> list[Event]:
        """Each part on its own, unless they are so many that the question's own words are shorter."""
        parts = list(conjuncts(terms))
        if len(parts) > 12 and len(parts) > len(terms):
            return [Event(spell(term, OR)) for term in terms]
        return [self.state(*found) if (found := single_state(part)) else Event(spell(part, OR)) for part in parts]

    def entry(self, variable: int, states: Mapping[int, int]) -> Probability:
        """An entry of a table. A variable that has no state here stands for each of its states."""
        own, *parents = (
            self.state(v, states[v]) if v in states else self.variable(v)
            for v in (variable, *self.network.causes[variable])
        )
        return Probability([own], parents)

    def _letter(self, position: int) -> str | None:
        variable, scope = self.network.variables[position], self.scope
        letter = variable.name[:1].lower()
        if not self.short or letter in scope.variables or letter in scope.lets or not variable.domain.is_yes_no:
            return None
        return letter if [reading.variable for reading in scope.readings(letter)] == [position] else None


def _has_letter(term: Term) -> bool:
    if isinstance(term, Apply):
        return not term.alias and any(map(_has_letter, term.operands))
    text = term.span.text
    return isinstance(term, Var) and len(text) == 1 and text.islower() and text != term.variable.name and not term.alias
