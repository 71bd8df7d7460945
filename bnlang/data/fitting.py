"""From a model and a table of cases to a model with fitted tables."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bnlang import limits
from bnlang.arguments import require_whole
from bnlang.checker import Program
from bnlang.data.cases import Array, Batch, Columns
from bnlang.data.frames import Frame
from bnlang.data.learning import Learnt, Method, Tally, learn, shape_of, with_arrays
from bnlang.data.rewriting import rewritten
from bnlang.diagnostics import Diagnostic, counted, error, listing
from bnlang.inference import Options
from bnlang.inference.cases import Scorer
from bnlang.network import Network

__all__ = ["Fitted", "Method", "fit", "fit_frame"]

# Fewer expected cases than this are none.
_NO_CASES = 1e-9


class Fitted(NamedTuple):
    program: Program
    # Where its imports start from, and the files that it was made from.
    folder: str
    inputs: Sequence[str]
    tables: int
    cases: int
    log_likelihood: float
    objectives: Sequence[float]
    converged: bool
    starts: int
    warnings: Sequence[Diagnostic]


def fit(
    program: Program, columns: Columns, batches: Iterable[Batch], every: bool, method: Method, options: Options
) -> Fitted:
    """Fit the tables that the program leaves out, or `every` table."""
    _check(method)
    network, variables = _emptied(program, every)
    tally = _tally(columns.variables, _possible_cases(network, variables, columns, batches, options))
    if not (tally.cases >= 0).any():
        raise error("bad-cases", f"{columns.origin} has no case that shows a state")
    learnt = learn(network, variables, tally, method._replace(prior=float(method.prior)), options)
    network = with_arrays(network, {v: _tidied(network, v, table) for v, table in learnt.tables.items()})
    behind = {v: counts.sum(-1).ravel() for v, counts in learnt.counts.items()}
    comments = {v: list(map(_comment, rows.tolist())) for v, rows in behind.items()}
    warnings = list(_doubts(network, columns, learnt, behind, method))
    return Fitted(
        rewritten(program, network, comments, every),
        os.path.realpath(os.path.dirname(program.source.name)),
        list(map(os.path.abspath, program.files)),
        len(variables),
        int(tally.weights.sum()),
        learnt.log_likelihood,
        tuple(learnt.objectives),
        learnt.converged,
        learnt.starts,
        warnings,
    )


def fit_frame(program: Program, cases: Any, every: bool, method: Method, options: Options) -> Fitted:
    assert program.network is not None
    frame = Frame(cases, program.network)
    parts = (part for batch in frame.batches() for part in batch.parts(2**16))
    fitted = fit(program, frame.columns, parts, every, method, options)
    return fitted._replace(warnings=[*(note for note in frame.columns.ignored() if note.hints), *fitted.warnings])


def _check(method: Method) -> None:
    if not isinstance(method.prior, Real) or not (method.prior == 0 or 1e-100 <= method.prior <= 1e100):
        raise error("bad-option", f"`prior` is 0 or a positive number of cases, and `{method.prior}` is not")
    require_whole("restarts", method.restarts or 0, 0)
    require_whole("max_iterations", method.max_iterations, 1)


def _emptied(program: Program, every: bool) -> tuple[Network, Sequence[int]]:
    """The network without the tables that are to be fitted, and their variables."""
    network = program.network
    assert network is not None
    variables = network.visible if every else program.undefined
    if not variables:
        hint = "to replace its probabilities, use `--all` (`all=True` in Python)"
        raise error("nothing-to-fit", "every variable of the model has its probabilities already", None, hint)
    if every:
        network = Network(network.variables[: len(variables)], network.causes, [None] * len(variables))
    cells = 0
    for v in variables:
        name, span, size = network.variables[v].name, program.declarations[v], math.prod(shape_of(network, v))
        limits.require(len(network.parents[v]), limits.PARENTS, f"parents for a table of `{name}`", span)
        limits.require(cells := cells + size, limits.FITTED_CELLS, f"cells to fit, with those of `{name}`", span)
    return network, variables


def _possible_cases(
    network: Network, variables: Sequence[int], columns: Columns, batches: Iterable[Batch], options: Options
) -> Iterator[Array]:
    """The states in each batch. A case that the kept tables rule out is an error, since no fit could explain it."""
    scorer = None
    if any(table and not table.array.all() for table in network.tables):
        shapes = {v: shape_of(network, v) for v in variables}
        open_minded = with_arrays(network, {v: np.full(shape, 1 / shape[-1]) for v, shape in shapes.items()})
        scorer = Scorer(open_minded, columns.variables, [], options._replace(progress=None))
    for batch in batches:
        cases = columns.read(batch)
        if scorer and len(cases) and (logs := scorer.score(cases).log_evidence).min() == -np.inf:
            message = f"{batch.place(int(logs.argmin()))} has probability 0 under the tables that the model gives"
            raise error("impossible-evidence", message, None, "mend the row, or refit those tables too with `--all`")
        yield cases
        if options.progress and len(cases):
            options.progress(batch.share)


def _tally(variables: Sequence[int], batches: Iterable[Array]) -> Tally:
    """Repeated cases are merged as they come, so memory grows only with the distinct ones."""
    parts: list[tuple[Array, Array]] = []
    fresh = 0
    for cases in batches:
        parts.append((cases, np.ones(len(cases))))
        if (fresh := fresh + len(cases)) > max(len(parts[0][0]), 2**18):
            parts, fresh = [_merged(parts)], 0
    return Tally(variables, *_merged(parts))


def _merged(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    cases, weights = (np.ascontiguousarray(np.concatenate(each)) for each in zip(*parts))
    if not len(cases):
        return cases, weights
    rows = pa.Array.from_buffers(pa.binary(cases[0].nbytes), len(cases), [None, pa.py_buffer(cases)])
    choice = rows.dictionary_encode().indices.to_numpy()
    examples = np.empty(choice.max() + 1, np.intp)
    examples[choice] = np.arange(len(cases))
    return cases[examples], np.bincount(choice, weights)


def _tidied(network: Network, variable: int, table: Array) -> Array:
    """The table as it will be written. A yes/no row becomes one number, where that changes only rounding."""
    table = np.where(table < limits.SMALLEST_PROBABILITY, 0, table)
    if (true := network.variables[variable].domain.position(True)) is not None:
        rows = table.reshape(-1, 2)
        rests = np.array([float(1 - Decimal(repr(p))) for p in rows[:, true].tolist()])
        rows[:, 1 - true] = np.where(np.isclose(rests, rows[:, 1 - true], 1e-12, 0), rests, rows[:, 1 - true])
    return table


def _comment(cases: float) -> str:
    if cases < _NO_CASES:
        return "0 cases: uniform for want of data"
    if cases == round(cases) or (cases > 0.5 and math.isclose(cases, round(cases), rel_tol=1e-12)):
        return f"{round(cases)} case{'s' * (round(cases) != 1)}"
    return f"{cases:.1f} cases, expected" if cases >= 0.1 else f"{cases:.1g} cases, expected"


def _doubts(
    network: Network, columns: Columns, learnt: Learnt, behind: dict[int, Array], method: Method
) -> Iterator[Diagnostic]:
    def names(variables: Iterable[int]) -> str:
        return listing(network.variables[v].name for v in variables)

    if untold := [v for v, rows in behind.items() if not rows.any()]:
        message = f"no case says anything about {names(untold)}, so uniform tables stand in"
        yield Diagnostic("no-cases", message, None, ("add a column for each, or for a descendant",), severity="warning")
    empty = {v: count for v, rows in behind.items() if rows.any() and (count := int((rows < _NO_CASES).sum()))}
    if empty and not method.prior:
        message = f"no case reaches {counted(sum(empty.values()), 'row')} of {names(empty)}, so uniform rows stand in"
        yield Diagnostic("no-cases", message, None, ("a comment marks each in the fitted model",), severity="warning")
    if hidden := [v for v in behind if v not in columns.positions and v not in untold]:
        message = f"no column shows {names(hidden)}, so the cases may not tell which state is which"
        yield Diagnostic("no-cases", message, None, ("read the fitted tables to name them",), severity="warning")
    if not learnt.converged:
        message = f"EM did not converge in {counted(method.max_iterations, 'iteration')}"
        yield Diagnostic("not-converged", message, None, ("raise `--max-iterations`",), severity="warning")
