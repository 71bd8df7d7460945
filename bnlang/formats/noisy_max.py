"""GeNIe's noisy-max: each parent and the leak draw a state of the child, and the first-listed of them wins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from bnlang import limits
from bnlang.diagnostics import Span, error
from bnlang.formats import cells
from bnlang.formats.draft import Cells, Draft, Family, Floats
from bnlang.network import Domain, Variable

# A gate with more cells than this becomes a chain, which takes in one parent at a time.
_WIDEST = 2**16


def define(draft: Draft, name: str, parents: Sequence[str], strengths: Sequence[str], text: str, span: Span) -> None:
    child, *causes = (draft.variables[draft.find(each, name, span)] for each in (name, *parents))
    if len({cause.name for cause in causes}) < len(causes):
        raise error("repeated-name", f"the table of `{name}` lists a parent twice", span)
    sizes = [len(cause.states) for cause in causes]
    *starts, total = accumulate(sizes, initial=0)
    if len(strengths) != total or any(
        set(strengths[start : start + size]) != set(map(str, range(size))) for start, size in zip(starts, sizes)
    ):
        raise error("malformed-file", f"the strengths of `{name}` do not rank the states of each parent", span)
    numbered = Variable("distribution", Domain(str(i + 1) for i in range(total + 1)))
    parameters = Family(child, [numbered], (total + 1, len(child.states)), span)
    with np.errstate(all="ignore"):
        given = draft.table(parameters, cells.child_fastest(text, parameters)).array
    # The distributions come in the order of rank, and tables go in the order of states.
    draws = [
        given[start + np.argsort([int(s) for s in strengths[start : start + size]])]
        for start, size in zip(starts, sizes)
    ]
    leak = given[-1:]
    if len(sizes) <= 1 or (len(sizes) <= limits.PARENTS and math.prod(sizes) * len(child.states) <= _WIDEST):
        draft.define(name, parents, span, partial(_strongest, leak, draws))
        return
    before: list[str] = []
    for parent, draw in zip(parents, draws):
        link = name if parent == parents[-1] else f"{name} up to {parent}"
        if link != name:
            draft.declare(link, child.states, span, helper=True)
        draft.define(link, [*before, parent], span, partial(_strongest, None if before else leak, [draw]))
        before = [link]


def _strongest(leak: Floats | None, draws: Sequence[Floats], family: Family) -> Cells:
    """With no leak, the first parent is the strongest state so far. Nothing is subtracted, so tiny chances survive."""
    size = family.shape[-1]
    table = np.eye(size) if leak is None else leak
    for draw in draws:
        if table[table > 0].min() * draw[draw > 0].min() < limits.SMALLEST_PROBABILITY:
            message = f"the parameters of `{family.child.name}` multiply to below {limits.SMALLEST_PROBABILITY}"
            raise error("limit", message, family.span)
        table = (table[:, None] * (draw + _weaker(draw)) + _weaker(table)[:, None] * draw).reshape(-1, size)
    return Cells(table)


def _weaker(rows: Floats) -> Floats:
    """For each state, the chance of a later one."""
    tails = np.zeros_like(rows)
    tails[:, :-1] = rows[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return tails
