"""Refuses a `do` whose answer would mislead."""

from __future__ import annotations

from collections.abc import Collection

from bnlang.diagnostics import Label, error
from bnlang.network import Network, graph
from bnlang.network.spelling import spell_variable
from bnlang.terms.term import Conditions, Setting, Term, answers_in


def check_interventions(term: Term, network: Network, from_entries: Collection[int]) -> None:
    for ask in answers_in(term):
        check_settings(ask.conditions, network, from_entries)


def check_settings(conditions: Conditions, network: Network, from_entries: Collection[int]) -> None:
    """`from_entries` are the variables whose parents are known only from what follows the bar in their entries."""
    for setting in conditions.settings:
        _refuse_observed(setting, conditions, network)
        _refuse_counterfactual(setting, network)
        _refuse_unknown_direction(setting, network, from_entries)


def _refuse_observed(setting: Setting, conditions: Conditions, network: Network) -> None:
    labels = [
        Label(event.span, "observed here") for event in conditions.observed if setting.variable in event.variables
    ]
    if labels or setting.variable in conditions.states:
        message = f"`{network.variables[setting.variable].name}` is both set by `do` and observed"
        raise error("bad-do", message, setting.span, "keep one of the two", labels=labels[:1])


def _refuse_counterfactual(setting: Setting, network: Network) -> None:
    if not setting.earlier:
        return
    effects = graph.reachable(network.children, [setting.variable])
    for event in setting.earlier:
        for position, effect in event.variables.items():
            if position in effects:
                cause = network.variables[setting.variable].name
                message = f"this reads as a counterfactual: `{effect.name}` is given first, and `{cause}` affects it"
                hint = f"to observe `{effect.name}` after the intervention, write it after the bar, beside `do(…)`"
                raise error("bad-do", message, setting.span, hint, labels=[Label(event.span, "given here")])


def _refuse_unknown_direction(setting: Setting, network: Network, from_entries: Collection[int]) -> None:
    variable = setting.variable
    links = [(parent, variable) for parent in network.parents[variable]]
    links += [(variable, child) for child in network.children[variable]]
    for parent, child in links:
        if child in from_entries:
            cause, effect = (spell_variable(network.variables[v].name) for v in (parent, child))
            causes = ", ".join(spell_variable(network.variables[v].name) for v in network.parents[child])
            message = f"`do` needs to know whether `{cause}` causes `{effect}`, and entries do not say"
            raise error("bad-do", message, setting.span, f"if it does, add the edge `{causes} -> {effect}`")
