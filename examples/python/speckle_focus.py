"""Focuses light through a diffuser, with a 2-bit modulator and a photon counter.

usage: python speckle_focus.py [PICTURE]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import bandit_pca as bp

SHAPE, PIXELS, COUNTS = (16, 16), 64, 10
rng = np.random.default_rng(0)
diffuser = rng.normal(size=SHAPE) + 1j * rng.normal(size=SHAPE)
diffuser /= np.linalg.norm(diffuser)


def camera(pattern):
    """The far field, whose mean is 1."""
    return abs(np.fft.fftshift(np.fft.fft2(diffuser * pattern, (PIXELS, PIXELS)))) ** 2


def power(pattern):
    """The photons in the camera's central pixel. Put your instrument here."""
    return rng.poisson(COUNTS * abs(np.sum(diffuser * pattern)) ** 2)


beam = bp.focus(power, SHAPE, levels=4, progress=True)

before, after = camera(np.ones(SHAPE)), camera(beam.pattern)
print(f"{beam.message}, after {beam.readings} readings")
print(f"enhancement {after[PIXELS // 2, PIXELS // 2]:.0f}")

figure, axes = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
figure.colorbar(axes[0].imshow(before, cmap="inferno"), label="power")
figure.colorbar(axes[1].imshow(beam.phases, cmap="twilight", vmax=2 * np.pi), label="radians")
figure.colorbar(axes[2].imshow(after, cmap="inferno"), label="power")
for panel, title in zip(axes, ["Flat modulator", "The phases found", "With them"], strict=True):
    panel.set(title=title, xticks=[], yticks=[])
picture = sys.argv[1] if len(sys.argv) > 1 else "speckle_focus.png"
figure.savefig(picture)
print(f"wrote {picture}")
