"""The learners with regret bounds, against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from support import DTYPES, D, normal

import bandit_pca as bp


def normalised(weights):
    return weights / weights.sum()


@DTYPES
def test_matrix_hedge(dtype):
    rng = np.random.default_rng(0)
    x, root = normal(rng, dtype, D), normal(rng, dtype, D, D)
    dense, outer = root @ root.conj().T, np.outer(x, x.conj())
    hedge = bp.MatrixHedge(D, dtype=dtype, eta=0.1)
    hedge.update(dense)
    hedge.update(bp.rank_one(x, -2))
    density = expm(-0.1 * (dense - 2 * outer))
    density /= np.trace(density)
    assert_allclose(hedge.density(), density, atol=1e-10)
    assert hedge.expected_loss(dense) == pytest.approx(np.trace(density @ dense).real)
    assert hedge.expected_loss(bp.rank_one(x, 3)) == pytest.approx(3 * np.vdot(x, density @ x).real)
    assert hedge.regret_bound() is None
    with pytest.raises(ValueError, match=r"Hermitian|symmetric"):
        hedge.update(root)


def test_a_real_learner_refuses_a_complex_rank_one():
    with pytest.raises(TypeError, match="must be real"):
        bp.MatrixHedge(2).update(bp.rank_one([1, 1j]))


def test_capped_hedge():
    losses = np.linspace(0, 1, D)
    hedge = bp.CappedHedge(D, 2, eta=0.3)
    hedge.update(losses)
    weights = normalised(np.exp(-0.3 * losses))
    assert_allclose(hedge.weights(), weights)
    assert hedge.expected_loss(losses) == pytest.approx(2 * weights @ losses)


@pytest.mark.parametrize("written_out", [False, True])
@pytest.mark.parametrize("with_gains", [False, True])
def test_simplex_eg(written_out, with_gains):
    x, gains = np.random.default_rng(0).normal(size=(2, D))
    covariance = 3 * np.outer(x, x)
    learner = bp.SimplexEg(D, eta=0.2, risk_aversion=2)
    learner.update(covariance if written_out else bp.rank_one(x, 3), gains if with_gains else None)
    slopes = covariance.mean(axis=1)
    slopes = 2 * slopes - gains / 2 if with_gains else slopes
    assert_allclose(learner.weights(), normalised(np.exp(-0.2 * slopes)))


@DTYPES
@pytest.mark.parametrize("kind", [bp.OnlinePca, bp.CappedMeg])
def test_regret_is_within_its_bound(kind, dtype):
    samples = normal(np.random.default_rng(0), dtype, 300, D) * np.linspace(1, 0.1, D)
    learner, total = kind(D, 2, dtype=dtype, center=False), 0
    for x in samples:
        loss = learner.expected_loss(x)
        assert loss == pytest.approx(np.vdot(x, x - learner.mean_projector() @ x).real)
        total += loss
        learner.update(x)
    batch_loss = np.linalg.eigvalsh(samples.T @ samples.conj())[:-2].sum()
    assert 0 < total - batch_loss <= learner.regret_bound()
    assert not learner.centers()


def test_sizes_and_centring():
    samples = np.random.default_rng(0).normal(3, size=(50, D))
    online, capped = bp.OnlinePca(D, 2), bp.CappedMeg(D, 2, center=True)
    for learner in online, capped:
        for x in samples:
            learner.update(x)
        assert_allclose(learner.mean(), samples.mean(axis=0))
        assert learner.predict().shape == (D, 2)
    assert_allclose(online.explained_variance(), np.linalg.eigvalsh(np.cov(samples.T))[:-3:-1])
    assert online.rank() == 2 <= online.sketch_rank() <= D
    assert 1 <= capped.stored_rank() <= D
