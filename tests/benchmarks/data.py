"""Scoring, sampling and fitting beside pyAgrum, and the memory that ten million rows take."""

import contextlib
import io
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum

import bnlang
from bnlang import checker, files
from bnlang.cli import main
from bnlang.data.learning import with_arrays
from bnlang.inference import Options
from bnlang.inference.cases import Scorer
from tests.benchmarks import engines
from tests.benchmarks.harness import Ratios, Table, disagree, timed, whole_process

SCORED = {"alarm": 100_000, "hepar2": 100_000, "andes": 40_000, "munin2": 10_000}
SAMPLED = {"alarm": 50_000, "hepar2": 30_000, "andes": 10_000, "munin2": 3_000}
FITTED = {"asia": 1_000, "child": 200, "alarm": 100}
TRIALS = 3
LOOP_SECONDS = 0.2


def run(networks):
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        for section, sizes in (_score, SCORED), (_sample, SAMPLED), (_fit, FITTED):
            yield from section([(name, networks[name], sizes[name]) for name in sizes if name in networks], folder)
        if "alarm" in networks:
            yield _memory(networks["alarm"], folder)


def _command(*arguments):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        assert main(list(map(str, arguments))) == 0, said.getvalue()


def _with_blanks(cases, share, generator):
    return cases.mask(generator.random(cases.shape) < share)


def _question(model, rows, seed):
    """A target, and cases of ten other variables with a fifth of the cells blank."""
    generator = np.random.default_rng(seed)
    target, *observed = generator.choice(list(model.variables), 11, replace=False).tolist()
    return target, _with_blanks(model.sample(rows, seed=seed)[observed], 0.2, generator)


def _score(networks, folder):
    note = (
        f"Ten observed columns with 20% blanks, and one target: the geometric mean of {TRIALS} random choices of them."
        " Repeated rows are worked out again. pyAgrum's loop reads no file and gives no P(evidence)."
    )
    frames = Ratios("Scoring 1,000 rows of a pandas table", note)
    commands = Ratios("Scoring 1,000 rows from CSV to CSV, with the loading of the model")
    for name, path, rows in networks:
        net, times = engines.to_pyagrum(engines.read_network(path)), []
        for seed in range(TRIALS):
            model = bnlang.load(path)
            target, cases = _question(model, rows, seed)
            cases.to_csv(folder / "cases.csv", index=False)
            in_memory, scored = timed(model.score, cases, [target])
            on_disk, _ = timed(_command, "score", path, folder / "cases.csv", "-t", target, "-o", folder / "out.csv")
            ours = scored.filter(regex=r"^P\(").to_numpy()
            loops = []
            for kind, threads in product([pyagrum.LazyPropagation, pyagrum.VariableElimination], [1, 2]):
                seconds, theirs = _loop(kind(net), threads, target, cases)
                loops.append(seconds)
                if not np.allclose(ours[: len(theirs)], theirs, rtol=1e-6, atol=1e-12):
                    disagree(f"scores of {target} on {name}")
            times.append([in_memory / rows, on_disk / rows, min(loops)])
        in_memory, on_disk, theirs = 1000 * np.exp(np.log(times).mean(0))
        frames.add(name, in_memory, theirs, "pyAgrum, its best engine")
        commands.add(name, on_disk, theirs, "pyAgrum, its best engine")
    return [frames.table(), commands.table()]


def _loop(engine, threads, target, cases):
    """The seconds for a row, and the posteriors of as many rows as there was time for."""
    rows = [{v: state for v, state in row.items() if not pd.isna(state)} for row in cases[:2000].to_dict("records")]
    engine.setNumberOfThreads(threads)
    engine.addTarget(target)
    posteriors, start = [], time.perf_counter()
    for row in rows:
        engine.setEvidence(row)
        posteriors.append(engine.posterior(target).toarray())
        if time.perf_counter() - start > LOOP_SECONDS:
            break
    return (time.perf_counter() - start) / len(posteriors), posteriors


