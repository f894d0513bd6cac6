"""Finds the ground state of three spins from noisy readings of the energy.

usage: python ground_state.py [PICTURE]
"""

import sys
from functools import reduce

import matplotlib.pyplot as plt
import numpy as np

import bandit_pca as bp

SPINS, NOISE = 3, 0.3
X, Y, Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def on(spin, pauli):
    return reduce(np.kron, [pauli if k == spin else np.eye(2) for k in range(SPINS)])


# An Ising chain in a tilted field. Only `energy` sees it, and the last lines to judge the answer.
hamiltonian = -sum(on(k, Z) @ on(k + 1, Z) for k in range(SPINS - 1))
hamiltonian -= sum(on(k, X) + on(k, Y) for k in range(SPINS))
rng = np.random.default_rng(0)


def energy(state):
    return np.vdot(state, hamiltonian @ state).real + rng.normal(0, NOISE)


steps = []
found = bp.eigsh(energy, 2**SPINS, which="SA", dtype=complex, tol=1e-3, callback=steps.append)

values, vectors = np.linalg.eigh(hamiltonian)
misses = [1 - abs(np.vdot(vectors[:, 0], step.vectors[:, 0])) ** 2 for step in steps]
print(f"{found.message}, after {found.readings} readings")
print(f"energy {found.values[0]:.3f} ± {found.standard_errors[0]:.3f}, truly {values[0]:.3f}")
print(f"fidelity {1 - misses[-1]:.4f}")

readings = [step.readings for step in steps]
figure, axes = plt.subplots(layout="constrained")
axes.loglog(readings, misses, label="true")
axes.loglog(readings, [step.error for step in steps], label="as eigsh estimates it")
axes.set(xlabel="readings", ylabel="1 − fidelity", title="The error of the ground state")
axes.legend()
picture = sys.argv[1] if len(sys.argv) > 1 else "ground_state.png"
figure.savefig(picture)
print(f"wrote {picture}")
