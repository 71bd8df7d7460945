"""Marginals, one posterior and the likeliest states, through the public interface."""

import random
import statistics
import time

import numpy as np

from tests.benchmarks import engines
from tests.benchmarks.harness import Ratios, capped, disagree, milliseconds, timed

TRIALS = 15
REPEATS = 3
# An engine starts no further trial after the first of these times, and is stopped at the second.
ENOUGH_SECONDS, CAP_SECONDS = 0.5, 6
# pgmpy works out marginals one at a time, and is never the fastest where that takes longer.
PGMPY_CAP_SECONDS = 2

NOTE = "Each trial observes other variables, at states sampled from the network. Times are medians."


def run(networks):
    first = Ratios("All marginals: first answer on a freshly loaded model, a tenth of the variables observed", NOTE)
    again = Ratios("All marginals: new states for the same observed variables")
    single = Ratios("One posterior given five variables: first answer")
    likeliest = Ratios("The likeliest states of all variables: first answer, a tenth of the variables observed")
    for name, path in networks.items():
        network = engines.read_network(path)
        ours, (summing, maximising) = engines.Bnlang(path), engines.peers(network)
        tenths, fives = _trials(network)
        _compare(name, [first, again], ours, summing, "marginals", tenths)
        _compare(name, [single], ours, summing, "posterior", fives)
        _compare(name, [likeliest], ours, maximising, "most_likely", [trial[:1] for trial in tenths])
    return [ratios.table() for ratios in (first, again, single, likeliest)]


def _trials(network):
    """Two lists of trials. A trial is the arguments of a first call and of some later ones."""
    chance, names = random.Random(0), list(network.index)
    cases = iter(engines.sampled_cases(network, TRIALS * (REPEATS + 2)))
    tenths, fives = [], []
    for _ in range(TRIALS):
        observed = chance.sample(names, max(len(names) // 10, 1))
        tenths.append([({v: case[v] for v in observed},) for _, case in zip(range(1 + REPEATS), cases)])
        (target, *observed), case = chance.sample(names, min(len(names), 6)), next(cases)
        fives.append([(target, {v: case[v] for v in observed})])
    return tenths, fives


def _measure(engine, method, trials, enough, cap):
    """For each call that finished, by trial and call: its seconds and its answer. And what stopped the engine."""

    def calls():
        # The first calls in a new process pay for imports and for copying its pages, so quick ones are done again.
        results, began, sent = {}, time.monotonic(), time.monotonic()
        for number in [0, *range(len(trials))]:
            if time.monotonic() - began > enough:
                break
            engine.start()
            for place, arguments in enumerate(trials[number]):
                results[number, place] = timed(getattr(engine, method), *arguments)
                if time.monotonic() - sent > 0.2:  # seldom, since sending disturbs the next call
                    yield results
                    sent = time.monotonic()
        yield results

    items, failure = capped(calls, cap)
    return items[-1] if items else {}, failure


def _compare(name, tables, engine, peers, method, trials):
    """Add a row to the table of first calls, and to that of later calls if there is one."""
    results = {}
    for peer in peers:
        cap = PGMPY_CAP_SECONDS if peer.name == "pgmpy" else CAP_SECONDS
        results[peer.name] = _measure(peer, method, trials, ENOUGH_SECONDS, cap)
    needed = max([3, *(number + 1 for found, _ in results.values() for number, _ in found)])
    ours, failure = _measure(engine, method, trials[:needed], 120, 120)
    if failure:
        raise RuntimeError(f"bnlang failed at {method} on {name}: {failure}")
    for peer, (found, _) in results.items():
        for call, (_, answer) in found.items():
            if answer and not np.allclose(np.concatenate(answer), np.concatenate(ours[call][1]), rtol=1e-6, atol=1e-9):
                disagree(f"{method} on {name}, against {peer}")
                break
    for later, table in enumerate(tables):
        rows = []
        for peer, (found, _) in results.items():
            if calls := [call for call in found if bool(call[1]) == later and found[call][1]]:
                rows.append((_typical(ours, calls), _typical(found, calls), peer))
        if rows:
            table.add(name, *min(rows, key=lambda row: row[1] / row[0]))
        else:
            raised = [_typical(found, found) for found, _ in results.values() if found and not later]
            failures = sorted({failure or "too slow" for _, failure in results.values()})
            failures = [f"raises an error after {milliseconds(min(raised))} ms"] if raised else failures
            table.add(name, _typical(ours, [c for c in ours if bool(c[1]) == later]), None, ", ".join(failures))


def _typical(results, calls):
    return statistics.median(results[call][0] for call in calls)
