"""Loading files, fully checked, through `bnlang.load` and `pyagrum.loadBN`."""

import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyagrum

import bnlang
from bnlang import files, formats
from tests.benchmarks.engines import read_network
from tests.benchmarks.harness import Ratios, capped, disagree, timed

ROUNDS = 3


def run(networks):
    bif = Ratios("Loading BIF files over 100 kB")
    source = Ratios("Loading the same networks as `.bn`", "The peer loads the BIF file.")
    dialects = Ratios("Loading them in other dialects of BIF")
    others = Ratios("Loading other formats, over 1 MB", "bnlang wrote the files. pyAgrum reads neither DNE nor DSC.")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for name, path in networks.items():
            text = files.read_source(path).text
            if len(text) <= 100_000:
                continue
            network, plain = read_network(path), Path(folder, f"{name}.bif")
            plain.write_text(text, "utf-8")
            bif.add(name, *race(plain, plain))
            if bif.rows[-1][2] != "failed" and not same_tables(network, pyagrum.loadBN(str(plain))):
                disagree(f"the tables of {name}")
            formats.save(network, plain.with_suffix(".bn"))
            source.add(name, *race(plain.with_suffix(".bn"), plain))
            for dialect, other in (
                ("comments", re.sub(";\n", "; // a comment\n", text)),
                ("`table`", flat(text, network)),
            ):
                plain.write_text(other, "utf-8")
                dialects.add(f"{name}, {dialect}", *race(plain, plain))
            for other in map(plain.with_suffix, [".bifxml", ".net", ".xdsl", ".uai"]):
                formats.save(network, other)
                if other.stat().st_size > 1_000_000:
                    others.add(other.name, *race(other, other))
    return [ratios.table() for ratios in (bif, source, dialects, others)]


def race(ours, theirs):
    """The best time of each, taken in turns."""

    def rounds():
        for _ in range(ROUNDS):
            yield timed(bnlang.load, ours)[0], timed(pyagrum.loadBN, str(theirs))[0]

    first = timed(bnlang.load, ours)[0]  # this also imports the reader
    times, failure = capped(rounds, 30)
    return (*map(min, zip(*times)), "pyAgrum") if times else (first, None, f"pyAgrum: {failure}")


def same_tables(network, net):
    """pyAgrum reads 32-bit floats, and its axes may be in another order."""
    for variable, parents, table in zip(network.variables, network.parents, network.tables):
        cpt = net.cpt(variable.name)
        axes = [cpt.names[::-1].index(v.name) for v in [*map(network.variables.__getitem__, parents), variable]]
        if not np.allclose(cpt.toarray().transpose(axes), table.written, rtol=0, atol=1e-6):
            return False
    return True


def flat(text, network):
    """The file with each table as one list, the way JavaBayes writes it."""
    blocks = [re.sub(r"(?ms)^probability.*?^\}", "", text)]
    for variable, parents, table in zip(network.variables, network.parents, network.tables):
        given = f" | {', '.join(network.variables[parent].name for parent in parents)}" if parents else ""
        numbers = " ".join(map(repr, np.moveaxis(table.written, -1, 0).ravel().tolist()))
        blocks.append(f"probability ( {variable.name}{given} ) {{\n  table {numbers};\n}}\n")
    return "".join(blocks)
