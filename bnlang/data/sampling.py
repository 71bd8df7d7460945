"""Independent cases from a model, as tables."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang import checker
from bnlang.checker import Program
from bnlang.checker.questions import within
from bnlang.data.frames import from_arrow, require_kind
from bnlang.diagnostics import error
from bnlang.inference import Options
from bnlang.inference.draws import draw
from bnlang.interpreter import Interpreter
from bnlang.interpreter.queries import Queries
from bnlang.terms.term import Ask, Conditions


def conditions_of(program: Program, text: str, others: Conditions, options: Options) -> Conditions:
    """What `text` says after a bar, together with the states and settings of `others`."""
    if not text.strip():
        return others
    assert program.network is not None
    term = checker.ask(program, "marginals(*)", text).term
    assert isinstance(term, Ask)
    conditions = within(others, Interpreter(program, options).conditions(term))
    checker.check_settings(conditions, program.network, program.from_entries)
    return conditions


def sample(program: Program, conditions: Conditions, count: int, options: Options) -> Iterator[pa.Table]:
    """One or more tables with `count` rows in all, and a column of categories for each variable."""
    assert program.network is not None
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
        raise error("bad-option", f"the number of cases is a whole number from 0 up, and `{count}` is not")
    if not (visible := program.network.visible):
        raise error("bad-option", "this model has no variables to sample")
    quiet = options._replace(progress=None)
    scene = Queries(program, quiet).scene(conditions, visible)
    with scene.evidence() as evidence:
        chunks = draw(scene.network, evidence, count, quiet)
    variables = scene.network.variables[: len(visible)]
    labels = {domain: pa.array(domain.states) for domain in {variable.domain for variable in variables}}
    small, done = np.min_scalar_type(-max(map(len, labels))), 0
    for chunk in chunks if count else [np.empty((0, len(visible)))]:
        states = chunk.T[: len(visible)].astype(small)
        columns = [pa.DictionaryArray.from_arrays(s, labels[v.domain], safe=False) for s, v in zip(states, variables)]
        yield pa.table(columns, names=list(program.network.index))
        done += len(chunk)
        if options.progress and count:
            options.progress(done / count)


def sample_frame(program: Program, conditions: Conditions, count: int, kind: str, options: Options) -> Any:
    require_kind(kind)
    return from_arrow(pa.concat_tables(sample(program, conditions, count, options)), kind)
