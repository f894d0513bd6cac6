"""Times StreamingPCA.fit on a Dask array, on one worker and on two, beside dask-ml.

usage: python python/benchmarks/dask_fit.py

Needs dask, distributed, dask-ml and two idle cores. Each worker is a process of one thread. The
samples are in the workers' memory before the clock starts, and a time is the least of three.
The error is the largest relative one in the variances, against scikit-learn's exact PCA.
"""

import time

import dask.array as da
import numpy as np
from dask_ml import decomposition
from distributed import Client, wait
from sklearn.decomposition import PCA

from bandit_pca.sklearn import StreamingPCA

SAMPLES, FEATURES, COMPONENTS, BLOCKS = 120_000, 500, 10, 8
REPEATS = 3
# A fit that takes longer is timed only once.
SLOW_SECONDS = 2

ESTIMATORS = {
    "StreamingPCA": StreamingPCA(COMPONENTS),
    "dask-ml PCA, full": decomposition.PCA(COMPONENTS, svd_solver="full"),
    "dask-ml PCA, randomized": decomposition.PCA(
        COMPONENTS, svd_solver="randomized", random_state=0
    ),
    "the same, 2 power iterations": decomposition.PCA(
        COMPONENTS, svd_solver="randomized", iterated_power=2, random_state=0
    ),
}


def samples():
    """The variance of the jth feature is 1/j."""
    shape, chunks = (SAMPLES, FEATURES), (SAMPLES // BLOCKS, FEATURES)
    noise = da.random.default_rng(0).standard_normal(shape, chunks=chunks)
    return noise / np.sqrt(np.arange(1, FEATURES + 1))


def seconds(estimator, data):
    times = []
    while len(times) < REPEATS and sum(times) < SLOW_SECONDS:
        start = time.perf_counter()
        estimator.fit(data)
        times.append(time.perf_counter() - start)
    return min(times)


def report(name, workers, data, exact):
    estimator = ESTIMATORS[name]
    taken = seconds(estimator, data)
    error = np.max(abs(estimator.explained_variance_ / exact - 1))
    print(f"| {name} | {workers} | {taken:.2f} | {error:.0e} |", flush=True)
    return taken


def measure(workers, names, exact):
    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        data = samples().persist()
        wait(data)
        StreamingPCA(1).fit(data[:, :2])  # The workers import the package.
        return {name: report(name, workers, data, exact) for name in names}


def main():
    exact = PCA(COMPONENTS, svd_solver="covariance_eigh").fit(samples().compute())
    print(f"{SAMPLES} samples of {FEATURES} features in {BLOCKS} blocks, {COMPONENTS} components\n")
    print("| estimator | workers | seconds | error |\n|---|---|---|---|")
    one = measure(1, ["StreamingPCA"], exact.explained_variance_)
    two = measure(2, ESTIMATORS, exact.explained_variance_)
    print(f"\nspeed-up on two workers: {one['StreamingPCA'] / two['StreamingPCA']:.2f}")


if __name__ == "__main__":
    main()
