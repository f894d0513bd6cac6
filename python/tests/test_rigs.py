"""The learners that are told one number a round."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import DTYPES, RIG_LEARNERS, D, hermitian, normal, overlap, play, state, target

import bandit_pca as bp


def losses(learner, directions):
    return -(abs(directions @ target(learner.dtype).conj()) ** 2)


@RIG_LEARNERS
def test_update_needs_a_pending_predict(make):
    learner = make()
    learner.predict()
    learner.discard()
    for call in learner.discard, lambda: learner.update(0):
        with pytest.raises(RuntimeError, match="predict"):
            call()


@RIG_LEARNERS
def test_tell_takes_a_probe_or_its_ticket(make):
    learner = make()
    probes = [learner.ask() for _ in range(9)]
    assert learner.open_tickets() == [probe.ticket for probe in probes]
    learner.tell(probes[2], 1)
    learner.tell(probes[0].ticket, np.float32(1))
    learner.tell(np.int64(probes[1].ticket), np.array([0.5]))
    learner.tell([probes[4], probes[3].ticket], [1, 2])
    learner.tell([], [])
    learner.discard(probes[5])
    learner.discard(probes[6].ticket)
    assert (learner.rounds(), learner.in_flight()) == (5, 2)
    assert learner.open_tickets() == [probes[7].ticket, probes[8].ticket]


@RIG_LEARNERS
def test_a_batch_equals_its_probes_one_by_one(make):
    batched, single = make(), make()
    for _ in range(50):
        probes, each = batched.ask(3), [single.ask() for _ in range(3)]
        assert np.array_equal(probes.directions, [probe.direction for probe in each])
        values = losses(batched, probes.directions)
        batched.tell(probes, values)
        for probe, loss in zip(each, values, strict=True):
            single.tell(probe, loss)
    assert np.array_equal(batched.best(), single.best())
    assert batched.ask(0).directions.shape == (0, D)


@RIG_LEARNERS
def test_a_refused_batch_loses_nothing(make):
    learner = make()
    probes = learner.ask(3)
    before = state(learner)
    for call, error in [
        (lambda: learner.tell(probes, [1, 2, np.inf]), ValueError),
        (lambda: learner.tell(probes, [1, 2]), ValueError),
        (lambda: learner.tell(probes, 1), ValueError),
        (lambda: learner.tell(probes, [1, 2, 3j]), TypeError),
        (lambda: learner.tell(probes.tickets * 1.0, [1, 2, 3]), TypeError),
        (lambda: learner.tell([probes[0], probes[0]], [1, 2]), RuntimeError),
        (lambda: learner.tell([probes[0], -1], [1, 2]), RuntimeError),
        (lambda: learner.tell(make().ask(), 1), RuntimeError),
        (lambda: learner.tell(probes[0].direction, 1), TypeError),
        (lambda: learner.ask(-1), ValueError),
        (lambda: learner.ask(65_534), ValueError),
        (lambda: learner.ask(2**63 - 1), ValueError),
    ]:
        with pytest.raises(error, match=r"must|at most"):
            call()
    assert state(learner) == before


def test_lost_tickets_expire_at_the_limit():
    learner = bp.BanditPca(2)
    learner.ask(65_000)
    for _ in range(140):
        learner.tell(learner.ask(500), np.zeros(500))
    probes = learner.ask(1000)
    assert learner.open_tickets() == probes.tickets.tolist()
    assert_allclose(np.linalg.norm(probes.directions, axis=1), 1)


@RIG_LEARNERS
def test_health_and_best_loss(make):
    learner = make()
    assert not learner.health().responds
    assert learner.best_loss().standard_error == np.inf
    play(learner, 2000)
    assert learner.health().responds
    estimate, truth = learner.best_loss(), 0.64 * losses(learner, learner.best())
    assert abs(estimate.mean - truth) < 3 * estimate.standard_error < abs(truth) / 2


@DTYPES
@pytest.mark.parametrize("kind", [bp.BanditPca, bp.BanditEigensolver])
def test_starts_from_a_guess_or_a_basis(kind, dtype):
    rng = np.random.default_rng(0)
    guess, basis = normal(rng, dtype, D), hermitian(rng, dtype, np.ones(D))[1]
    for options in {}, {"basis": basis}:
        assert overlap(kind(D, dtype=dtype, guess=guess, **options).best(), guess) > 1 - 1e-12
    shares = abs(basis.conj().T @ kind(D, dtype=dtype, basis=basis).predict()) ** 2
    assert np.sort(shares)[-2:].sum() == pytest.approx(1)


@DTYPES
@pytest.mark.parametrize("make", [bp.BanditPca, lambda d, **o: bp.LogDetOmd(d, eta=0.02, **o)])
def test_density(make, dtype):
    learner = play(make(D, dtype=dtype), 500)
    basis = learner.basis()
    assert_allclose(learner.density(), (basis * learner.weights()) @ basis.conj().T, atol=1e-12)
    assert learner.probabilities().sum() == pytest.approx(1)


def test_tunings_are_the_theorems():
    d, horizon = 4, 10**6
    eta = np.sqrt(np.log(horizon) / horizon)
    for tuning, expected in [
        (bp.sparse_tuning(d, horizon, 9), (eta / 3, d * eta / 3, "sparse")),
        (bp.dense_tuning(d, horizon), (eta / 2, 0, "dense")),
        (bp.small_loss_tuning(d, horizon, horizon / 4), (eta, 0, "dense")),
    ]:
        assert tuple(tuning.values()) == pytest.approx(expected)
        assert tuning["sampler"].encode() in state(bp.LogDetOmd(d, **tuning))[:64]


def test_indices_name_the_settings():
    table = np.array([0.1, 1j, -0.9, -0.8j])
    beam = play(bp.BlindBeamformer(D, settings=table), 100)
    probe, probes = beam.ask(), beam.ask(3)
    assert np.array_equal(beam.settings(), table)
    assert np.array_equal(table[beam.predict_indices()], beam.predict())
    assert np.array_equal(table[beam.best_indices()], beam.best())
    assert np.array_equal(table[probe.indices], probe.direction)
    assert np.array_equal(table[probes.indices], probes.directions)
    assert np.array_equal(table[probes[-1].indices], probes.directions[2])
    assert bp.phase_levels(4).tolist() == [1, 1j, -1, -1j]
    assert bp.on_off().tolist() == [0, 1]


def test_any_phase_has_no_indices():
    beam = bp.BlindBeamformer(D)
    found = beam.settings(), beam.best_indices(), beam.predict_indices(), beam.ask().indices
    assert found == (None,) * 4
    assert beam.ask(2).indices is None


@RIG_LEARNERS
def test_discards_what_is_left_of_a_failed_batch(make):
    learner = make()
    other, probes = learner.ask(), learner.ask(4)
    learner.tell(probes[1], 1)
    learner.discard(probes)
    assert (learner.open_tickets(), learner.rounds()) == ([other.ticket], 1)
