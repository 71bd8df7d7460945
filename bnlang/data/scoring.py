"""Posteriors for each row of a table of cases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from bnlang.checker import Program
from bnlang.data.cases import Array, Batch, Columns
from bnlang.data.frames import Frame, with_columns
from bnlang.diagnostics import Diagnostic, ImpossibleEvidence, counted, error, listing
from bnlang.inference import Options
from bnlang.inference.cases import Scorer, Scores
from bnlang.interpreter.queries import Queries
from bnlang.terms.term import Conditions

REASON = "unscored_reason"
_PART_CELLS = 2**20
# Closer than this, two probabilities differ by rounding, and the earlier state is the likeliest.
_TIE = 1e-12


class Scoring:
    """Scores the batches of one table, and keeps count of the rows that cannot be scored."""

    def __init__(self, program: Program, columns: Columns, targets: Sequence[int], options: Options) -> None:
        if not targets:
            raise error("bad-option", "`score` needs a target")
        self._queries, self._progress = Queries(program, options._replace(progress=None)), options.progress
        self.network = network = self._queries.scene(Conditions(), targets).network
        self.columns, self.targets = columns, targets
        # A target's own column is evidence for the others only. The targets that have none share one run.
        groups = [[v] for v in targets if v in columns.positions] + [[v for v in targets if v not in columns.positions]]
        self._scorers = [
            Scorer(network, [v for v in columns.variables if v not in group], group, self._queries.options)
            for group in sorted(filter(None, groups), key=lambda group: targets.index(group[0]))
        ]
        self.names = []
        for variable in (network.variables[v] for v in targets):
            self.names += [
                *(f"P({variable.name}={state})" for state in variable.states),
                f"most_likely({variable.name})",
            ]
        self._labels = [", ".join(network.variables[v].name for v in scorer.targets) for scorer in self._scorers]
        suffixes = [f" for {label}" for label in self._labels] if self._scorers[1:] else [""]
        self.names += [*(f"log P(evidence{suffix})" for suffix in suffixes), REASON]
        self.rows = self.impossible = 0
        self._first_impossible: tuple[str, dict[int, int]] | None = None

    def results(self, batches: Iterable[Batch]) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Some rows at a time, and their new columns."""
        rows, done = min(max(_PART_CELLS // (len(self.names) + len(self.columns.variables)), 256), 2**15), 0.0
        for batch in batches:
            parts = list(batch.parts(rows))
            for number, part in enumerate(parts, 1):
                yield part.table, self._score(part)
                if self._progress and len(part.table):
                    self._progress(done + (batch.share - done) * number / len(parts))
            done = batch.share if len(batch.table) else done

    def scored(self, batches: Iterable[Batch]) -> Iterator[pa.Table]:
        return (with_columns(*pair) for pair in self.results(batches))

    def notes(self) -> list[Diagnostic]:
        """What is to be said of the header."""
        found = self.columns.ignored(but=self.names)
        if again := [name for name in self.names if name in self.columns.names]:
            found.append(Diagnostic("not-kept", f"new scores replace those in {listing(again)}", severity="warning"))
        return found

    def failures(self) -> list[Diagnostic]:
        """An error for the impossible rows so far, with the conflict in the first."""
        if self._first_impossible is None:
            return []
        place, states = self._first_impossible
        message = f"{self.impossible:,} of {counted(self.rows, 'row')} had impossible evidence, and got no results"
        hints = [f"column `{REASON}` marks each"]
        try:
            self._queries.probability([], [], Conditions(states=states))
        except ImpossibleEvidence as conflict:
            hints.insert(0, f"in {place}, {conflict.diagnostics[0].message}")
        return [Diagnostic("impossible-evidence", message, None, tuple(hints))]

    def _score(self, batch: Batch) -> pa.Table:
        cases, count = self.columns.read(batch), len(batch.table)
        answers: dict[int, list[pa.Array]] = {}
        logs, unscored = [], np.zeros(count, bool)
        for scorer in self._scorers:
            evidence = cases[:, [v not in scorer.targets for v in self.columns.variables]]
            scores = scorer.score(evidence) if count else self._nothing(scorer.targets)
            impossible = scores.log_evidence == -np.inf
            gaps = impossible if impossible.any() else None
            for target, posterior in zip(scorer.targets, scores.posteriors):
                answers[target] = self._answers(target, posterior.T, gaps)
            # Rounding may take a certainty past 1.
            logs.append(pa.array(np.minimum(scores.log_evidence, 0), mask=gaps))
            unscored |= impossible
            if gaps is not None and self._first_impossible is None:
                row = int(impossible.argmax())
                states = {v: state for v, state in zip(scorer.columns, evidence[row].tolist()) if state >= 0}
                self._first_impossible = batch.place(row), states
        self.rows += count
        self.impossible += int(unscored.sum())
        reasons = pa.array(["impossible evidence: it has probability 0"]).take(
            pa.array(np.zeros(count, "i1"), mask=~unscored)
        )
        return pa.table([*(column for v in self.targets for column in answers[v]), *logs, reasons], names=self.names)

    def _nothing(self, targets: Sequence[int]) -> Scores:
        return Scores([np.empty((0, self.network.sizes[v])) for v in targets], np.empty(0))

    def _answers(self, target: int, shares: Array, gaps: Array | None) -> list[pa.Array]:
        best = (shares >= shares.max(0) * (1 - _TIE)).argmax(0)
        likeliest = pa.array(self.network.variables[target].states).take(pa.array(best, mask=gaps))
        return [*(pa.array(share, mask=gaps) for share in shares), likeliest]


def score_frame(program: Program, cases: Any, targets: Sequence[int], options: Options) -> tuple[Any, list[Diagnostic]]:
    """The scored table, and a warning if a column's name looks like a slip for a variable's."""
    assert program.network is not None
    frame = Frame(cases, program.network)
    scoring = Scoring(program, frame.columns, targets, options)
    added = pa.concat_tables(new for _, new in scoring.results(frame.batches()))
    return frame.with_columns(added), [note for note in scoring.notes() if note.hints]
