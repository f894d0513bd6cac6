import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "python" / "slmsuite_focus.py"


@pytest.mark.filterwarnings("ignore:cupy is not installed")
def test_the_example_focuses_with_the_right_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    example = runpy.run_path(str(EXAMPLE))
    beam, target, pixels = example["beam"], example["TARGET"], example["PIXELS"]
    slm, camera = example["slm"], example["camera"]

    left_by_the_example = camera.get_image()
    rows, columns = np.indices((pixels, pixels)) / pixels
    tilt = 2 * np.pi * ((target[0] - pixels // 2) * rows + (target[1] - pixels // 2) * columns)
    perfect = tilt - example["aberration"]
    slm.set_phase(perfect)
    most = camera.get_image()[target]

    assert beam.success
    assert 10 * int(example["before"][target]) < most < camera.bitresolution - 1
    assert left_by_the_example[target] > 0.85 * most
    # A sign that is flipped for the probes and the answer alike still focuses, but fails this.
    step = pixels // example["SEGMENTS"]
    centres = np.s_[step // 2 :: step, step // 2 :: step]
    overlap = np.average(
        beam.pattern * np.exp(-1j * perfect[centres]), weights=example["amplitude"][centres]
    )
    assert abs(overlap) ** 2 > 0.85
    assert (tmp_path / "slmsuite_focus.png").read_bytes().startswith(b"\x89PNG")
