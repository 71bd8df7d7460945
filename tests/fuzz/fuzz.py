"""Fuzz one reader with atheris: `python tests/fuzz/fuzz.py FORMAT CORPUS_FOLDER -max_total_time=120`.

FORMAT is an extension, such as `bif`, `xdsl` or `bn`. Anything but a `bnlang.Error` is a finding, and so is a table
that is no distribution. The folder starts with the project's samples, and keeps what the fuzzer learns.
"""

import shutil
import sys
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["bnlang"]):
    import bnlang
    from bnlang import formats
    from bnlang.diagnostics import Error, Source

    EXTENSION, CORPUS = sys.argv[1], Path(sys.argv[2])
    SEEDS = [
        path for folder in ("tests", "models") for path in (Path(__file__).parents[2] / folder).rglob(f"*.{EXTENSION}")
    ]

    def check(data):
        text = data.decode(errors="replace")
        try:
            if EXTENSION == "bn":
                bnlang.loads(text)
                return
            loaded = formats.read(Source(f"fuzz.{EXTENSION}", text))
        except Error as refusal:
            assert str(refusal)
            return
        for table in loaded.network.tables if loaded else ():
            assert table.array.min() >= 0
            assert np.allclose(table.array.sum(axis=-1), 1)

    # Readers are imported late, so this is what instruments them.
    for seed in SEEDS:
        check(seed.read_bytes())

CORPUS.mkdir(exist_ok=True)
for seed in SEEDS:
    shutil.copy(seed, CORPUS)
warnings.simplefilter("error")
warnings.simplefilter("ignore", bnlang.ModelWarning)
atheris.Setup([sys.argv[0], "-timeout=10", "-max_len=2000", f"-artifact_prefix={CORPUS}/", *sys.argv[2:]], check)
atheris.Fuzz()
