"""Independent cases from a model, as tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from bnlang import checker
from bnlang.checker import Program
from bnlang.checker.questions import within
from bnlang.data.cases import Array, categories
from bnlang.data.frames import from_arrow, require_kind
from bnlang.diagnostics import error
from bnlang.inference import Options, cost
from bnlang.inference.draws import draw
from bnlang.interpreter import Interpreter
from bnlang.interpreter.queries import Queries
from bnlang.network import Variable
from bnlang.terms.term import Conditions


def conditions_of(program: Program, text: str, others: Conditions, options: Options) -> Conditions:
    """What `text` says after a bar, together with the states and settings of `others`."""
    if not text.strip():
        return others
    assert program.network is not None
    conditions = within(others, Interpreter(program, options).conditions(checker.ask_marginals(program, text)))
    checker.check_settings(conditions, program.network, program.from_entries)
    return conditions


def sample(
    program: Program, conditions: Conditions, count: int, options: Options
) -> tuple[Iterator[Array], Sequence[Variable]]:
    """One or more matrices with `count` columns in all, and the variables whose states their rows hold."""
    assert program.network is not None
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
        raise error("bad-option", f"the number of cases is a whole number from 0 up, and `{count}` is not")
    if not (visible := program.network.visible):
        raise error("bad-option", "this model has no variables to sample")
    quiet = options._replace(progress=None)
    scene = Queries(program, quiet).scene(conditions, visible)
    with scene.evidence() as evidence:
        drawn = draw(scene.network, evidence, count, options)

    def chunks() -> Iterator[Array]:
        done, small = 0, np.min_scalar_type(-max(scene.network.sizes[: len(visible)]) - 1)
        for chunk in drawn if count else [np.empty((0, len(visible)))]:
            yield chunk.T[: len(visible)].astype(small)
            done += len(chunk)
            if options.progress and count:
                options.progress(done / count)

    return chunks(), scene.network.variables[: len(visible)]


def sample_frame(program: Program, conditions: Conditions, count: int, kind: str, options: Options) -> Any:
    require_kind(kind)
    chunks, variables = sample(program, conditions, count, options)
    if (need := 3 * int(count) * len(variables)) > (limit := cost.memory_limit(options, need)):
        hint = "`bnlang sample` writes any number of cases to a file"
        raise cost.refusal("this table", f"{cost.size(need)} of memory", cost.size(limit), hint)
    [table] = categories([np.concatenate(list(chunks), axis=1)], variables)
    return from_arrow(table, kind)
