import os
import signal
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

from bandit_pca.sklearn import StreamingPCA

MEMORY_LIMIT = 600 * 2**20
FEATURES = 32


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health checks need a port.
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def samples(rows, block_rows):
    """Each block has its own mean, so one that is lost or counted twice shows."""
    shape, chunks = (rows, FEATURES), (block_rows, FEATURES)
    noise = da.random.default_rng(0).random(shape, chunks=chunks)
    return noise.map_blocks(
        lambda block, block_id: block * np.arange(FEATURES) + block_id[0] % 7, dtype=float
    )


def on_one_machine(X):
    pca = StreamingPCA(3)
    for block in X.blocks:
        pca.partial_fit(block.compute(scheduler="synchronous"))
    return pca


def assert_same(found, expected):
    assert found.n_samples_seen_ == expected.n_samples_seen_
    assert found.learner_.rounds() == expected.learner_.rounds()
    for name in ("components_", "explained_variance_", "explained_variance_ratio_", "mean_"):
        assert_allclose(getattr(found, name), getattr(expected, name), 1e-9, 1e-9, err_msg=name)


def worker_pids(client):
    return set(client.run(os.getpid).values())


@pytest.mark.parametrize("chunks", [(100, 32), (1000, 32), ((1, 0, 700, 299), (20, 12))], ids=str)
def test_any_blocks_give_the_answer_of_one_machine(client, chunks):
    X = samples(1000, 100).compute()
    weights = np.random.default_rng(1).integers(0, 4, len(X))
    blocks = da.from_array(X, chunks)
    assert_same(StreamingPCA(3).fit(blocks), StreamingPCA(3).fit(X))
    assert_same(
        StreamingPCA(3).fit(blocks, sample_weight=weights),
        StreamingPCA(3).fit(X, sample_weight=weights),
    )


def test_sparse_blocks_and_partial_fit(client):
    X = samples(1000, 100)
    sparse = X[300:].map_blocks(scipy.sparse.csr_matrix)
    assert_same(StreamingPCA(3).fit(X[:300].compute()).partial_fit(sparse), on_one_machine(X))


def test_a_filtered_data_frame(client):
    frame = pd.DataFrame(samples(1000, 100).compute()).add_prefix("x")
    lazy = dd.from_pandas(frame, npartitions=3).query("x1 > 2")
    found, expected = StreamingPCA(3).fit(lazy), StreamingPCA(3).fit(frame.query("x1 > 2"))
    assert_same(found, expected)
    assert list(found.feature_names_in_) == list(frame.columns)
    assert_allclose(found.transform(lazy).compute(), expected.transform(lazy.compute()), atol=1e-9)


def test_the_transforms_are_lazy(client):
    X = samples(1000, 100).rechunk((300, 20))
    pca = StreamingPCA(3, whiten=True)
    scores = pca.fit_transform(X)
    restored = pca.inverse_transform(scores)
    assert isinstance(scores, da.Array)
    assert isinstance(restored, da.Array)
    assert (scores.shape, restored.shape) == ((1000, 3), X.shape)
    assert_allclose(scores.compute(), pca.transform(X.compute()), atol=1e-9)
    assert_allclose(restored.compute(), pca.inverse_transform(scores.compute()), atol=1e-9)


def test_a_bad_block_loses_nothing(client):
    X = samples(1000, 100)
    pca = StreamingPCA(3).fit(X[:500])
    with pytest.raises(ValueError, match="NaN"):
        pca.partial_fit(da.concatenate([X, da.full((1, FEATURES), np.nan)]))
    assert_same(pca.partial_fit(X[500:]), on_one_machine(X))


def test_data_larger_than_the_workers_memory(client):
    X = samples(5_000_000, 50_000)
    assert X.nbytes > 2 * MEMORY_LIMIT
    pids = worker_pids(client)
    tracemalloc.start()
    found = StreamingPCA(3).fit(X)
    _, most_in_this_process = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_in_this_process < X.nbytes / 20
    assert worker_pids(client) == pids
    assert_same(found, on_one_machine(X))


def test_a_worker_is_killed_midway(client, tmp_path):
    X = samples(24_000, 1_000)
    pids, killed = worker_pids(client), tmp_path / "killed"

    def read(block, block_id):
        """The first worker to read its sixth block dies, with the summaries that it holds."""
        assert os.getpid() != caller
        (tmp_path / f"{os.getpid()}-{block_id[0]}").touch()
        if len(list(tmp_path.glob(f"{os.getpid()}-*"))) == 6 and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    caller = os.getpid()
    found = StreamingPCA(3).fit(X.map_blocks(read, meta=X._meta))
    assert int(killed.read_text()) in pids
    assert_same(found, on_one_machine(X))
