"""What a call from Python costs, and how soon Ctrl-C stops a long one.

usage: build/python/env/bin/python python/benchmarks/calls.py
"""

import os
import signal
import statistics
import threading
import time

import numpy as np

import bandit_pca as bp

D, ROUNDS, REPEATS, BATCH = 64, 50_000, 9, 100


def singly(learner, losses):
    for loss in losses:
        learner.predict()
        learner.update(loss)


def in_batches(learner, losses):
    for batch in losses.reshape(-1, BATCH):
        learner.tell(learner.ask(BATCH), batch)


def microseconds(play, learner, losses):
    """The median CPU time of a round. The losses are noise, so no instrument is timed."""
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        play(learner, losses)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds) / ROUNDS * 1e6


def seconds_to_stop(call):
    """By the wall clock, from the moment that the signal is due."""
    delay = 0.15
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    try:
        timer.start()
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay
    timer.cancel()
    return float("nan")


def long_calls(rng):
    for d, dtype in (20, float), (2048, float), (2048, complex), (100_000, float):
        rows = np.lib.stride_tricks.sliding_window_view(rng.normal(size=2 * 10**7).astype(dtype), d)
        pca = bp.StreamingPca(d, 10, dtype=dtype)
        yield f"update_batch, d = {d}, {dtype.__name__}", lambda p=pca, x=rows: p.update_batch(x)
    yield "ask(65,000), d = 2,048", lambda: bp.BlindBeamformer(2048).ask(65_000)
    yield "eigsh", lambda: bp.eigsh(lambda w: w[0] ** 2, 256, dtype=float, tol=0)
    yield "focus, 128×128", lambda: bp.focus(lambda w: abs(w.sum()) ** 2, (128, 128), tol=0)
    pca = bp.StreamingPca(2048, 10)
    pca.update_batch(rng.normal(size=(2500, 2048)))
    yield "components(2,048)", lambda: pca.components(2048)


def main():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng = np.random.default_rng(0)
    losses = rng.normal(size=ROUNDS)
    print(f"µs a round at d = {D}: predict and update; ask and tell of {BATCH}")
    for make in (
        lambda: bp.BanditPca(D),
        lambda: bp.BanditPca(D, dtype=complex),
        lambda: bp.BanditEigensolver(D),
        lambda: bp.BanditEigensolver(D, dtype=complex),
        lambda: bp.BlindBeamformer(D),
    ):
        times = (
            microseconds(singly, make(), losses.tolist()),
            microseconds(in_batches, make(), losses),
        )
        print(f"  {type(make()).__name__:18} {make().dtype!s:10} {times[0]:5.2f} {times[1]:5.2f}")
    print("seconds from Ctrl-C to KeyboardInterrupt")
    for name, call in long_calls(rng):
        print(f"  {name:32} {seconds_to_stop(call):.2f}")


if __name__ == "__main__":
    main()
