"""From an edit to its diagnostics, as a client of the real language server sees it."""

import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

from lsprotocol import types

from tests.benchmarks.harness import Table, disagree, milliseconds
from tests.editor.client import Editor

EDITS = 20
TARGETS = {200: 0.05, 5000: 0.5}


def model(lines):
    """Tables, entries, formulas, comments and queries, mixed as in a written model, with no two numbers alike."""
    chance = random.Random(0)
    text = ["variable S0: low, high", "S0 ~ uniform"]
    for n in range(1, lines // 20 + 1):
        p = [f"0.{chance.randrange(1000, 5000)}" for _ in range(9)]
        text += [
            f"# Stage {n}",
            f"variable A{n}, B{n}, C{n}",
            f"variable S{n}: low, high",
            f"let rate{n} = {p[0]}",
            f"P(A{n}) = rate{n}",
            f"P(b{n} | a{n}) = {p[1]}",
            f"P(b{n} | ¬a{n}) = {p[2]}",
            f"P(C{n} | B{n}, S{n - 1}) {{",
            f"  true,  low:  {p[3]}",
            f"  true,  high: {p[4]}",
            f"  false, low:  {p[5]}",
            f"  false, high: {p[6]}",
            "}",
            f"P(S{n} | C{n}) {{",
            f"  true: weights({p[7]}, {p[8]})",
            "  else: uniform",
            "}",
            f"variable D{n}; D{n} := A{n} or C{n}",
            f"query P(A{n} | d{n}, S{n} = high)",
            "",
        ]
    return "\n".join(text) + "\n"


async def measure(editor, name, text):
    """The seconds for each edit. Every other one makes a mistake, and answers are being worked out all the while."""
    editor.write(text, name)
    await editor.diagnostics()
    times = []
    for edit in range(EDITS):
        await asyncio.sleep(0.25)
        published = editor.client.protocol.wait_for_notification_async(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        start = time.perf_counter()
        uri = editor.write(text + ("query P(\n" if edit % 2 else f"query {edit}\n"), name)
        await published
        times.append(time.perf_counter() - start)
        if len(editor.client.diagnostics[uri]) != edit % 2:
            disagree(f"the diagnostics of {name}")
    editor.close(uri)
    return times


async def rows(networks, folder):
    cases = [(f"{lines:,} lines", model(lines), milliseconds(target)) for lines, target in TARGETS.items()]
    name, path = list(networks.items())[-1]
    cases.append((f"a query on imported {name}", f'import "{path.resolve().as_posix()}"\n', ""))
    editor, found = Editor("utf-16"), []
    await editor.start(folder)
    for number, (title, text, target) in enumerate(cases):
        times = await measure(editor, f"{number}.bn", text)
        found.append([title, milliseconds(statistics.median(times)), milliseconds(max(times)), target])
    await editor.stop()
    return found


def run(networks):
    with tempfile.TemporaryDirectory() as folder:
        found = asyncio.run(rows(networks, Path(folder)))
    header = ["Model", "Median, ms", "Slowest, ms", "Target, ms"]
    yield Table("From an edit to its diagnostics", header, found, f"{EDITS} edits each, over the protocol.")
