import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import DTYPES, D, normal, overlap, state

import bandit_pca as bp

# Enough for several parts at d = D.
MANY = 1_000_000


def assert_is_pca_of(pca, samples, weights=None):
    samples = np.asarray(samples, pca.dtype)
    values, vectors = np.linalg.eigh(np.cov(samples.T, fweights=weights))
    assert pca.rounds() == len(samples)
    assert_allclose(pca.mean(), np.average(samples, 0, weights), atol=1e-9)
    assert_allclose(pca.explained_variance(D), values[::-1], rtol=1e-8)
    assert pca.total_variance() == pytest.approx(values.sum())
    assert overlap(pca.best()[:, 1], vectors[:, -2]) == pytest.approx(1)


def draw(dtype, count=200):
    return normal(np.random.default_rng(0), dtype, count, D) * np.arange(1, D + 1) + 3


def single(samples):
    return samples.astype(np.complex64 if np.iscomplexobj(samples) else np.float32)


def field_of_records(samples):
    records = np.zeros(len(samples), [("flag", "u1"), ("sample", samples.dtype, D)])
    records["sample"] = samples
    return records["sample"]


FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "single C": single,
    "single Fortran": lambda x: np.asfortranarray(single(x)),
    "some rows": lambda x: x[::2],
    "some columns": lambda x: np.hstack([x, x])[:, 1 : D + 1],
    "some Fortran rows": lambda x: np.asfortranarray(x)[5:],
    "no runs": lambda x: np.repeat(x, 2, axis=1)[::2, ::2],
    "backwards": lambda x: x[::-1],
    "unaligned": field_of_records,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only": lambda x: np.broadcast_to(x, x.shape),
    "pixels": lambda x: abs(x * 5).astype(np.uint8),
    "real part": np.real,
    "list": np.ndarray.tolist,
}


@DTYPES
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_dense_batches(form, dtype):
    samples = form(draw(dtype))
    pca = bp.StreamingPca(D, 2, dtype=dtype)
    pca.update_batch(samples)
    assert_is_pca_of(pca, samples)


@DTYPES
@pytest.mark.parametrize("count", [200, MANY])
@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array]
)
def test_weights_count_as_copies(form, count, dtype):
    samples, weights = draw(dtype, count), np.random.default_rng(1).integers(4, size=count)
    samples[samples.real < 3] = 0
    pca = bp.StreamingPca(D, 2, dtype=dtype)
    pca.update_batch(form(samples), weights)
    assert_is_pca_of(pca, samples, weights)


@pytest.mark.parametrize("shape", [(D,), (1, D), (D, 1)])
def test_sparse_samples_one_by_one(shape):
    samples, pca = draw(float, 20), bp.StreamingPca(D, 2)
    for sample in samples:
        pca.update(sparse.coo_array(sample.reshape(shape)))
    with pytest.raises(ValueError, match="sample must be a vector"):
        pca.update(sparse.coo_array(np.ones((2, D // 2))))
    assert_is_pca_of(pca, samples)


def test_sparse_entries_may_be_unsorted_and_repeated():
    rng = np.random.default_rng(0)
    indices = rng.integers(D, size=400)
    samples = sparse.csr_array((rng.normal(size=400), indices.copy(), range(0, 401, 4)), (100, D))
    pca = bp.StreamingPca(D, 2)
    pca.update_batch(samples)
    assert np.array_equal(samples.indices, indices)
    assert_is_pca_of(pca, samples.toarray())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("entry", "share"), [("f8", 0.01), ("f4", 0.01), ("c16", 0.01), ("u2", 2)])
def test_a_batch_is_not_converted_whole(entry, share, order):
    samples = np.ones((4 * MANY, D), entry, order)
    pca = bp.StreamingPca(D, 2, dtype=np.result_type(entry, float))
    tracemalloc.start()
    pca.update_batch(samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < share * samples.nbytes


def test_a_refused_batch_loses_nothing():
    pca = bp.StreamingPca(D, 2)
    pca.update_batch(draw(float))
    before, late = state(pca), draw(float, MANY)
    late[MANY - 1, 2] = np.nan
    out_of_range = ([1.0], [99], [0, 1, 1, 1, 1, 1, 1])
    for arguments, error, message in [
        ((late,), ValueError, f"entry 2 of sample {MANY - 1}"),
        ((sparse.csr_array(late[-3:]),), ValueError, "entry 2 of sample 2"),
        ((draw(float).T,), ValueError, "transpose it"),
        ((np.ones(D),), ValueError, "2-D"),
        ((draw(complex),), TypeError, "must be real"),
        ((sparse.csr_array(draw(complex)),), TypeError, "must be real"),
        ((sparse.csr_array(out_of_range, (D, D)),), ValueError, "ind"),
        ((sparse.csc_array(out_of_range, (D, D)),), ValueError, "ind"),
        ((draw(float), np.ones(3)), ValueError, "weights must have shape"),
        ((draw(float), -np.ones(200)), ValueError, "weights must be in"),
        ((draw(float).astype(object),), TypeError, "convert it with astype"),
    ]:
        with pytest.raises(error, match=message):
            pca.update_batch(*arguments)
    assert state(pca) == before


def test_tiny_early_weights_are_judged_with_the_rest():
    samples, weights = draw(float, MANY), np.full(MANY, 1e-200)
    weights[-100:] = 1
    pca = bp.StreamingPca(D, 2)
    pca.update_batch(samples, weights)
    assert_allclose(pca.mean(), samples[-100:].mean(axis=0))


@pytest.mark.parametrize("shape", [(0, D), (1, D), (5, 1), (1, 1)])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
def test_thin_batches(shape, form):
    samples = np.random.default_rng(0).normal(size=shape)
    pca = bp.StreamingPca(shape[1], 1)
    pca.update_batch(form(samples))
    assert pca.rounds() == len(samples)
    assert_allclose(pca.mean() * len(samples), samples.sum(axis=0))


@DTYPES
def test_merge(dtype):
    samples = draw(dtype)
    pca, shard = bp.StreamingPca(D, 2, dtype=dtype), bp.StreamingPca(D, 2, dtype=dtype)
    pca.update_batch(samples[:150])
    shard.update_batch(samples[150:])
    pca.merge(shard)
    assert_is_pca_of(pca, samples)
    shard.merge(shard)
    assert_is_pca_of(shard, np.vstack([samples[150:]] * 2))


def test_merge_refuses_another_kind():
    for other, error in [
        (bp.StreamingPca(D, 2, dtype=complex), TypeError),
        (bp.OnlinePca(D, 2), TypeError),
        (bp.StreamingPca(D, 3), ValueError),
    ]:
        with pytest.raises(error, match="merge needs"):
            bp.StreamingPca(D, 2).merge(other)


def test_options():
    samples = np.random.default_rng(0).normal(size=(500, 40))
    pca = bp.StreamingPca(40, 2, center=False, max_rank=8, memory=100)
    pca.update_batch(samples)
    assert pca.options() == (False, 8, 100)
    assert not pca.mean().any()
    assert pca.error_bound() > 0
    assert 2 <= pca.sketch_rank() <= 8
    assert pca.components().shape == (40, 2)
    assert pca.components(pca.max_components()).shape == (40, pca.max_components())
    with pytest.raises(ValueError, match="m must be"):
        pca.components(pca.max_components() + 1)
