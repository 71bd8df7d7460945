"""The kinds of number that one plan can run in: floats, floats of unlimited range, and integers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnlang.numbers import Number, Rounded

Array = NDArray[Any]

# No probability is larger than 1, so each underflow costs a result less than 1e-307. Results above this are sound.
SOUND = 1e-280
# The cells of one temporary array, where a product has to be spelled out.
_BLOCK = 2**16
# The terms of a product of matrices that OpenBLAS does not share between threads.
_ONE_THREAD = 2**18
# The exponent of 0, in `Wide`.
_NOTHING = -(2.0**70)
_LEAST = 5e-324
_NORMAL = 1e-307
_ONE = np.uint64(1)


class Floats:
    """Plain floats. Products of matrices take stacks of them, shaped (stack, rows, columns)."""

    # The gradient that a backward sweep starts from. A large one leaves more room below it.
    seed: Array = np.array([2.0**900])
    # For estimates: the bytes of a cell, the time to move one, and the time of a term in a sum.
    cell_bytes, cell_seconds, term_seconds = 8, 2e-9, 1e-10

    multiply: Callable[[Array, Array], Array] = np.multiply
    # As `ufunc.at`. A cell gets all its terms in one call of `add_at` or of `max_at`, and holds 0 before it.
    multiply_at: Callable[[Array, Array, Array], None] = np.multiply.at
    add_at: Callable[[Array, Array, Array], None] = np.add.at
    max_at: Callable[[Array, Array, Array], None] = np.maximum.at

    def lift(self, values: Array) -> Array:
        """Cells of tables as this kind of number."""
        return values

    def full(self, shape: int | tuple[int, ...], value: float) -> Array:
        cells = np.empty(shape)
        cells.fill(value)
        return cells

    def add(self, a: Array, b: Array) -> Array:
        return np.add(a, b)

    def sum(self, a: Array, axes: tuple[int, ...]) -> Array:
        return np.add.reduce(a, axes)  # type: ignore[no-any-return]

    def divide(self, a: Array, b: Array) -> Array:
        """The share that `a` is of `b`. It is 0 where both are."""
        return np.divide(a, np.maximum(b, _LEAST))

    def matmul(self, a: Array, b: Array) -> Array:
        """Thin matrices go in pieces that BLAS keeps on one thread.

        Their products wait for memory and not for arithmetic, so more threads gain little; and when another program
        is running, waiting for those threads takes many times as long as the work.
        """
        _, m, k = a.shape
        n = b.shape[2]
        most = _ONE_THREAD if m * n > 1 else _ONE_THREAD // 32
        longest = max(m, k, n) if m * k * n > most else 0
        if not longest or (piece := most * longest // (m * k * n)) < 16:
            return a @ b
        result = (np.zeros if k == longest else np.empty)((len(a), m, n))
        for part in [slice(start, start + piece) for start in range(0, longest, piece)]:
            if k == longest:
                result += a[:, :, part] @ b[:, part]
            elif m == longest:
                np.matmul(a[:, part], b, result[:, part])
            else:
                np.matmul(a, b[:, :, part], result[:, :, part])
        return result

    def matmul_last(self, a: Array, b: Array) -> Array:
        """`matmul` with the stack as the last axis, which suits very many tiny matrices."""
        return np.einsum("mks,kns->mns", a, b)  # type: ignore[no-any-return]

    def max_product(self, a: Array, b: Array) -> Array:
        """`matmul` with the largest term in place of each sum."""
        return _reduced(a, b, np.multiply, lambda terms: np.maximum.reduce(terms, 0), np.maximum)

    def comparable(self, a: Array) -> Array:
        """Plain numbers in the same proportions along the last axis."""
        return a

    def floats(self, a: Array) -> Array:
        return a

    def log(self, a: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(a)

    def numbers(self, a: Array) -> list[Number]:
        return a.tolist()  # type: ignore[no-any-return]


class Wide(Floats):
    """Floats with an exponent for each cell, so that nothing underflows.

    A complex array holds them, mantissas as the real parts, so that numpy can move them about like any others.
    """

    seed = np.array([0.5 + 1j])
    cell_bytes, cell_seconds, term_seconds = 40, 3e-8, 2e-9

    def lift(self, values: Array) -> Array:
        return _packed(values, 0)

    def full(self, shape: int | tuple[int, ...], value: float) -> Array:
        return np.full(shape, _packed(np.array(float(value)), 0))

    def multiply(self, a: Array, b: Array) -> Array:
        return _packed(a.real * b.real, a.imag + b.imag)

    def divide(self, a: Array, b: Array) -> Array:
        return _packed(a.real / np.maximum(b.real, 0.5), a.imag - b.imag)

    def add(self, a: Array, b: Array) -> Array:
        top = np.maximum(a.imag, b.imag)
        return _packed(_scaled(a, top) + _scaled(b, top), top)

    def sum(self, a: Array, axes: tuple[int, ...]) -> Array:
        top = np.maximum.reduce(a.imag, axes, keepdims=True)
        return _packed(np.add.reduce(_scaled(a, top), axes), top.squeeze(axes))

    def multiply_at(self, cells: Array, where: Array, factors: Array) -> None:
        np.multiply.at(cells.real, where, factors.real)
        np.add.at(cells.imag, where, factors.imag)
        cells[where] = _packed(cells.real[where], cells.imag[where])

    def add_at(self, cells: Array, where: Array, terms: Array) -> None:
        self._reduce_at(np.add, cells, where, terms)

    def max_at(self, cells: Array, where: Array, terms: Array) -> None:
        self._reduce_at(np.maximum, cells, where, terms)

    def _reduce_at(self, combine: np.ufunc, cells: Array, where: Array, terms: Array) -> None:
        np.maximum.at(cells.imag, where, terms.imag)
        top = cells.imag[where]
        combine.at(cells.real, where, _scaled(terms, top))
        cells[where] = _packed(cells.real[where], top)

    def matmul(self, a: Array, b: Array) -> Array:
        if a.size * b.shape[2] > 1024:
            # Where no row or column spans too many powers of 2, plain floats will do.
            rows, columns = a.imag.max(2, keepdims=True), b.imag.max(1, keepdims=True)
            if _span(a, rows) + _span(b, columns) < 1000:
                return _packed(super().matmul(_scaled(a, rows), _scaled(b, columns)), rows + columns)
        return _reduced(a, b, self.multiply, lambda terms: self.sum(terms, (0,)), self.add)

    def matmul_last(self, a: Array, b: Array) -> Array:
        return self.matmul(a.transpose(2, 0, 1), b.transpose(2, 0, 1)).transpose(1, 2, 0)

    def max_product(self, a: Array, b: Array) -> Array:
        def largest(terms: Array) -> Array:
            top = terms.imag.max(0)
            return _packed(_scaled(terms, top).max(0), top)

        return _reduced(a, b, self.multiply, largest, lambda x, y: largest(np.stack([x, y])))

    def comparable(self, a: Array) -> Array:
        return _scaled(a, a.imag.max(-1, keepdims=True))

    def floats(self, a: Array) -> Array:
        return _scaled(a, 0)

    def log(self, a: Array) -> Array:
        return super().log(a.real) + a.imag * np.log(2)  # type: ignore[no-any-return]

    def numbers(self, a: Array) -> list[Number]:
        numbers = super().numbers(self.floats(a))
        for place in np.flatnonzero((a.imag < -1019) & (a.real > 0)).tolist():
            top, bottom = float(a.real[place]).as_integer_ratio()
            numbers[place] = Rounded(top, bottom << -int(a.imag[place]))
        return numbers


class Integers(Floats):
    """Python's integers: each table's numerators over a common denominator. They are far quicker than fractions."""

    seed = np.array([1], dtype=object)
    cell_bytes, cell_seconds, term_seconds = 100, 1e-8, 1e-7

    def full(self, shape: int | tuple[int, ...], value: float) -> Array:
        return np.full(shape, value, dtype=object)

    def divide(self, a: Array, b: Array) -> Array:
        return np.asarray(np.frompyfunc(Fraction, 2, 1)(a, b))

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    matmul_last = Wide.matmul_last


class Ranked:
    """An integer that carries the penalties which settle ties. It outranks an equal one with more of them."""

    __slots__ = ("penalty", "value")

    def __init__(self, value: int, penalty: float) -> None:
        self.value, self.penalty = value, penalty

    def __mul__(self, other: Ranked | int) -> Ranked:
        if isinstance(other, int):
            return Ranked(self.value * other, self.penalty)
        return Ranked(self.value * other.value, self.penalty + other.penalty)

    __rmul__ = __mul__

    def __add__(self, other: Ranked) -> Ranked:
        # Sums run over other variables than those that carry penalties, so both terms have the same.
        return Ranked(self.value + other.value, self.penalty)

    def __gt__(self, other: Ranked) -> bool:
        return (self.value, other.penalty) > (other.value, self.penalty)

    def __ge__(self, other: Ranked) -> bool:
        return not other > self


FLOATS, WIDE, INTEGERS = Floats(), Wide(), Integers()


class Underflow:
    """A context that notes whether any float in it may have underflowed."""

    def __init__(self) -> None:
        self.seen = False
        self._errors = np.errstate(all="ignore", under="call", call=self._note)

    def __enter__(self) -> Underflow:
        self._errors.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._errors.__exit__(*exception)

    def _note(self, kind: str, flag: int) -> None:
        self.seen = True

    def bound(self, a: Array, least_a: float, b: Array, least_b: float) -> float:
        """A lower bound on the products of `a` and `b` that are not 0, given bounds on their cells (0 if unknown).

        Neither `einsum` nor the threads of BLAS report underflow, so their operands are checked beforehand.
        """
        if a.size > b.size:
            a, least_a, b, least_b = b, least_b, a, least_a
        if not self.seen and least_a * least_b < _NORMAL:
            least_a = _least(a)
            if least_a * least_b < _NORMAL:
                least_b = _least(b)
                self.seen = least_a * least_b < _NORMAL
        return least_a * least_b


def _least(a: Array) -> float:
    """A close lower bound on the cells that are not 0."""
    if a.size > 2**14 and (smallest := np.minimum.reduce(a, None)):
        return float(smallest)
    # As integers, floats keep their order, and taking 1 away turns 0 into the largest of all.
    bits = int(np.minimum.reduce(a.view(np.uint64) - _ONE, None))
    return 2.0 ** (min((bits >> 52) - 1023, 900)) if bits >> 52 else 0.0


def _packed(mantissas: Array, exponents: Array | int) -> Array:
    mantissas, more = np.frexp(mantissas)
    cells = np.empty(mantissas.shape, complex)
    cells.real = mantissas
    cells.imag = np.where(mantissas, exponents + more, _NOTHING)
    return cells


def _scaled(a: Array, exponents: Array | int) -> Array:
    """Wide numbers as floats, in units of 2 to these powers."""
    return np.ldexp(a.real, np.maximum(a.imag - exponents, -1100).astype(np.intc))  # type: ignore[no-any-return]


def _span(a: Array, top: Array) -> float:
    return float(np.max(top - a.imag, where=a.real > 0, initial=0))


def _reduced(
    a: Array,
    b: Array,
    multiply: Callable[[Array, Array], Array],
    reduce: Callable[[Array], Array],
    combine: Callable[[Array, Array], Array],
) -> Array:
    """A product of stacks of matrices, term by term, under any way of reducing the terms to one."""
    left, right = a.transpose(2, 0, 1)[:, :, :, None], b.transpose(1, 0, 2)[:, :, None, :]
    shape = (*a.shape[:2], b.shape[2])
    cells = shape[0] * shape[1] * shape[2]
    if cells * len(left) <= 512:
        return reduce(multiply(left, right))
    # numpy is quick only along a long last axis.
    longest = shape.index(max(shape)) + 1
    left, right = (np.ascontiguousarray(x.swapaxes(longest, 3)) for x in (left, right))
    parts = _blocks(len(left), cells)
    result = None
    for part in parts:
        terms = multiply(left[part], right[part])
        block = reduce(terms) if len(terms) > 1 else terms[0]
        result = block if result is None else combine(result, block)
    assert result is not None
    return result.swapaxes(longest - 1, 2)


def _blocks(count: int, cells: int) -> Iterator[slice]:
    step = max(1, _BLOCK // cells)
    return (slice(start, start + step) for start in range(0, count, step))
