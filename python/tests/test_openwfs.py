import io

import numpy as np
import pytest
from openwfs.algorithms import StepwiseSequential
from openwfs.algorithms.utilities import WFSController, WFSResult
from openwfs.processors import SingleRoi
from openwfs.simulation import SLM, SimulatedWFS, StaticSource
from openwfs.simulation.mockdevices import ADCProcessor
from tqdm import tqdm

from bandit_pca.openwfs import BlindBeamforming

# Not square, so that a transposed answer fails.
SHAPE = (6, 10)


def speckle(shape=SHAPE):
    real, imaginary = np.random.default_rng(1).normal(size=(2, *shape))
    return (real + 1j * imaginary) / np.sqrt(2 * real.size)


def simulated(gains, **options):
    return SimulatedWFS(t=gains, multi_threaded=False, **options)


def algorithm(rig, **options):
    return BlindBeamforming(**{"feedback": rig, "slm": rig.slm, "slm_shape": SHAPE} | options)


def share(rig, result):
    """Of the best power, when the result is shown as OpenWFS's users show it."""
    rig.slm.set_phases(-np.angle(result.t))
    return rig.read() / np.abs(rig.t).sum() ** 2


def test_it_focuses_speckle_and_describes_the_focus():
    rig = simulated(30 * speckle())
    result = algorithm(rig).execute()
    assert isinstance(result, WFSResult)
    assert result.beam.success
    assert result.beam.readings < 8 * rig.t.size
    assert share(rig, result) > 0.93
    assert result.t.shape == SHAPE
    assert result.n == rig.t.size
    assert abs(np.vdot(result.t, rig.t)) > 0.9 * np.linalg.norm(result.t) * np.linalg.norm(rig.t)
    estimate = -result.beam.learner.best_loss().mean
    assert result.estimated_optimized_intensity.item() == pytest.approx(estimate)


def test_the_intensity_that_it_predicts_is_in_the_detectors_units():
    rig = simulated(30 * speckle())
    result = algorithm(rig, tol=0, max_readings=10 * rig.t.size).execute()
    assert share(rig, result) > 0.98
    assert result.estimated_optimized_intensity.item() == pytest.approx(float(rig.read()), rel=0.15)
    enhancement = float(rig.read()) / np.linalg.norm(rig.t) ** 2
    assert result.estimated_enhancement.item() == pytest.approx(enhancement, rel=0.15)
    assert "WARNING" not in str(result)


def test_a_smooth_aberration_takes_fewer_readings_than_segments():
    y, x = np.mgrid[-1:1:24j, -1:1:32j]
    rig = simulated(np.exp(1j * (4 * x**2 - 3 * x * y + 2 * y**3 + 3 * x)))
    result = algorithm(rig, slm_shape=(24, 32)).execute()
    assert share(rig, result) > 0.93
    assert result.beam.readings < rig.t.size


@pytest.mark.parametrize("counts", [10, 1])
def test_it_focuses_on_unsigned_photon_counts(counts):
    rig = simulated(np.sqrt(counts) * speckle())
    noise = np.random.default_rng(2)
    counter = ADCProcessor(rig, 0xFFFF, shot_noise=True, generator=noise, multi_threaded=False)
    result = algorithm(rig, feedback=counter, max_readings=1_000).execute()
    assert share(rig, result) > 0.85


def test_it_agrees_with_openwfs_on_the_sign_of_t():
    rig = simulated(np.exp(1j * np.random.default_rng(3).normal(size=SHAPE)))
    theirs = StepwiseSequential(rig, rig.slm, 3, n_x=SHAPE[1], n_y=SHAPE[0]).execute().t
    ours = algorithm(rig).execute().t
    assert abs(np.mean(np.exp(1j * np.angle(ours / theirs)))) > 0.9


def test_the_focus_adds_to_light_that_is_not_modulated():
    gains = np.exp(1j * np.random.default_rng(3).normal(1, 0.5, SHAPE))
    rig = simulated(gains, slm=SLM(SHAPE, non_modulated_field_fraction=0.5))
    best = (1 + 0.5 * abs(gains.mean())) ** 2
    assert share(rig, algorithm(rig).execute()) > 0.9 * best


def test_batches_on_a_threaded_camera_and_a_finer_modulator():
    gains = np.kron(speckle(), np.ones((2, 2)))
    rig = SimulatedWFS(t=gains)
    bar = tqdm(file=io.StringIO())
    result = algorithm(rig, batch=8, max_readings=900).execute(progress_bar=bar)
    assert share(rig, result) > 0.93
    assert (bar.n, bar.total) == (result.beam.readings, 900)


def test_it_runs_under_the_controller():
    rig = simulated(speckle())
    controller = WFSController(BlindBeamforming, feedback=rig, slm=rig.slm, slm_shape=SHAPE)
    controller.wavefront = WFSController.State.OPTIMIZED
    assert rig.read() > 0.93 * np.abs(rig.t).sum() ** 2


def test_a_detector_that_ignores_the_modulator_is_an_error():
    dead = SingleRoi(StaticSource(np.full((5, 5), 7.0)), radius=1)
    with pytest.raises(RuntimeError, match="does not respond") as caught:
        algorithm(simulated(speckle()), feedback=dead, max_readings=200).execute()
    assert caught.value.result.readings == 200


def test_a_short_budget_warns():
    with pytest.warns(RuntimeWarning, match="budget"):
        result = algorithm(simulated(speckle()), tol=1e-9, max_readings=400).execute()
    assert not result.beam.success


def test_an_interrupt_keeps_what_was_learned():
    class Impatient:
        readings = 0

        def update(self):
            self.readings += 1
            if self.readings > 400:
                raise KeyboardInterrupt

    rig = simulated(speckle())
    with pytest.raises(KeyboardInterrupt) as caught:
        algorithm(rig, tol=0).execute(Impatient())
    rig.slm.set_phases(caught.value.result.phases)
    assert rig.read() > 0.9 * np.abs(rig.t).sum() ** 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"feedback": StaticSource(np.ones((2, 2)))}, ValueError, "one value"),
        ({"slm_shape": 60}, ValueError, "rows, columns"),
        ({"settings": [0, 1]}, TypeError, "only phases"),
        ({"phase_steps": 4}, TypeError, "phase_steps"),
    ],
)
def test_bad_arguments_are_refused_before_any_reading(options, error, message):
    with pytest.raises(error, match=message):
        algorithm(simulated(speckle()), **options)
