"""A plan: an order of elimination turned into products of factors. It sees scopes and sizes, never numbers.

Factors are numbered, the given ones first. Small buckets are *fused*: all that do not wait for one another are worked
out together (`fused.py`). The others become steps, each a product of two stacks of matrices (`program.py`).
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Collection, Sequence
from math import prod
from typing import NamedTuple

from bnlang.inference.ordering import Bucket, Scope, Sizes

# The variable that counts the cases of a batch. Its size in a plan is only a guess at the number of cases.
CASE = -1

# Up to this many cells, a bucket costs less when fused than as steps of its own.
FUSED_CELLS = 512
# Fusing takes memory for every cell. Past this many in all, it is kept for the very small.
_FUSED_TOTAL = 2**21
_ALWAYS_FUSED = 32
# So many mantissas can be multiplied without underflow.
_FUSED_FACTORS = 256
# A step's calls take as long as moving this many cells.
_CALL_CELLS = 2000
_THREADED = 2**17
# How many factors are considered as the partner of the smallest.
_PARTNERS = 16


class Clique(NamedTuple):
    """A fused bucket. Its axes are those of its result, and then those that it eliminates."""

    level: int
    result: int
    factors: Sequence[int]
    axes: Scope
    dims: tuple[int, ...]
    cells: int


class Layout(NamedTuple):
    """How a factor is laid out for the step that uses it."""

    dims: tuple[int, ...]
    # The order in which the step wants the axes, if it is another.
    axes: tuple[int, ...] | None
    shape: tuple[int, ...]
    # Whether a view with other strides would not do.
    dense: bool
    cells: int


class Step(NamedTuple):
    """result[stack, rows, columns] = the sum of left[stack, rows, inner] * right[stack, inner, columns]."""

    left: int
    right: int
    result: int
    stack: Scope
    rows: Scope
    inner: Scope
    columns: Scope
    # The number of products.
    work: int
    # The stack is the last axis of all three, and not the first.
    last: bool
    # Whether to take the largest term and not the sum, when the likeliest states are wanted.
    maximum: bool
    # Whether an underflow in a sum of its products might go unreported.
    silent: bool


class Plan:
    """The product of the factors with these scopes, summed down to the variables `kept`."""

    def __init__(
        self,
        scopes: Sequence[Scope],
        sizes: Sizes,
        buckets: Sequence[Bucket],
        kept: Scope,
        maximised: Collection[int],
        fuse: bool,
    ) -> None:
        self.given = len(scopes)
        self.scopes = list(scopes)
        self.sizes = sizes
        self.batched = CASE in kept
        # numpy works out the number of cases from a length of -1.
        self._dims = (*sizes[:CASE], -1) if self.batched else sizes
        self.cliques: list[Clique] = []
        self.steps: list[Step] = []
        self.layouts: dict[int, Layout] = {}
        # Factors that are 1 everywhere: a product with one sums variables out of a lone factor.
        self.ones: list[int] = []
        self.fused_cells = 0
        # The first level that maximises.
        self.maximising = 2**62
        # The level that makes each factor: 0 for the given ones, and none for the results of steps.
        self._levels: dict[int, int] = dict.fromkeys(range(self.given), 0) if fuse else {}
        self._floor = 0

        turn = {variable: place for place, (gone, _) in enumerate(buckets) for variable in gone}
        final = len(buckets)
        turn.update(dict.fromkeys(kept, final))
        when = turn.__getitem__
        waiting: list[list[int]] = [[] for _ in range(final + 1)]
        for factor, scope in enumerate(scopes):
            waiting[min(map(when, scope)) if scope else final].append(factor)
        for (gone, left), factors in zip(buckets, waiting):
            maximum = gone[0] in maximised
            if maximum and not self._floor:
                self.maximising = self._floor = max(self._levels.values(), default=0) + 1
            waiting[min(map(when, left)) if left else final].append(self._bucket(factors, gone, left, maximum))
        factors = waiting[final] or [self._ones(())]
        self.root = factors[0] if len(factors) == 1 else self._bucket(factors, (), kept, False)
        self._lay_out(self.root, kept, (-1 if kept else 1,), False, self.volume(kept))

    def volume(self, scope: Scope) -> int:
        return prod(map(self.sizes.__getitem__, scope))

    def cells(self, factor: int) -> int:
        return prod(map(self.sizes.__getitem__, self.scopes[factor]))

    def seconds(self, cell: float, term: float) -> float:
        """The time of a forward sweep, given that of moving a cell and that of a term in a sum."""
        moved = sum([layout.cells for layout in self.layouts.values()]) + 2 * self.fused_cells
        terms = sum([step.work * (10 if step.maximum else 1) for step in self.steps])
        return cell * (moved + _CALL_CELLS * len(self.steps)) + term * terms

    def peak(self, steady: int, keeps: bool, cases: int = 1) -> int:
        """The most cells that a run holds, besides the first `steady` factors. A run that `keeps` frees nothing."""
        cells = {factor: layout.cells for factor, layout in self.layouts.items()}
        for factor in cells if self.batched else ():
            if CASE in self.scopes[factor]:
                cells[factor] = cells[factor] * cases // self.sizes[CASE]
        held = peak = sum([count for factor, count in cells.items() if steady <= factor < self.given])
        folded = {*range(steady), *self.ones} if self.steps else set()
        for left, right, result, *_ in self.steps:
            # A result is held twice while it is laid out, and so is its gradient.
            peak = max(peak, held + 2 * cells[result] + keeps * 2 * (cells[left] + cells[right]))
            held += cells[result]
            if left in folded and right in folded:
                folded.add(result)
            elif not keeps:
                held -= cells[left] * (left not in folded) + cells[right] * (right not in folded)
        return peak + 8 * self.fused_cells

    def _bucket(self, factors: list[int], gone: Scope, kept: Scope, maximum: bool) -> int:
        result = self._fuse(factors, gone, kept) if len(factors) <= _FUSED_FACTORS else None
        if result is None and self._levels and len(factors) > 2:
            factors = self._merge_alike(factors)
            result = self._fuse(factors, gone, kept)
        return self._pair_off(factors, gone, maximum) if result is None else result

    def _fuse(self, factors: list[int], gone: Scope, kept: Scope) -> int | None:
        """Add a clique, if the bucket is small and waits for no step."""
        axes = kept + gone
        dims = tuple(map(self.sizes.__getitem__, axes))
        cells = prod(dims)
        if cells > (FUSED_CELLS if self.fused_cells < _FUSED_TOTAL else _ALWAYS_FUSED):
            return None
        try:
            level = max(map(self._levels.__getitem__, factors)) + 1
        except KeyError:
            return None
        result = len(self.scopes)
        self.scopes.append(kept)
        self._levels[result] = level = level if level > self._floor else self._floor
        self.fused_cells += cells * len(factors)
        self.cliques.append(Clique(level, result, factors, axes, dims, cells))
        return result

    def _merge_alike(self, factors: list[int]) -> list[int]:
        """Multiply first the small factors that have the same variables."""
        alike: dict[frozenset[int], list[int]] = {}
        merged = []
        for factor in factors:
            if factor in self._levels:
                alike.setdefault(frozenset(self.scopes[factor]), []).append(factor)
            else:
                merged.append(factor)
        for group in alike.values():
            while len(group) > 1:
                parts = [group[start : start + _FUSED_FACTORS] for start in range(0, len(group), _FUSED_FACTORS)]
                products = [self._fuse(part, (), self.scopes[group[0]]) for part in parts]
                merged += [f for part, product in zip(parts, products) if product is None for f in part]
                group = [product for product in products if product is not None]
            merged += group
        return merged

    def _pair_off(self, factors: list[int], gone: Scope, maximum: bool) -> int:
        """Multiply the factors two at a time, the smallest first, and eliminate each variable as soon as possible."""
        scopes, size = self.scopes, self.sizes.__getitem__
        holders = dict.fromkeys(gone, 0)
        for factor in factors:
            for variable in scopes[factor]:
                if variable in holders:
                    holders[variable] += 1
        if 1 in holders.values():
            for place, factor in enumerate(factors):
                if own := tuple([variable for variable in scopes[factor] if holders.get(variable) == 1]):
                    factors[place] = self._step(self._ones(own), factor, own, maximum)
        # Largest first, so that the work is all at the cheap end of the list.
        queue = sorted([(-self.cells(factor), factor) for factor in factors])
        while len(queue) > 1:
            cells, first = queue.pop()
            mine = scopes[first]
            least, choice = 0, 0
            for place in range(len(queue) - 1, max(len(queue) - _PARTNERS, 0) - 1, -1):
                if least and -queue[place][0] >= least:
                    break
                union = -cells * prod([size(v) for v in scopes[queue[place][1]] if v not in mine])
                if union < least or not least:
                    least, choice = union, place
            second = queue.pop(choice)[1]
            inner = []
            for variable in scopes[second]:
                if variable in holders and variable in mine:
                    holders[variable] -= 1
                    if holders[variable] == 1:
                        inner.append(variable)
            result = self._step(first, second, tuple(inner), maximum)
            insort(queue, (-least // prod(map(size, inner)), result))
        return queue[0][1]

    def _ones(self, scope: Scope) -> int:
        self.ones.append(len(self.scopes))
        self.scopes.append(scope)
        return self.ones[-1]

    def _step(self, small: int, large: int, inner: Scope, maximum: bool) -> int:
        """Axes keep the order that they have in the larger factor, which then is the cheaper to lay out."""
        sizes, mine, other = self.sizes, self.scopes[small], self.scopes[large]
        stack: Scope = ()
        rows: Scope = ()
        columns: Scope = ()
        s = m = k = n = 1
        for variable in other:
            if variable not in mine:
                columns += (variable,)
                n *= sizes[variable]
            elif variable in inner:
                k *= sizes[variable]
            else:
                stack += (variable,)
                s *= sizes[variable]
        for variable in mine:
            if variable not in other:
                rows += (variable,)
                m *= sizes[variable]
        each, work, left, right = m * k * n, s * m * k * n, s * m * k, s * k * n
        maximum = maximum and k > 1
        last = not maximum and (s >= 32 > n if k == 1 else s >= 128 and each <= 64)
        # BLAS may give a large product to other threads, and sooner if a vector takes part.
        silent = self.batched or last or each >= (_THREADED if min(m, k, n) > 1 else _THREADED // 16)
        if self.batched:
            s, m, n = (-1 if CASE in scope else size for scope, size in ((stack, s), (rows, m), (columns, n)))
        result = len(self.scopes)
        if last:
            self.scopes.append(rows + columns + stack)
            self._lay_out(small, rows + inner + stack, (m, k, s), True, left)
            self._lay_out(large, inner + columns + stack, (k, n, s), True, right)
        else:
            self.scopes.append(stack + rows + columns)
            self._lay_out(small, stack + rows + inner, (s, m, k), False, left)
            self._lay_out(large, stack + inner + columns, (s, k, n), False, right)
        self.steps.append(Step(small, large, result, stack, rows, inner, columns, work, last, maximum, silent))
        return result

    def _lay_out(self, factor: int, wanted: Scope, shape: tuple[int, ...], dense: bool, cells: int) -> None:
        scope = self.scopes[factor]
        dims = tuple(map(self._dims.__getitem__, scope))
        axes = None if wanted == scope else tuple(map(scope.index, wanted))
        self.layouts[factor] = Layout(dims, axes, shape, dense, cells)
