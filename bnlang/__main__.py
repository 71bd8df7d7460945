"""The `bnlang` process."""

import gc
import sys


def run() -> int:
    # Imports make many objects and no garbage. Collecting at the start and at exit is a fifth of a short run.
    gc.set_threshold(100_000)
    from bnlang.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())
