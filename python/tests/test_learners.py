"""What holds for every learner."""

import inspect
from importlib.resources import files

import numpy as np
import pytest
from support import ALL_LEARNERS, D, feedback, overlap, play, state, target

import bandit_pca as bp


@ALL_LEARNERS
def test_learns(make):
    learner = play(make(), 3000)
    best, goal = learner.best(), target(learner.dtype)
    assert (learner.rounds(), learner.dimension()) == (3000, D)
    if isinstance(learner, bp.CappedHedge):
        assert best.tolist() == [0]
        return
    if isinstance(learner, bp.SimplexEg):
        goal = np.eye(D)[0]
    elif isinstance(learner, bp.BlindBeamformer):
        goal = goal / abs(goal)
    assert best.dtype == learner.dtype
    assert overlap(best.reshape(D, -1)[:, 0], goal) > 0.9


@ALL_LEARNERS
def test_predict_is_a_copy(make):
    learner = play(make(), 20)
    first = learner.predict()
    kept = first.copy()
    learner.predict()[...] = 7
    assert np.array_equal(learner.predict(), kept)
    play(learner, 50)
    del learner
    assert np.array_equal(first, kept)


@ALL_LEARNERS
def test_refused_feedback_loses_nothing(make):
    learner = play(make(), 20)
    good = feedback(learner, np.random.default_rng(1))
    before = state(learner)
    bad = [
        (good * np.nan, ValueError),
        (np.zeros(D + 1), ValueError),
        (np.zeros((D, D + 1)), ValueError),
        (np.zeros((2, 2, 2)), ValueError),
        (np.ma.masked_all(np.shape(good)), ValueError),
        ([], ValueError),
        ("1", TypeError),
        (None, TypeError),
    ]
    if np.isrealobj(good):
        bad.append((np.asarray(good, complex)[()], TypeError))
    for value, error in bad:
        with pytest.raises(error, match="must"):
            learner.update(value)
    assert state(learner) == before
    learner.update(good)
    assert learner.rounds() == 21


@ALL_LEARNERS
def test_takes_lists_and_any_strides(make):
    def read_only(array):
        return np.broadcast_to(array, np.shape(array))

    def strided(array):
        return np.stack([array, array], axis=-1)[..., 0]

    def backwards(array):
        return np.flip(np.flip(array).copy())

    def swapped(array):
        return array.astype(array.dtype.newbyteorder())

    expected = state(play(make(), 10))
    for form in np.ndarray.tolist, read_only, strided, backwards, swapped:
        learner, rng = make(), np.random.default_rng(0)
        for _ in range(10):
            learner.update(form(np.asarray(feedback(learner, rng))))
        assert state(learner) == expected


@ALL_LEARNERS
@pytest.mark.parametrize(
    ("dimension", "error"),
    [(0, ValueError), (-1, ValueError), (2**40, ValueError), (2**70, ValueError), (6.0, TypeError)],
)
def test_refuses_a_bad_dimension(make, dimension, error):
    with pytest.raises(error, match="must be"):
        make(dimension)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: bp.BanditPca(4, dtype=np.float32), ValueError, "float64 or complex128"),
        (lambda: bp.BanditPca(4, seed=-1), ValueError, "seed"),
        (lambda: bp.BanditPca(4, seed=None), TypeError, "seed"),
        (lambda: bp.BanditPca(4, memory=0), ValueError, "memory"),
        (lambda: bp.BanditPca(4, strength=3), ValueError, "needs a guess"),
        (lambda: bp.BanditPca(4, guess=np.ones(4), strength=-1), ValueError, "strength"),
        (lambda: bp.BanditPca(4, guess=np.ones(5)), ValueError, "guess must be a vector"),
        (lambda: bp.BanditPca(4, guess=np.ones((4, 0))), ValueError, "columns"),
        (lambda: bp.BanditPca(4, guess=np.ones(4) * 1j), TypeError, "guess must be real"),
        (lambda: bp.BanditPca(4, basis=np.ones((4, 4))), ValueError, "basis"),
        (lambda: bp.BanditEigensolver(4, 5), ValueError, "rank"),
        (lambda: bp.BlindBeamformer(4, grid=(3, 2)), ValueError, "grid"),
        (lambda: bp.BlindBeamformer(4, grid=4), ValueError, "grid"),
        (lambda: bp.BlindBeamformer(4, settings=[]), ValueError, "settings"),
        (lambda: bp.BlindBeamformer(4, settings=4), ValueError, "settings"),
        (lambda: bp.BlindBeamformer(4, in_use="no"), TypeError, "in_use"),
        (lambda: bp.LogDetOmd(4, eta=0.1, sampler="thin"), ValueError, "sampler"),
        (lambda: bp.LogDetOmd(4, eta=0.1, gamma=2), ValueError, "gamma"),
        (lambda: bp.StreamingPca(4, 2, max_rank=1), ValueError, "max_rank"),
        (lambda: bp.OnlinePca(4, 2, max_rank=1), ValueError, "max_rank"),
        (lambda: bp.CappedMeg(4, 2, share=0.1), ValueError, "share"),
        (lambda: bp.MatrixHedge(4, share=0.1), ValueError, "share"),
        (lambda: bp.CappedHedge(4, 2, share=0.1), ValueError, "share"),
        (lambda: bp.SimplexEg(4, risk_aversion=-1), ValueError, "risk_aversion"),
    ],
)
def test_refuses_a_bad_option(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: bp.BanditPca(D, seed=seed),
        lambda seed: bp.BanditEigensolver(D, seed=seed),
        lambda seed: bp.BlindBeamformer(D, seed=seed),
        lambda seed: bp.LogDetOmd(D, eta=0.01, seed=seed),
        lambda seed: bp.OnlinePca(D, 2, seed=seed),
        lambda seed: bp.CappedMeg(D, 2, seed=seed),
        lambda seed: bp.MatrixHedge(D, seed=seed),
        lambda seed: bp.CappedHedge(D, 2, seed=seed),
    ],
)
def test_the_seed_decides_the_run(make):
    first, again, other = (state(play(make(seed), 20)) for seed in (2**64 - 1, 2**64 - 1, 1))
    assert first == again != other


def test_ships_types_and_docstrings():
    assert files(bp).joinpath("py.typed").is_file()
    assert "class BanditPca_double" in files(bp).joinpath("_core.pyi").read_text()
    for name in bp.__all__:
        item = getattr(bp, name)
        members = inspect.getmembers(item, inspect.isfunction) if inspect.isclass(item) else []
        assert item.__doc__, name
        assert not [member for member, f in members if member[0] != "_" and not f.__doc__]
