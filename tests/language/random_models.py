"""Random models as source text, with their joint distribution worked out apart from the product."""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st


class RandomModel(NamedTuple):
    source: str
    states: dict
    parents: dict
    tables: dict

    def worlds(self, do=None):
        """Each full assignment with its probability."""
        do = do or {}
        for choice in itertools.product(*self.states.values()):
            world = dict(zip(self.states, choice))
            factors = (
                world[name] == do[name] if name in do else table[tuple(map(world.get, self.parents[name]))][world[name]]
                for name, table in self.tables.items()
            )
            yield world, math.prod(factors, start=Fraction(1))

    def chance(self, holds, do=None):
        return sum((p for world, p in self.worlds(do) if holds(world)), Fraction(0))


@st.composite
def models(draw, most=5):
    """Zeros, one-state variables, disconnected parts, all three ways to give probabilities, in any order."""
    names = [f"V{n}" for n in range(draw(st.integers(2, most)))]
    kinds = [("true", "false"), ("true", "false"), ("0", "1", "2"), ("only",)]
    states = {name: draw(st.sampled_from(kinds)) for name in names}
    parents, tables, lines = {}, {}, []
    for position, name in enumerate(names):
        parents[name] = draw(st.lists(st.sampled_from(names[:position]), unique=True, max_size=2)) if position else []
        lines.append(f"variable {name}: " + ", ".join(f'"{state}"' for state in states[name]))
        rows = {}
        for row in itertools.product(*(states[parent] for parent in parents[name])):
            weights = draw(st.lists(st.integers(0, 4), min_size=len(states[name]), max_size=len(states[name])))
            weights[0] += not any(weights)
            rows[row] = {state: Fraction(weight, sum(weights)) for state, weight in zip(states[name], weights)}
        tables[name] = rows
        lines += _definition(draw, name, parents[name], rows)
    return RandomModel("\n".join(draw(st.permutations(lines))), states, parents, tables)


def _definition(draw, name, parents, rows):
    texts = {row: f"[{', '.join(map(str, chances.values()))}]" for row, chances in rows.items()}
    if not parents:
        return [f"P({name}) = {texts[()]}"]
    edge = f"{', '.join(parents)} -> {name}"
    events = {row: [f"{parent} = {state}" for parent, state in zip(parents, row)] for row in rows}
    form = draw(st.sampled_from(["entries", "table", "formula"]))
    if form == "entries":
        return [edge, *(f"P({name} | {', '.join(events[row])}) = {text}" for row, text in texts.items())]
    if form == "table":
        body = "; ".join(f"{', '.join(row)}: {text}" for row, text in texts.items())
        return [edge, f"P({name} | {', '.join(parents)}) {{ {body} }}"]
    return [
        edge,
        f"{name} ~ " + "".join(f"if {' and '.join(events[r])} then {t} else " for r, t in texts.items()) + "uniform",
    ]


def observations(model, most=2):
    names = st.lists(st.sampled_from(list(model.states)), unique=True, max_size=most)
    return names.flatmap(lambda some: st.fixed_dictionaries({n: st.sampled_from(model.states[n]) for n in some}))


def matches(states):
    return lambda world: all(world[name] == state for name, state in states.items())


def spelled(states):
    return ", ".join(f"{name} = {state}" for name, state in states.items())


@st.composite
def events(draw, model):
    """An event as text and as a test on a world: a conjunction, or something that is not one."""
    first, second = (draw(observations(model).filter(bool)) for _ in range(2))
    return draw(
        st.sampled_from(
            [
                (spelled(first), matches(first)),
                (f"not ({spelled(first)})", lambda world: not matches(first)(world)),
                (f"({spelled(first)}) or ({spelled(second)})", lambda w: matches(first)(w) or matches(second)(w)),
            ]
        )
    )
