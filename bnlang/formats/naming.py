"""Names that a format cannot spell are mapped to ones that it can, without collisions, and reported."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple
from unicodedata import combining, normalize

from bnlang.diagnostics import Diagnostic, counted, listing
from bnlang.network import Domain, Network, state_value
from bnlang.numbers import decimal

Respelling = Callable[[Sequence[str]], list[str]]

_SIGNS = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "plus", "%": "pct", "-": "minus"}
_CONTROL = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Spelling(NamedTuple):
    """What a format makes of all the variables' names, of one variable's states, and of a note."""

    variables: Respelling
    states: Respelling
    note: Callable[[str], str]
    # Whether a state may be a number such as `1/3`.
    fractions: bool = False


def each(spell: Callable[[str], str], key: Callable[[str], object] = state_value) -> Respelling:
    """Names that `spell` leaves alone come first, and others that would share a `key` get a number."""

    def respell(names: Sequence[str]) -> list[str]:
        spelled = list(map(spell, names))
        taken: set[object] = set()
        tried: Counter[str] = Counter()
        for i in sorted(range(len(names)), key=lambda i: spelled[i] != names[i]):
            stem = spelled[i]
            while key(spelled[i]) in taken:
                tried[stem] += 1
                spelled[i] = spell(f"{stem}_{tried[stem] + 1}")
            taken.add(key(spelled[i]))
        return spelled

    return respell


def matching(pattern: str, prefix: str) -> Callable[[str], str]:
    """A name stays if it matches, and else becomes the nearest word of ASCII that does, with `prefix` if need be."""
    fits = re.compile(pattern, re.ASCII).fullmatch

    def spell(name: str) -> str:
        if fits(name):
            return name
        plain = "".join(letter for letter in normalize("NFKD", name) if not combining(letter))
        plain = re.sub(r"[<>]=?|[≤≥+%]|^-(?=[0-9])", lambda sign: f" {_SIGNS[sign[0]]} ", plain)
        word = "_".join(re.findall("[A-Za-z0-9]+", plain))
        return word if word[:1].isalpha() and fits(word) else f"{prefix}_{word}".rstrip("_")

    return spell


def one_line(name: str) -> str:
    """Any text but control characters."""
    return _CONTROL.sub(" ", name) or "unnamed"


def lines(note: str) -> str:
    return "\n".join(_CONTROL.sub(" ", line) for line in note.splitlines())


def respelled(network: Network, spelling: Spelling, title: str) -> tuple[Network, list[Diagnostic]]:
    """The network as the format called `title` can hold it, and a warning for each kind of change."""
    names = spelling.variables([variable.name for variable in network.variables])
    domains = {domain: _respelled_domain(domain, spelling) for domain in {v.domain for v in network.variables}}
    changes = {
        old: ", ".join(f"`{a}` is now `{b}`" for a, b in zip(old.states, new.states) if a != b)
        for old, new in domains.items()
    }
    owners: dict[str, list[str]] = {}
    variables, renamed, reworded = [], [], []
    for old, name in zip(network.variables, names):
        owners.setdefault(changes[old.domain], []).append(old.name)
        note = old.note
        if spelling.note(note).split() != note.split():
            reworded.append(old.name)
        if name != old.name:
            renamed.append(f"`{old.name}` is now `{name}`")
            note = f"{old.name}\n{note}".strip()
        variables.append(old._replace(name=name, domain=domains[old.domain], note=spelling.note(note)))
    restated = [f"in {listing(names, most=len(names))}, {change}" for change, names in owners.items() if change]
    warnings = []
    if renamed:
        message = f"renamed {counted(len(renamed), 'variable')} that {title} cannot spell"
        warnings.append(Diagnostic("renamed", message, None, tuple(renamed), severity="warning"))
    if restated:
        message = f"renamed states that {title} cannot spell"
        warnings.append(Diagnostic("renamed", message, None, tuple(restated), severity="warning"))
    if reworded:
        message = f"{title} cannot hold the label or description of {listing(reworded, most=len(network))} as it is"
        warnings.append(Diagnostic("not-kept", message, severity="warning"))
    return Network(variables, network.parents, network.tables), warnings


def _respelled_domain(domain: Domain, spelling: Spelling) -> Domain:
    # A file that does not know `10%` and `1/4` for numbers needs plain decimals.
    plain = [
        state
        if spelling.fractions or isinstance(value, bool | str) or value == state_value(state)
        else decimal(value, 17)
        for state, value in zip(domain.states, domain.values)
    ]
    states = tuple(spelling.states(plain))
    if states == domain.states:
        return domain
    kept = zip(states, domain.states, domain.values)
    return Domain(states, [value if new == old else state_value(new) for new, old, value in kept])