def _sample(networks, folder):
    frames = Ratios("Sampling 1,000 cases in memory", "bnlang's time includes making a pandas table.")
    commands = Ratios("Sampling 1,000 cases to CSV", "bnlang's time includes loading the model.")
    for name, path, rows in networks:
        model, net = bnlang.load(path), engines.to_pyagrum(engines.read_network(path))
        generator = pyagrum.BNDatabaseGenerator(net)
        times = []
        for _ in range(TRIALS):
            with tempfile.TemporaryDirectory(dir=folder) as empty:  # replacing a large file waits for the disk
                calls = [
                    (generator.drawSamples, rows),
                    (generator.toCSV, f"{empty}/theirs.csv"),
                    (model.sample, 10 * rows),
                    (_command, "sample", path, "-n", 10 * rows, "-o", f"{empty}/ours.csv"),
                ]
                times.append([timed(*call)[0] for call in calls])
        drawing, writing, in_memory, on_disk = np.median(times, 0)
        frames.add(name, in_memory * 100 / rows, drawing * 1000 / rows, "pyAgrum BNDatabaseGenerator")
        commands.add(name, on_disk * 100 / rows, (drawing + writing) * 1000 / rows, "pyAgrum BNDatabaseGenerator")
    return [frames.table(), commands.table()]


def _fit(networks, folder):
    note = (
        "All tables, with 30% blanks and a prior of 1, from a CSV file. pyAgrum stops at a relative gain of 1e-4."
        " bnlang runs on to 1e-9, and must end no lower in log-likelihood plus log prior, which both maximise."
    )
    ratios = Ratios("Fitting by EM", note)
    for name, path, rows in networks:
        model, net = bnlang.load(path), engines.to_pyagrum(engines.read_network(path))
        cases = _with_blanks(model.sample(rows), 0.3, np.random.default_rng(0))
        cases.to_csv(folder / "cases.csv", index=False, na_rep="?")
        with contextlib.redirect_stdout(io.StringIO()):
            ours, _ = timed(_command, "fit", path, folder / "cases.csv", "--all", "-o", folder / "ours.bn")
        theirs, learnt = min((timed(_their_em, net, folder / "cases.csv", n) for n in (1, 2)), key=lambda run: run[0])
        fitted = checker.check(files.read_source(folder / "ours.bn")).network
        if _objective(fitted, cases) < _objective(_with_their_tables(fitted, learnt), cases):
            disagree(f"EM on {name} ends lower than pyAgrum's")
        ratios.add(f"{name}, {rows:,} cases", ours, theirs, "pyAgrum BNLearner")
    return [ratios.table()]


def _their_em(net, file, threads):
    learner = pyagrum.BNLearner(str(file), net, ["?"])
    learner.setNumberOfThreads(threads)
    learner.useSmoothingPrior(1)
    learner.useEM(1e-4)
    return learner.learnParameters(net.dag(), False)


def _with_their_tables(network, net):
    def table(v):
        family = [network.variables[member].name for member in (v, *reversed(network.parents[v]))]
        return net.cpt(family[0]).reorganize(family).toarray().copy()

    return with_arrays(network, {v: table(v) for v in network.visible})


def _objective(network, cases):
    states = np.stack([cases[name].cat.codes for name in cases], axis=1)
    logs = Scorer(network, [network.index[name] for name in cases], [], Options()).score(states).log_evidence
    return logs.sum() + sum(np.log(table.array).sum() for table in network.tables)


def _memory(path, folder):
    model, cases, rows = bnlang.load(path), folder / "cases.csv", []
    target, some = _question(model, 100_000, 0)
    header, body = some.to_csv(index=False).split("\n", 1)
    for millions in 1, 10:
        with cases.open("w") as file:
            file.writelines([header, "\n", *[body] * (10 * millions)])
        seconds, peak, _ = whole_process("-m", "bnlang", "score", path, cases, "-t", target, "-o", folder / "out.csv")
        rows.append([f"{millions * 10**6:,}", f"{seconds:.1f}", f"{peak / 1e6:,.0f}"])
    return Table("Scoring alarm from CSV to CSV: the whole process", ["Rows", "Seconds", "Peak memory, MB"], rows)
