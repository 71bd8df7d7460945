"""bnlang and its peers behind one small interface, and evidence to ask them about.

The peers are given the tables that bnlang read, since their own readers fail on some files and are slow on others.
`start` makes a fresh model before the clock starts. Each question reads every number of its answer.
"""

import logging
import math
import warnings

import numpy as np
import pyagrum

import bnlang
from bnlang import files, formats
from bnlang.inference import Options
from bnlang.inference.draws import draw
from bnlang.numbers import log

with warnings.catch_warnings(action="ignore"):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

logging.getLogger("pgmpy").setLevel(logging.ERROR)


def read_network(path):
    return formats.read(files.read_source(path)).network


def sampled_cases(network, count, seed=0):
    """Whole cases from the network, each a dictionary from names to states."""
    rows = np.concatenate(list(draw(network, {}, count, Options(seed=seed)))).tolist()
    return [{variable.name: variable.states[state] for variable, state in zip(network.variables, row)} for row in rows]


class Bnlang:
    name = "bnlang"

    def __init__(self, path):
        self.path = path

    def start(self):
        with warnings.catch_warnings(action="ignore"):
            self.model = bnlang.load(self.path)

    def marginals(self, given):
        return [list(row.values()) for row in self.model.marginals(given=given).values()]

    def posterior(self, name, given):
        return [list(self.model.posterior(name, given=given).values())]

    def most_likely(self, given):
        best = self.model.most_likely(given=given)
        list(best.states.values())
        return [[log(best.probability)]]


def to_pyagrum(network):
    net = pyagrum.BayesNet()
    for variable in network.variables:
        net.add(pyagrum.LabelizedVariable(variable.name, "", list(variable.states)))
    for child, parents in enumerate(network.parents):
        for parent in reversed(parents):  # its first axis is the fastest
            net.addArc(parent, child)
        net.cpt(child).fillWith(network.table(child).array.ravel().tolist())
    return net


class PyAgrum:
    def __init__(self, network, kind, threads):
        self.network, self.kind, self.threads = network, kind, threads
        self.name = f"pyAgrum {kind.__name__}, {threads} thread{'s' * (threads > 1)}"

    def start(self):
        self.engine, self.net = None, to_pyagrum(self.network)

    def _observe(self, given):
        if self.engine:
            self.engine.updateEvidence(given)
        else:
            self.engine = self.kind(self.net)
            self.engine.setNumberOfThreads(self.threads)
            self.engine.setEvidence(given)
        return self.engine

    def marginals(self, given):
        engine = self._observe(given)
        engine.makeInference()
        return [engine.posterior(node).toarray().tolist() for node in range(self.net.size())]

    def posterior(self, name, given):
        engine = self._observe(given)
        engine.addTarget(name)
        return [engine.posterior(name).toarray().tolist()]

    def most_likely(self, given):
        try:
            states, bits = self._observe(given).mpeLog2Posterior()
        except pyagrum.GumException:  # 3.3.1 does so for most evidence
            return None
        states.todict()
        return [[bits * math.log(2)]]


class Pgmpy:
    name = "pgmpy"

    def __init__(self, network):
        self.states = {variable.name: list(variable.states) for variable in network.variables}
        self.model = DiscreteBayesianNetwork()
        self.model.add_nodes_from(self.states)
        for child, variable in enumerate(network.variables):
            parents = [network.variables[parent].name for parent in network.parents[child]]
            self.model.add_edges_from((parent, variable.name) for parent in parents)
            *shape, size = network.table(child).shape
            values = network.table(child).array.reshape(-1, size).T
            states = {name: self.states[name] for name in (variable.name, *parents)}
            self.model.cpds.append(TabularCPD(variable.name, size, values, parents or None, shape or None, states))

    def start(self):
        self.engine = VariableElimination(self.model)

    def marginals(self, given):
        return [
            [float(state == given[name]) for state in states] if name in given else self.posterior(name, given)[0]
            for name, states in self.states.items()
        ]

    def posterior(self, name, given):
        return [self.engine.query([name], given, show_progress=False).values.tolist()]


def peers(network):
    """The peers for marginals and posteriors, and those for the likeliest states of all variables."""
    lazy = [PyAgrum(network, pyagrum.LazyPropagation, threads) for threads in (1, 2)]
    shafer_shenoy = [PyAgrum(network, pyagrum.ShaferShenoyInference, threads) for threads in (1, 2)]
    # pgmpy's `map_query` builds the whole joint table of its variables.
    return [*lazy, *shafer_shenoy, Pgmpy(network)], lazy
