"""Threads and Ctrl-C. python/benchmarks/calls.py measures how soon that acts."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import overlap, state

import bandit_pca as bp


def in_threads(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        for done in [pool.submit(job) for job in jobs]:
            done.result()


@contextmanager
def ctrl_c(handler=signal.default_int_handler):
    """The signal comes from a Python thread, so only once the call has released the GIL."""
    old = signal.signal(signal.SIGINT, handler)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, old)


def endless_batch(dimension):
    return np.broadcast_to(np.arange(dimension, dtype=float), (10**6, dimension))


def test_threads_share_a_streaming_pca():
    samples = np.random.default_rng(0).normal(size=(3, 3000, 600)) * np.linspace(1, 3, 600)
    pca = bp.StreamingPca(600, 2)
    in_threads(
        lambda: [pca.update(sample) for sample in samples[0]],
        lambda: [pca.update_batch(part) for part in np.split(samples[1], 100)],
        lambda: pca.update_batch(samples[2]),
        lambda: [(pca.best(), state(pca)) for _ in range(5)],
    )
    assert pca.rounds() == 9000
    expected = np.linalg.eigvalsh(np.cov(samples.reshape(-1, 600).T))[:-3:-1]
    assert_allclose(pca.explained_variance(), expected)


@pytest.mark.parametrize("dimension", [16, 512])
def test_threads_share_a_rig(dimension):
    goal = np.random.default_rng(0).normal(size=dimension)
    solver = bp.BanditEigensolver(dimension)

    def singly():
        for _ in range(4000):
            probe = solver.ask()
            solver.tell(probe, -((probe.direction @ goal) ** 2))

    def in_batches():
        for _ in range(1000):
            probes = solver.ask(4)
            solver.tell(probes, -((probes.directions @ goal) ** 2))

    in_threads(singly, singly, in_batches)
    assert (solver.rounds(), solver.in_flight()) == (12_000, 0)
    assert overlap(solver.best(), goal) > 0.99


def test_opposite_merges_do_not_deadlock():
    a, b = bp.StreamingPca(200, 1), bp.StreamingPca(200, 1)
    a.update(np.ones(200))
    in_threads(lambda: [a.merge(b) for _ in range(20)], lambda: [b.merge(a) for _ in range(20)])
    assert_allclose(b.mean(), 1)


def test_ctrl_c_undoes_a_batch():
    pca = bp.StreamingPca(1000, 2)
    pca.update(np.ones(1000))
    before = state(pca)
    with ctrl_c():
        pca.update_batch(endless_batch(1000))
    assert state(pca) == before
    in_threads(lambda: pca.update(np.zeros(1000)))
    assert_allclose(pca.mean(), 0.5)


def test_a_signal_handler_may_use_the_learner():
    pca, seen = bp.StreamingPca(1000, 2), []

    def handler(*_):
        seen.append((pca.rounds(), pca.best().shape))
        raise KeyboardInterrupt

    with ctrl_c(handler):
        pca.update_batch(endless_batch(1000))
    assert seen == [(0, (1000, 2))]


def test_ctrl_c_during_ask_leaves_nothing_in_flight():
    beam = bp.BlindBeamformer(2048)
    with ctrl_c():
        beam.ask(65_000)
    assert beam.in_flight() == 0
    beam.tell(beam.ask(), 1)
    assert beam.rounds() == 1


def test_ctrl_c_during_tell_leaves_the_rest_open():
    # Its fits make the readings of a grid slow to tell.
    beam = bp.BlindBeamformer(4096, grid=(64, 64))
    gains = np.exp(1j * np.random.default_rng(0).normal(size=4096).cumsum())
    probes = beam.ask(4000)
    losses = -(abs(probes.directions @ gains) ** 2)
    with ctrl_c():
        beam.tell(probes, losses)
    told = beam.rounds()
    assert 0 < told < len(probes)
    assert beam.open_tickets() == probes.tickets[told:].tolist()


def test_ctrl_c_ends_the_wait_for_a_solve():
    root = np.random.default_rng(0).normal(size=(1200, 1200))
    hedge, loss = bp.MatrixHedge(1200), root + root.T
    with ctrl_c():
        hedge.update(loss)
    assert "bandit_pca" in [thread.name for thread in threading.enumerate()]
    assert np.trace(hedge.density()) == pytest.approx(1)


def test_an_error_comes_back_from_a_long_call():
    with pytest.raises(ValueError, match="m must be"):
        bp.StreamingPca(1000, 2).components(0)


def test_ctrl_c_ends_the_wait_for_another_thread():
    pca, holding, done = bp.StreamingPca(4, 1), threading.Event(), threading.Event()

    def hold(_):
        holding.set()
        done.wait(60)

    holder = threading.Thread(target=pca._compiled.all_or_nothing, args=(hold,))
    holder.start()
    holding.wait()
    with ctrl_c():
        pca.update(np.ones(4))
    done.set()
    holder.join()
    assert pca.rounds() == 0


def test_python_exits_cleanly_beside_a_daemon_thread():
    script = """
import atexit, threading, time, bandit_pca as bp
learner = bp.BanditPca(600)
def spin():
    while True:
        learner.predict()
threading.Thread(target=spin, daemon=True).start()
atexit.register(learner.density)
time.sleep(0.05)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")
