"""Show a model's size, and what all its marginals would cost.

examples:
  bnlang info models/asia.bn
"""

from __future__ import annotations

import argparse
import math
from fractions import Fraction

from bnlang.cli import common
from bnlang.cli.console import Console
from bnlang.inference import Options, estimate
from bnlang.inference.cost import duration, size
from bnlang.numbers import decimal
from bnlang.render.data import to_json
from bnlang.render.style import columns


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a model in any readable format; - for standard input")
    common.add_set(parser)
    common.add_max_memory(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace, console: Console) -> int:
    network = common.sound_program(options.file, options, console).network
    assert network is not None
    cost, sizes = estimate(network, Options(max_memory=options.max_memory)), network.sizes
    rows = [math.prod(sizes[parent] for parent in network.causes[v]) for v in network.visible]
    counts = {
        "variables": len(network.visible),
        "edges": sum(len(network.causes[v]) for v in network.visible),
        "parameters": sum(count * (states - 1) for count, states in zip(rows, sizes)),
        "width": cost.width,
    }
    if options.json:
        print(to_json({**counts, "seconds": cost.seconds, "bytes": cost.bytes}))
        return 0
    lines = [[name, f"{count:,}" if count < 10**15 else decimal(Fraction(count), 3)] for name, count in counts.items()]
    lines += [["time", f"about {duration(cost.seconds)} for all marginals"], ["memory", f"about {size(cost.bytes)}"]]
    print("\n".join(line.rstrip() for line in columns(lines)))
    return 0
