"""Corrects an aberration with slmsuite's simulated modulator and camera, from one camera pixel.

usage: python slmsuite_focus.py    (needs slmsuite and matplotlib; writes slmsuite_focus.png)
"""

import matplotlib.pyplot as plt
import numpy as np
from slmsuite.hardware.cameras.simulated import SimulatedCamera
from slmsuite.hardware.slms.simulated import SimulatedSLM

import bandit_pca as bp

PIXELS, SEGMENTS = 128, 32
TARGET = (PIXELS // 2 - 3, PIXELS // 2 + 2)  # the camera's row and column

# The rig: a Gaussian beam with astigmatism and coma. Put your own modulator and camera here.
y, x = np.mgrid[-1 : 1 : PIXELS * 1j, -1 : 1 : PIXELS * 1j]
amplitude = np.exp(-2 * (x**2 + y**2))
amplitude /= np.linalg.norm(amplitude)
aberration = 7 * (x**2 - y**2) + 5 * x * (x**2 + y**2)
slm = SimulatedSLM((PIXELS, PIXELS), source={"amplitude_sim": amplitude, "phase_sim": aberration})
camera = SimulatedCamera(slm, bitdepth=12)
camera.set_exposure(4_000)  # All the light on one pixel would not quite saturate it.


def image(phases):
    # slmsuite adds its phase to the light's, as bandit_pca does, so the sign stays as it is.
    slm.set_phase(np.kron(phases, np.ones((PIXELS // SEGMENTS,) * 2)), settle=True)
    return camera.get_image()


before = image(np.zeros((SEGMENTS, SEGMENTS)))
beam = bp.focus(lambda pattern: image(np.angle(pattern))[TARGET], (SEGMENTS, SEGMENTS))
after = image(beam.phases)
print(f"{before[TARGET]} counts became {after[TARGET]} in {beam.readings} readings: {beam.message}")

figure, axes = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
middle = np.s_[PIXELS // 3 : -PIXELS // 3]
panels = {
    "camera before, in counts": (before[middle, middle], "inferno"),
    "modulator, in radians": (beam.phases, "twilight"),
    f"camera after {beam.readings} readings": (after[middle, middle], "inferno"),
}
for axis, (title, (values, colours)) in zip(axes, panels.items(), strict=True):
    figure.colorbar(axis.imshow(values, cmap=colours))
    axis.set(title=title, xticks=[], yticks=[])
figure.savefig("slmsuite_focus.png")
