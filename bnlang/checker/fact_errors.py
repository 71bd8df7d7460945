"""Why some facts give no model."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from bnlang.checker.blocks import Block
from bnlang.checker.entries import Entries
from bnlang.checker.equations import Stated, linear_form, value_at
from bnlang.checker.facts import Fact
from bnlang.checker.linear import System
from bnlang.diagnostics import Error, Fix, Label, Span, error, listing
from bnlang.network import Network, graph
from bnlang.network.spelling import spell_variable
from bnlang.numbers import decimal


def unsolved(fact: Fact, lacking: Sequence[Entries], network: Network) -> Error:
    texts = listing(islice((text for entries in lacking for text in entries.open_texts()), 1000))
    hints = _edge_hints(fact, network)
    if fact.independent:
        pair = listing(network.variables[variable].name for variable in fact.independent)
        message = f"`{fact.text}` is not an entry, since no edge relates {pair}; it leaves {texts} open"
        span, edge = fact.claim.span, _edge(fact.independent, network)
        start = span.source.line(span.line).start
        fix = Fix(f"Add the edge `{edge}`", Span(span.source, start, start), f"{edge}\n")
        return error("missing-edge", message, None, *hints, "otherwise give the open entries themselves", fixes=[fix])
    if (target := fact.claim.target) is not None and network.causes[target] and not hints:
        parents = listing(network.variables[parent].name for parent in network.causes[target])
        hints = [
            f"this line is a fact: an entry of `{network.variables[target].name}` has just {parents} after its bar"
        ]
    why = "the facts are too few" if len(lacking) == 1 else "the facts are too few, or not linear in them"
    return error(
        "too-few-facts", f"nothing fixes {texts}: {why}", None, "give more of these entries, or another fact", *hints
    )


def disagreement(fact: Fact, actual: Fraction, used: Sequence[Fact], network: Network) -> Error:
    message = f"the other lines make `{fact.text}` {decimal(actual, 9)}, not {decimal(fact.value, 9)}"
    hint = f"to check a rounded figure, write `assert {fact.text} ≈ {decimal(actual, 3)}`"
    others = [other for other in used if other is not fact and other.needs & fact.needs]
    labels = [Label(other.claim.span, "another fact") for other in others[:4]]
    return error("bad-fact", message, None, *_edge_hints(fact, network), hint, labels=labels)


def impossible(block: Block, used: Stated, network: Network) -> Error:
    """The error for a solution outside [0, 1], with the values that the last fact could have had."""
    *others, (fact, equation) = used
    system = System([*block.constraints(), *(linear_form(other) for _, other in others)])
    # One unknown is now free, and every cell is a straight line in it.
    lines = [(system.value(cell), system.value(cell, 1) - system.value(cell)) for cell in range(block.cells)]
    low = max(-start / Fraction(slope) for start, slope in lines if slope > 0)
    high = min(-start / Fraction(slope) for start, slope in lines if slope < 0)
    ends = []
    for free in (low, (low + high) / 2, high):
        cells = [start + slope * free for start, slope in lines]
        if min(cells) >= 0 and (value := value_at(equation, cells)) is not None:
            ends.append(value)
    hints = [f"given the other lines, it lies between {decimal(min(ends))} and {decimal(max(ends))}"] if ends else []
    labels = [Label(other.claim.span, "another fact") for other, _ in others[:8]]
    message = f"`{fact.text}` cannot be {decimal(fact.value)}: an entry would lie outside [0, 1]"
    return error("bad-fact", message, fact.claim.span, *hints, *_edge_hints(fact, network), labels=labels)


def _edge_hints(fact: Fact, network: Network) -> list[str]:
    """The edge whose absence may be all that makes this line a fact."""
    target, row = fact.claim.target, fact.claim.row
    if target is not None and row and target not in row and not fact.independent:
        effects = graph.reachable(network.children, [target])
        strangers = [variable for variable in row if variable not in network.causes[target]]
        if strangers and effects.isdisjoint(strangers):
            return [f"if this line is meant as an entry, add the edge `{_edge((strangers[0], target), network)}`"]
    return [f"if they are related, add the edge `{_edge(fact.independent, network)}`"] if fact.independent else []


def _edge(ends: tuple[int, int], network: Network) -> str:
    return " -> ".join(spell_variable(network.variables[end].name) for end in ends)
