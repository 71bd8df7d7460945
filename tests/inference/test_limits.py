"""Estimates, refusals, memory, progress and the cache of plans."""

import gc
import pickle
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bnlang
from bnlang.diagnostics import LimitError
from bnlang.inference import Options, backend, cost, estimate, planner
from bnlang.network import Network
from tests.inference.networks import chain, close, grid, network, table

COIN = table((2,), [[1, 1]])


def test_a_small_question_does_not_import_numpy():
    script = """import sys
from bnlang.inference import Options, backend
from bnlang.network import YES_NO, Network, RowTable, Variable
coins = Network([Variable(f"C{v}", YES_NO) for v in range(25)], [[]] * 25, [RowTable((2,), [{0: 1, 1: 3}], [0])] * 25)
print(backend(Options()).marginals(coins, range(25), {}).rows[24], "numpy" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.stdout == "[0.25, 0.75] False\n"


def test_hopeless_enumeration_is_refused_with_the_estimate():
    with pytest.raises(LimitError, match=r"(?s)enumeration would take an estimated .* years.*--backend elimination"):
        backend(Options("enumeration")).joint(chain(80), [79], {})


def test_a_wide_grid_is_refused_and_then_sampled():
    net = grid(40)
    with pytest.raises(LimitError, match=r"(?s)an estimated .*, and the limit is 1 hour.*--backend sampling"):
        backend(Options()).joint(net, [0], {1599: 0})
    joint = backend(Options("sampling", samples=5000)).joint(net, [0], {1599: 0})
    # So far a corner says next to nothing.
    assert joint.cells[0] == pytest.approx(0.4, abs=4 * joint.spread.errors(joint.cells)[0])


def test_planning_is_bounded_too():
    with pytest.raises(LimitError, match="planning"):
        backend(Options("elimination", max_seconds=0.01)).joint(chain(2000), [1999], {})


def test_auto_enumerates_what_is_wide_but_has_few_worlds(monkeypatch):
    monkeypatch.setattr(planner, "_SEARCH_SECONDS", 0)
    differ, side = table((2, 2, 2), [[0, 1], [1, 0], [1, 0], [0, 1]]), 32
    shape = grid(side)
    tables = [[COIN, table((2, 2), [[1, 0], [0, 1]]), differ][len(parents)] for parents in shape.parents]
    net, options = network(shape.parents, tables), Options()
    expected = backend(Options("enumeration")).joint(net, [side**2 - 1], {}).cells
    assert backend(options).joint(net, [side**2 - 1], {}).cells == expected


@pytest.mark.parametrize("method", ["marginals", "most_likely"])
def test_the_limit_on_memory_is_kept(method):
    def measured(limit):
        tracemalloc.start()
        try:
            answer = getattr(backend(Options(max_memory=limit)), method)(grid(17), range(289), {288: 0})
            return np.ravel(answer[0]).tolist(), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    expected, wanted = measured(None)
    found, used = measured(wanted * 2 // 3)
    assert used < 1.05 * (wanted * 2 // 3)  # the plan itself comes on top
    assert close(found, expected)


def test_too_little_memory_is_refused():
    with pytest.raises(LimitError, match=r"(?s)of memory, and the limit is 1 kB.*--max-memory"):
        backend(Options(max_memory=1000)).marginals(chain(300), range(300), {599: 0})


def test_long_work_reports_its_progress(monkeypatch):
    monkeypatch.setattr(cost, "LONG_SECONDS", 0)
    for way in "elimination", "sampling":
        told = []
        backend(Options(way, progress=told.append)).marginals(grid(12), range(144), {143: 0})
        assert len(told) > 2
        assert told == sorted(told)
        assert told[-1] == 1


def test_exact_work_has_an_estimate_of_its_own():
    options = Options("elimination", max_seconds=1)
    assert backend(options).joint(grid(17), [0], {288: 0})
    with pytest.raises(LimitError):
        backend(options._replace(exact=True)).joint(grid(17), [0], {288: 0})


@pytest.mark.parametrize(("net", "width"), [(chain(3), 1), (chain(50), 1), (grid(2), 2), (grid(4), 4)])
def test_the_estimate_needs_no_tables(net, width):
    found = estimate(Network(net.variables, net.parents, [None] * len(net)), Options())
    assert found.width == width
    assert 0 < found.seconds < 1
    assert 0 < found.bytes < 1e6


def test_plans_are_shared_between_threads_and_go_with_their_network():
    net = grid(8)
    size = len(pickle.dumps(Network(net.variables, net.parents, [None] * 64)))

    def ask(number):
        return backend(Options()).marginals(net, range(64), {number % 5 + 50: number % 2}).rows

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(40))) == list(map(ask, range(40)))
    assert len(planner._cache[net]) == 5
    assert len(pickle.dumps(net)) < 3 * size
    gone, net = weakref.ref(net), None
    gc.collect()
    assert gone() is None


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(planner, "_CACHE_BYTES", 500_000)
    net = chain(30)
    for variable in range(60):
        backend(Options("elimination")).joint(net, [variable], {59: 0})
    assert 1 < len(planner._cache[net]) < 10


def test_a_container_limits_the_default_memory(tmp_path, monkeypatch):
    files = {"cgroup": "0::/job\n", "job/memory.max": "900000000\n", "job/memory.current": "800000000\n"}
    files |= {"job/memory.stat": "anon 1\ninactive_file 100000000\n", "memory.max": "max\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cost, "_MEMBERSHIP", str(tmp_path / "cgroup"))
    monkeypatch.setitem(cost._CONTROL_GROUPS, "", (str(tmp_path), "memory.max", "memory.current"))
    assert cost.memory_limit(Options()) == 100_000_000


def test_slices_that_underflow_are_sliced_further():
    model = bnlang.loads(
        """variable X[0..59], Y[1..400]
        for t in 0..17 { X[t] ~ 0.5 }
        for t in 18..59 { X[t] ~ (1 + count(X[t-1], X[t-5], X[t-11], X[t-18])) / 6 }
        for t in 1..400 { Y[t] ~ if X[59] then 0.1 else 0.11 }"""
    )
    question = "P(x[0] | Y[1..400])"
    assert model.query(question, max_memory="8MB") == pytest.approx(model.query(question), rel=1e-12)


def test_a_huge_conflict_is_reported_without_being_cut_down():
    model = bnlang.loads("variable X[1..600], Z\nfor i in 1..600 { X[i] ~ 0.5 }\nZ := any(X[1..600])")
    with pytest.raises(bnlang.ImpossibleEvidence, match=r"`Z = true`.*cannot all hold"):
        model.query("P(X[1] | Z, not any(X[1..600]))")


def test_a_refused_enumeration_counts_past_the_limit():
    model = bnlang.loads("variable X[0..99]\nX[0] ~ 0.5\nfor t in 1..99 { X[t] ~ if X[t-1] then 0.7 else 0.2 }")
    with pytest.raises(bnlang.LimitError, match="years or more"):
        model.marginals(backend="enumeration")
