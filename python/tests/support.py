"""Every learner in every form, with a way to play it."""

from pathlib import Path

import numpy as np
import pytest

import bandit_pca as bp

ROOT = Path(__file__).parents[2]
D = 6
DTYPES = pytest.mark.parametrize("dtype", [float, complex])


def normal(rng, dtype, *shape):
    real = rng.normal(size=shape)
    return real + 1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else real


def hermitian(rng, dtype, values):
    """A matrix with these eigenvalues, and its eigenvectors."""
    vectors = np.linalg.qr(normal(rng, dtype, len(values), len(values)))[0]
    return (vectors * values) @ vectors.conj().T, vectors


def overlap(a, b):
    """The squared cosine between two vectors."""
    return abs(np.vdot(a, b)) ** 2 / (np.vdot(a, a) * np.vdot(b, b)).real


def target(dtype):
    direction = np.array([1, -0.5, 0.4, 0.3, -0.4, 0.3])
    direction = direction * np.exp(1j * np.arange(D)) if np.dtype(dtype).kind == "c" else direction
    return direction / np.linalg.norm(direction)


def feedback(learner, rng):
    """This round's argument of `update`, which rewards `target`. It calls `predict`."""
    action = learner.predict()
    x = 0.8 * target(learner.dtype) * rng.choice([-1, 1]) + normal(rng, learner.dtype, D) / 30
    match learner:
        case bp.AskTellLearner() | bp.LogDetOmd():
            return -(abs(np.vdot(x, action)) ** 2)
        case bp.MatrixHedge():
            return -np.outer(x, x.conj())
        case bp.SimplexEg():
            return np.diag([0.01, 1, 1, 1, 1, 1]) * rng.random()
        case bp.CappedHedge():
            return 1 - x**2
    return x


def play(learner, rounds, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(rounds):
        learner.update(feedback(learner, rng))
    return learner


def state(learner):
    return learner.__getstate__()["_compiled"]


def _forms(kind, *sizes, dtypes=(float, complex), **options):
    name = "-".join([kind.__name__, *(v for v in options.values() if isinstance(v, str))])
    if not dtypes:
        return {name: lambda d=D: kind(d, *sizes, **options)}
    return {
        f"{name}-{dtype.__name__}": lambda d=D, dtype=dtype: kind(d, *sizes, dtype=dtype, **options)
        for dtype in dtypes
    }


def _each(makers):
    return pytest.mark.parametrize("make", makers.values(), ids=makers)


_RIGS = _forms(bp.BanditPca) | _forms(bp.BanditEigensolver) | _forms(bp.BlindBeamformer, dtypes=())
RIG_LEARNERS = _each(_RIGS)
ALL_LEARNERS = _each(
    _RIGS
    | _forms(bp.LogDetOmd, eta=0.02, sampler="sparse")
    | _forms(bp.LogDetOmd, eta=0.02, sampler="dense")
    | _forms(bp.StreamingPca, 2)
    | _forms(bp.OnlinePca, 2)
    | _forms(bp.CappedMeg, 2)
    | _forms(bp.MatrixHedge)
    | _forms(bp.CappedHedge, 1, dtypes=())
    | _forms(bp.SimplexEg, dtypes=())
)
