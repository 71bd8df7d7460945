"""The names that one file can see, and what each shorthand could stand for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from bnlang.diagnostics import Source, Span
from bnlang.network import Domain, Variable
from bnlang.syntax import ast
from bnlang.terms.term import Term


class Mention(NamedTuple):
    """One use of a name, for editors. In a loop, one span can have several."""

    span: Span
    # `variable`, `family`, `label`, `state`, `let` or `loop`
    kind: str
    # The name that it stands for, in full.
    name: str
    # The variable, or the one whose state or member it names.
    variable: int | None = None
    # The state that it names or asserts.
    state: int | None = None
    # `lowered`, `letter` or `state`, if it is a shorthand.
    shorthand: str | None = None


class Let:
    def __init__(self, name: ast.Name, value: ast.Expression, scope: Scope) -> None:
        self.name, self.value, self.scope = name, value, scope
        self.term: Term | None = None
        self.failed = False


class Reading(NamedTuple):
    """What a name stands for: a variable, or the event that it has a state."""

    variable: int
    state: int | None = None
    shorthand: str | None = None


class Scope:
    def __init__(self, declared: list[Variable], mentions: dict[Mention, None] | None) -> None:
        # The variables of all files, by position.
        self.declared = declared
        self.mentions = mentions
        self.variables: dict[str, int] = {}
        self.families: dict[str, list[int]] = {}
        self.labels: dict[str, Span] = {}
        self.lets: dict[str, Let] = {}
        # Names from statements that failed. Not knowing one of these is no new mistake.
        self.doubtful: set[str] = set()
        self.lacks_an_import = False
        # This file and all that it imports.
        self.sources: set[Source] = set()

    def include(self, other: Scope) -> None:
        self.variables |= other.variables
        self.labels |= other.labels
        self.sources |= other.sources
        self.doubtful |= other.doubtful
        self.lacks_an_import |= other.lacks_an_import
        for family, members in other.families.items():
            self.families[family] = list(dict.fromkeys(self.families.get(family, []) + members))

    def mention(self, *fields: object) -> None:
        if self.mentions is not None:
            self.mentions[Mention(*fields)] = None  # type: ignore[arg-type]

    def reset(self) -> None:
        """Forget what was worked out before all variables were declared."""
        for name in ("initials", "owners"):
            self.__dict__.pop(name, None)

    @cached_property
    def initials(self) -> dict[str, list[str]]:
        """The plain variables and the families that start with each letter."""
        members = {member for family in self.families.values() for member in family}
        initials: dict[str, list[str]] = {}
        for name in [*(name for name, v in self.variables.items() if v not in members), *self.families]:
            initials.setdefault(name[:1].lower(), []).append(name)
        return initials

    @cached_property
    def owners(self) -> dict[str, list[list[int]]]:
        """For each state's name, the variables that have it, in groups that share their states."""
        groups: dict[Domain, list[int]] = {}
        for position in self.variables.values():
            groups.setdefault(self.declared[position].domain, []).append(position)
        owners: dict[str, list[list[int]]] = {}
        for domain, group in groups.items():
            for state in domain.states:
                owners.setdefault(state, []).append(group)
        return owners

    def readings(self, word: str) -> list[Reading]:
        """The different things that a shorthand stands for. It is usable if there is just one."""
        found = [Reading(v, self.declared[v].domain.states.index(word), "state") for v in self._sole_owner(word)]
        for name, shorthand in self.heads(word, self.variables):
            if reading := self.shortened(word, self.variables[name], shorthand):
                found.append(reading)
        return list({reading[:2]: reading for reading in reversed(found)}.values())

    def heads(self, word: str, among: Iterable[str]) -> list[tuple[str, str]]:
        """The names that `word` is short for, each with the kind of shorthand."""
        raised = word[:1].upper() + word[1:]
        found = [(raised, "lowered")] if raised != word else []
        if len(word) == 1 and len(starting := self.initials.get(word.lower(), [])) == 1:
            found.append((starting[0], "letter"))
        return [(name, shorthand) for name, shorthand in found if name in among]

    def shortened(self, word: str, variable: int, shorthand: str) -> Reading | None:
        """A capital letter is the variable. In lower case it is true, if it is a yes/no variable."""
        if shorthand == "letter" and not word.islower():
            return Reading(variable, None, shorthand)
        true = self.declared[variable].domain.position(True)
        return None if true is None else Reading(variable, true, shorthand)

    def _sole_owner(self, state: str) -> list[int]:
        groups = self.owners.get(state, [])
        return groups[0] if len(groups) == 1 and len(groups[0]) == 1 else []

    def is_doubtful(self, word: str) -> bool:
        if self.lacks_an_import or word in self.doubtful or word[:1].upper() + word[1:] in self.doubtful:
            return True
        return len(word) == 1 and any(name[:1].lower() == word.lower() for name in self.doubtful)
