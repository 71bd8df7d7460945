import os

import pandas as pd
import pytest

import bnlang
from tests.data.support import GARDEN

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


def test_a_pickled_model_scores_on_two_workers(tmp_path):
    model = bnlang.loads(GARDEN)
    cases = model.sample(4000)[["Sky", "Rain"]]
    cases.loc[7] = ["sunny", "true"]
    expected = model.score(cases, targets=["Pots"])
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster):
        parts = dd.from_pandas(cases, npartitions=8)
        scored = parts.map_partitions(model.score, targets=["Pots"], meta=model.score(cases.head(0), ["Pots"]))
        scored.to_parquet(tmp_path)
        found = scored.map_partitions(lambda part: part.assign(worker=os.getpid())).compute()
    assert pd.read_parquet(tmp_path)["P(Pots=1)"].count() == 3999
    assert len(set(found.pop("worker")) - {os.getpid()}) == 2
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
