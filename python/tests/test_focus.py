import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import normal, overlap

import bandit_pca as bp


def rig(gains):
    return lambda pattern: abs(np.tensordot(pattern, gains, gains.ndim)) ** 2


def share(gains, pattern):
    return abs((gains * pattern).sum()) ** 2 / abs(gains).sum() ** 2


def speckle(*shape):
    return normal(np.random.default_rng(0), complex, *shape)


@pytest.mark.parametrize("batch", [None, 16])
@pytest.mark.parametrize("shape", [96, (96,), (8, 12)])
def test_focuses(shape, batch):
    gains = speckle(*np.ravel(shape))
    beam = bp.focus(rig(gains), shape, batch=batch)
    assert beam.success and beam.error <= 0.05
    assert share(gains, beam.pattern) > 0.93
    assert overlap(beam.gains, gains) > 0.8
    assert beam.pattern.shape == beam.gains.shape == gains.shape
    assert_allclose(np.exp(1j * beam.phases), beam.pattern, atol=1e-12)
    assert beam.indices is None


def test_levels():
    gains = speckle(8, 12)
    beam = bp.focus(rig(gains), (8, 12), levels=4)
    assert share(gains, beam.pattern) > 0.75
    assert_allclose(beam.phases, beam.indices * np.pi / 2)


def test_mirrors():
    gains = speckle(100)
    beam = bp.focus(rig(gains), 100, settings=bp.on_off())
    assert np.array_equal(beam.pattern, beam.indices)
    assert share(gains, beam.pattern) > 0.09


def test_a_grid_saves_readings_on_a_smooth_aberration():
    y, x = np.mgrid[-1:1:12j, -1:1:32j]
    gains = np.exp(1j * (9 * x + 2 * y**2))
    beam = bp.focus(rig(gains), gains.shape, max_readings=gains.size // 2)
    assert share(gains, beam.pattern) > 0.9


def test_starts_from_the_guess():
    gains = speckle(8, 12)
    guess = np.asfortranarray(gains.conj())
    beam = bp.focus(rig(gains), (8, 12), guess=guess, max_readings=3)
    assert share(gains, beam.pattern) > 0.999


def test_in_use_keeps_the_played_power_up():
    def played(in_use):
        power, seen, rng = rig(speckle(64)), [], np.random.default_rng(0)

        def counts(pattern):
            seen.append(power(pattern))
            return rng.poisson(seen[-1] / 20)

        bp.focus(counts, 64, in_use=in_use, tol=0)
        return np.mean(seen)

    assert played(True) > 1.2 * played(False)


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ((2, 2, 2), {}, ValueError, "one or two sides"),
        ((4, 0), {}, ValueError, "side of shape"),
        ((4, 2.0), {}, TypeError, "side of shape"),
        ((1080, 1920), {}, ValueError, "grid"),
        (2**25, {}, ValueError, "must be in"),
        (4, {"levels": 1}, ValueError, "phase levels"),
        (4, {"levels": 2, "settings": [0, 1]}, ValueError, "not both"),
        ((2, 3), {"guess": np.ones((3, 2))}, ValueError, "guess must have shape"),
    ],
)
def test_refuses(shape, options, error, message):
    with pytest.raises(error, match=message):
        bp.focus(pytest.fail, shape, **options)
