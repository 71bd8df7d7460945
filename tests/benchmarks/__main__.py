import argparse
import importlib
import os
import pkgutil
import sys
from pathlib import Path

from tests import benchmarks
from tests.benchmarks import harness

SUPPORT = {"__main__", "engines", "harness"}


def main():
    # These force slower kernels on numpy, which is not imported yet.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    sections = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name not in SUPPORT]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description="Time bnlang beside its peers.")
    parser.add_argument("folder", type=Path, help="a folder of BIF files")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="run only these sections")
    parser.add_argument("--networks", nargs="+", metavar="NAME", help="use only these networks")
    options = parser.parse_args()
    paths = sorted([*options.folder.glob("*.bif"), *options.folder.glob("*.bif.gz")], key=lambda p: p.stat().st_size)
    networks = {path.name.split(".")[0]: path for path in paths}
    if options.networks:
        networks = {name: path for name, path in networks.items() if name in options.networks}
    if not networks:
        parser.error(f"no such networks in {options.folder}")
    for section in options.only:
        for table in importlib.import_module(f"tests.benchmarks.{section}").run(networks):
            print(table, flush=True)
    return int(bool(harness.disagreements))


if __name__ == "__main__":
    sys.exit(main())
