"""What all sections share: tables of results, ratios, and runs under caps on time and memory."""

import gc
import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

MEMORY_CAP = 6 * 2**30

disagreements = []


def disagree(what):
    """Note that answers differ, which fails the whole run."""
    disagreements.append(what)
    print(f"answers disagree: {what}", file=sys.stderr)


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def __str__(self):
        rule = ["---", *["---:"] * (len(self.header) - 1)]
        lines = [f"| {' | '.join(map(str, row))} |" for row in (self.header, rule, *self.rows)]
        return "\n\n".join(filter(None, [f"### {self.title}", "\n".join(lines), self.note])) + "\n"


class Ratios:
    """A table of our time against a peer's. A row where the peer failed stays outside the mean."""

    def __init__(self, title, note=""):
        self.title, self.note, self.rows, self.ratios = title, note, [], []

    def add(self, name, ours, theirs, peer):
        """Times are in seconds. `theirs` is None for a failure, and `peer` then says what went wrong."""
        if theirs is None:
            self.rows.append([name, milliseconds(ours), "failed", peer, ""])
        else:
            self.ratios.append(theirs / ours)
            self.rows.append([name, milliseconds(ours), milliseconds(theirs), peer, f"{theirs / ours:.1f}×"])

    def table(self):
        summary = [("**geometric mean**", statistics.geometric_mean), ("**lowest**", min)] if self.ratios else []
        rows = self.rows + [[name, "", "", "", f"**{measure(self.ratios):.1f}×**"] for name, measure in summary]
        return Table(self.title, ["Network", "bnlang, ms", "Best peer, ms", "Peer", "Ratio"], rows, self.note)


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def timed(function, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def capped(generator, seconds):
    """Run a generator function in a child process: what it yielded in time, and why it stopped early, if it did."""

    def child():
        gc.freeze()  # or a collection would go through all that the parent has imported
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        try:
            for item in generator():
                sender.send((item, None))
            sender.send((None, ""))
        except Exception as failure:
            memory = isinstance(failure, MemoryError) or "bad_alloc" in str(failure)
            sender.send((None, f"over {MEMORY_CAP >> 30} GiB" if memory else str(failure).partition("\n")[0][:60]))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=child)
    process.start()
    sender.close()
    items, deadline = [], time.monotonic() + seconds
    try:
        while receiver.poll(max(deadline - time.monotonic(), 0)):
            item, ending = receiver.recv()
            if ending is not None:
                return items, ending
            items.append(item)
        return items, f"over {seconds:g} s"
    except EOFError:
        return items, "crashed"
    finally:
        process.kill()
        process.join()


def whole_process(*arguments):
    """Run Python with these arguments: its seconds, its peak resident bytes, and what it printed."""
    # A child's peak starts from its parent's size, so a small process has to stand between.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", meter, sys.executable, *map(str, arguments)]
    *printed, measures = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    seconds, peak = map(float, measures.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024), "\n".join(printed)
