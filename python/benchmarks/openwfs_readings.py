"""The readings that BlindBeamforming and OpenWFS's algorithms need to focus on its simulated rig.

usage: python python/benchmarks/openwfs_readings.py

Each algorithm gets its cheapest setting whose median over the seeds has 0.9 of the best power.
A dash means that none within the budget has. "By itself" is BlindBeamforming with its defaults,
which must also know when to stop. Counts are those of a random pattern, with Poisson noise.

OpenWFS's devices spend milliseconds a reading on their timing, so the search runs on their
arithmetic alone. The first seed of every entry is then run on the devices, and must agree.
"""

import warnings
from concurrent.futures import Future
from functools import partial
from itertools import product

import numpy as np
from openwfs.algorithms import (
    DualReference,
    FourierDualReference,
    SimpleGenetic,
    StepwiseSequential,
)
from openwfs.simulation import SimulatedWFS
from openwfs.simulation.mockdevices import ADCProcessor
from scipy.linalg import hadamard

from bandit_pca.openwfs import BlindBeamforming

SIDE = 16
SHAPE = (SIDE, SIDE)
SEEDS = 5
TARGET = 0.9
BUDGET = 24 * SIDE**2
PHASE_STEPS = (3, 4, 5, 6, 8, 12, 16, 24)
ITERATIONS = (2, 3, 4, 6)


def speckle(random):
    return random.normal(size=SHAPE) + 1j * random.normal(size=SHAPE)


def aberration(random):
    """A polynomial phase of degree 5, of 2 radians rms."""
    axis = np.linspace(-1, 1, SIDE)
    terms = np.fliplr(np.triu(random.normal(size=(6, 6))))
    phase = np.polynomial.polynomial.polygrid2d(axis, axis, terms)
    return np.exp(2j * phase / phase.std())


class Arithmetic:
    """The modulator of 256 grey values and the detector in one, without their timing."""

    data_shape = ()

    def __init__(self, gains, noise):
        self.gains, self.noise = gains, noise

    def set_phases(self, phases):
        turns = phases.astype(np.float32) * (1 / (2 * np.pi)) + 0.5 / 256
        grey = (256 * (turns - np.floor(turns))).astype(np.uint8)
        self.power = abs(np.vdot(self.gains.conj(), np.exp(2j * np.pi / 256 * grey))) ** 2

    def trigger(self, out=None):
        reading = Future()
        reading.set_result(self.noise.poisson(self.power) if self.noise else self.power)
        if out is not None:
            out[...] = reading.result()
        return reading

    def wait(self):
        pass


def arithmetic(gains, noise):
    rig = Arithmetic(gains, noise)
    return rig, rig


def devices(gains, noise):
    rig = SimulatedWFS(t=gains, multi_threaded=False)
    counter = ADCProcessor(rig, 0xFFFF, shot_noise=True, generator=noise, multi_threaded=False)
    return counter if noise else rig, rig.slm


def run(medium, counts, algorithm, seed, rig=arithmetic):
    """The share of the best power that the result has, and the result."""
    random = np.random.default_rng(seed)
    gains = medium(random)
    gains *= np.sqrt(counts or 1) / np.linalg.norm(gains)
    feedback, slm = rig(gains, random if counts else None)
    try:
        result = algorithm(feedback=feedback, slm=slm).execute()
    except RuntimeError:  # BlindBeamforming saw no response in so few readings.
        return 0, None
    field = np.sum(gains * np.exp(-1j * np.angle(result.t)))
    return (abs(field) / np.sum(abs(gains))) ** 2, result


# Each of these gives an algorithm's settings, with the readings that they take.


def blind():
    for readings in np.unique(np.geomspace(32, BUDGET, 60).astype(int)).tolist():
        yield readings, partial(BlindBeamforming, slm_shape=SHAPE, tol=0, max_readings=readings)


def hadamard_dual_reference():
    half = np.angle(hadamard(SIDE**2 // 2)).reshape(-1, SIDE, SIDE // 2)
    patterns = np.tile(half, 2)
    mask = np.indices(SHAPE)[1] >= SIDE // 2
    make = partial(DualReference, phase_patterns=(patterns, patterns), group_mask=mask)
    for steps, passes in product(PHASE_STEPS, ITERATIONS):
        yield len(half) * steps * passes, partial(make, phase_steps=steps, iterations=passes)


def fourier_dual_reference():
    # From a radius of SIDE / 2, its plane waves alias.
    for radius in np.arange(1.4, SIDE / 2, 0.5):
        make = partial(FourierDualReference, slm_shape=SHAPE, k_radius=radius)
        waves = len(make(feedback=Arithmetic, slm=None).phase_patterns[0])
        for steps, passes in product(PHASE_STEPS, ITERATIONS):
            yield waves * steps * passes, partial(make, phase_steps=steps, iterations=passes)


def stepwise():
    for steps in PHASE_STEPS:
        yield SIDE**2 * steps, partial(StepwiseSequential, n_x=SIDE, phase_steps=steps)


def genetic():
    def make(**options):
        return SimpleGenetic(shape=SHAPE, generator=np.random.default_rng(0), **options)

    for readings, size in product((BUDGET // 4, BUDGET // 2, BUDGET), (16, 32)):
        yield readings, partial(make, population_size=size, generations=readings // size - 1)


ALGORITHMS = {
    "BlindBeamforming": blind,
    "DualReference": hadamard_dual_reference,
    "FourierDualReference": fourier_dual_reference,
    "StepwiseSequential": stepwise,
    "SimpleGenetic": genetic,
}


def median_reaches_target(trial):
    misses = 0
    for seed in range(SEEDS):
        misses += not trial(seed)[0] >= TARGET
        if misses > SEEDS // 2:
            return False
    return True


def confirm_on_devices(trial):
    np.testing.assert_allclose(trial(0, devices)[0], trial(0)[0], atol=0.01)


def fewest_readings(medium, counts, settings):
    for readings, algorithm in sorted(settings, key=lambda setting: setting[0]):
        trial = partial(run, medium, counts, algorithm)
        if readings <= BUDGET and median_reaches_target(trial):
            confirm_on_devices(trial)
            return str(readings)
    return "-"


def by_itself(medium, counts):
    trial = partial(run, medium, counts, partial(BlindBeamforming, slm_shape=SHAPE))
    shares, results = zip(*map(trial, range(SEEDS)), strict=True)
    confirm_on_devices(trial)
    readings = np.median([result.beam.readings for result in results])
    successes = sum(result.beam.success for result in results)
    return f"{readings:.0f}, for {np.median(shares):.2f} ({successes} of {SEEDS} sure)"


def main():
    warnings.simplefilter("ignore", RuntimeWarning)  # Most settings run out of readings.
    print("| rig | counts | by itself |", " | ".join(ALGORITHMS), "|")
    print("|---" * (3 + len(ALGORITHMS)) + "|")
    for medium, counts in product((speckle, aberration), (None, 10, 1)):
        cells = [medium.__name__, str(counts or "quiet"), by_itself(medium, counts)]
        cells += [fewest_readings(medium, counts, settings()) for settings in ALGORITHMS.values()]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
