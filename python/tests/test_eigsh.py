import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import DTYPES, hermitian, overlap

import bandit_pca as bp

VALUES = np.array([-3, -2, -0.2, 0, 0.1, 0.3, 1.5, 4])


def rig(dtype, noise=0.01):
    rng = np.random.default_rng(0)
    matrix, vectors = hermitian(rng, dtype, VALUES)

    def read(w):
        return (w.conj() * (w @ matrix.T)).sum(axis=-1).real + rng.normal(0, noise, w.shape[:-1])

    return read, vectors


@DTYPES
@pytest.mark.parametrize("batch", [None, 5])
@pytest.mark.parametrize(("which", "wanted"), [("LA", [6, 7]), ("SA", [0, 1])])
def test_finds_eigenpairs_in_scipys_order(which, wanted, batch, dtype):
    read, truth = rig(dtype)
    found = bp.eigsh(read, 8, k=2, which=which, dtype=dtype, tol=1e-5, batch=batch)
    values, vectors = found
    assert found[0] is values and found[1] is vectors
    assert found.success and found.error <= 1e-5
    assert found.readings == found.learner.rounds() < 20_000
    assert_allclose(values, VALUES[wanted], atol=0.05)
    assert np.all((found.standard_errors > 0) & (found.standard_errors < 0.05))
    assert_allclose(abs(truth[:, wanted].conj().T @ vectors), np.eye(2), atol=0.05)


@DTYPES
def test_the_default_probes_suit_any_matrix(dtype):
    read, truth = rig(dtype)
    found = bp.eigsh(read, 8)
    assert found.success
    assert overlap(found.vectors[:, 0], truth[:, -1]) > 0.99


def test_starts_from_the_guess():
    read, truth = rig(float)
    found = bp.eigsh(read, 8, guess=truth[:, -1], max_readings=3)
    assert overlap(found.vectors[:, 0], truth[:, -1]) > 0.999


def test_a_complex_reading_is_refused_with_advice():
    with pytest.raises(TypeError, match=r"what read returns.*vdot.*real"):
        bp.eigsh(lambda w: w @ w, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"which": "LM"}, "which"),
        ({"k": 8}, "k must be <= 7"),
        ({"k": 0}, "k must be >= 1"),
        ({"k": 2, "guess": np.eye(2, 8)}, "as columns"),
    ],
)
def test_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        bp.eigsh(pytest.fail, 8, **options)
