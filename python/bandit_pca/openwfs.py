"""`focus` as an OpenWFS algorithm."""

import inspect
import math
from typing import Any

import numpy as np
from openwfs.algorithms.utilities import DummyProgressBar, WFSResult
from openwfs.core import Detector, PhaseSLM

from ._arguments import Array
from ._focus import FocusResult, focus

__all__ = ["BlindBeamforming"]


class BlindBeamforming:
    """Wavefront shaping that chooses its own patterns, and stops when the focus is good.

    Use it as you would OpenWFS's own algorithms:

        result = BlindBeamforming(feedback=detector, slm=slm, slm_shape=(32, 32)).execute()
        slm.set_phases(-np.angle(result.t))

    Args:
        feedback: A detector of one value, such as a `SingleRoi`.
        slm: The modulator.
        slm_shape: The rows and columns of segments, which are stretched to fill the modulator.
            Speckle takes at least two readings a segment.
        **options: Those of `bandit_pca.focus`, such as `tol`, `max_readings` and `seed`, but not
            `settings`. With `batch`, a pattern is sent while the last reading is still fetched.
            To start from an earlier result, give `guess=result.beam.pattern`.
    """

    def __init__(
        self, *, feedback: Detector, slm: PhaseSLM, slm_shape: tuple[int, int], **options: Any
    ) -> None:
        if math.prod(feedback.data_shape) != 1:
            raise ValueError(
                f"feedback must give one value, but has data_shape {feedback.data_shape}; "
                "choose a target with openwfs.processors.SingleRoi"
            )
        if np.shape(slm_shape) != (2,):
            raise ValueError(f"slm_shape must be (rows, columns), but is {slm_shape!r:.80}")
        if "settings" in options:
            raise TypeError("settings cannot be shown, as an OpenWFS modulator takes only phases")
        inspect.signature(focus).bind_partial(**options)
        self.feedback = feedback
        self.slm = slm
        self.slm_shape = slm_shape
        self.options = options

    def execute(self, progress_bar: Any = None) -> WFSResult:
        """Measures the gains. The modulator is left at the last probe.

        It warns if the budget ends before the error is down to `tol`. Any exception, Ctrl-C too,
        carries the `FocusResult` so far as its `result`.

        Args:
            progress_bar: A bar like tqdm's, which is updated after each reading.

        Returns:
            OpenWFS's result. Its `t` holds the gains, in `slm_shape`. `fidelity_noise` is one less
            the learner's cautious error, and `fidelity_calibration` is not measured. It also has
            `beam`, the `FocusResult`, with `success`, `message`, `readings` and `learner`.

        Raises:
            RuntimeError: The feedback was not seen to depend on the modulator.
        """
        bar = DummyProgressBar() if progress_bar is None else progress_bar
        bar.total = self.options.get("max_readings")

        def power(patterns: Array) -> Array:
            readings = []
            for phases in np.angle(patterns).reshape(-1, *self.slm_shape):
                self.slm.set_phases(phases)
                readings.append(self.feedback.trigger())
                bar.update()
            return np.ravel([reading.result() for reading in readings])

        beam = focus(power, self.slm_shape, **self.options)
        if not beam.learner.health().responds:
            error = RuntimeError(f"no focus was found: {beam.message}")
            vars(error)["result"] = beam
            raise error
        return _wfs_result(beam)


def _wfs_result(beam: FocusResult) -> WFSResult:
    fidelity = max(0.0, 1 - beam.error)
    enhancement = np.sum(np.abs(beam.gains)) ** 2
    # OpenWFS predicts the reading at the focus from t, so t gets the detector's units.
    reading, predicted = -beam.learner.best_loss().mean, enhancement * fidelity
    scale = math.sqrt(reading / predicted) if min(reading, predicted) > 0 else 1.0
    result = WFSResult(
        scale * beam.gains,
        axis=2,
        fidelity_noise=fidelity,
        fidelity_amplitude=enhancement / beam.gains.size,
    )
    result.beam = beam
    return result
