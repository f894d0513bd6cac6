"""OnlinePca beside scikit-learn's IncrementalPCA, on the same samples, on one core, in one run.

usage: /usr/bin/python3 bench/online_pca_sklearn.py build/bench/bench/libonline_pca.so ...

Times each library on Fashion-MNIST, and then judges the first on streams that are hard for a sketch.
Needs Debian's python3-sklearn, dataset-fashion-mnist and libopenblas0.
"""

import ctypes
import gzip
import os
import sys
import time

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.sparse.linalg import svds
from sklearn.decomposition import IncrementalPCA
from threadpoolctl import threadpool_info

IMAGES = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz"
BATCH_SIZES = 20, 30, 40, 50, 70, 100, 200


def images():
    """As bench/support/fashion_mnist.hpp gives them, with an image a row."""
    with gzip.open(IMAGES) as file:
        pixels = np.frombuffer(file.read(), np.uint8, 20_000 * 784, offset=16)
    samples = pixels.reshape(-1, 784).astype(float)
    samples -= samples.mean(axis=0)
    return samples / np.linalg.norm(samples, axis=1).max()


def sorted_clusters(noise, random):
    """100 normal centres in turn, with noise of deviation 0.1."""
    centres = random.standard_normal((100, noise.shape[1]))
    return 0.1 * noise + np.repeat(centres, len(noise) // 100, axis=0)


def slow(noise, _):
    """AR(1) with a correlation of 0.999, and column i scaled by i^(-1/4)."""
    for t in range(1, len(noise)):
        noise[t] = 0.999 * noise[t - 1] + np.sqrt(1 - 0.999**2) * noise[t]
    return noise * np.arange(1, noise.shape[1] + 1) ** -0.25


def spike(noise, _):
    """A spike of variance 2 in unit noise."""
    noise[:, 0] *= np.sqrt(3)
    return noise


def huge_cell(noise, _):
    """Column i has the deviation 1/i, and one cell is 1e8."""
    noise /= np.arange(1, noise.shape[1] + 1)
    noise[len(noise) // 2, 7] = 1e8
    return noise


# Each stream with its d, its number of samples and its k.
STREAMS = [
    (sorted_clusters, 100, 30_000, 1),
    (slow, 100, 50_000, 2),
    (spike, 500, 20_000, 1),
    (spike, 2_000, 20_000, 1),
    (huge_cell, 30, 5_000, 3),
    (sorted_clusters, 4_000, 10_000, 1),
    (slow, 4_000, 10_000, 2),
    (spike, 4_000, 10_000, 1),
]


def fit_online(library, samples, k, predicts=False):
    """The directions as rows, their stated variances, and the sketch's rank."""
    count, d = samples.shape
    directions, variances = np.empty((k, d)), np.empty(k)
    rank = ctypes.CDLL(library).fit(
        samples.ctypes, d, count, k, predicts, directions.ctypes, variances.ctypes
    )
    return directions, variances, rank


def fit_incremental(batch_size, samples, k):
    model = IncrementalPCA(k, batch_size=batch_size).fit(samples)
    return model.components_, model.explained_variance_, k


def timed(fit, first, samples, *others):
    """The microseconds of processor time a sample, and what `fit` returns."""
    start = time.process_time()
    result = fit(first, samples, *others)
    return (time.process_time() - start) / len(samples) * 1e6, result


def time_on_images(libraries):
    samples = images()

    def least_time(fit, first, *others):
        return min(timed(fit, first, samples, 10, *others)[0] for _ in range(3))

    fastest, batch_size = min((least_time(fit_incremental, size), size) for size in BATCH_SIZES)
    print(f"IncrementalPCA is fastest with batches of {batch_size}: {fastest:.1f} us a sample")
    for library in libraries:
        for predicts in False, True:
            micros = least_time(fit_online, library, predicts)
            print(f"{library}, {predicts=}: {micros:.1f} us a sample, ratio {micros / fastest:.2f}")


def judge_on_streams(library):
    for stream, d, count, k in STREAMS:
        random = np.random.default_rng(1)
        samples = stream(random.standard_normal((count, d)), random)
        centred = samples - samples.mean(axis=0)
        # Lanczos squares the matrix, which a huge cell does not survive.
        if d <= 100:
            singular = np.linalg.svd(centred, compute_uv=False)[:k]
        else:
            singular = svds(centred, k, tol=1e-6, return_singular_vectors=False)
        batch = np.sort(singular)[::-1] ** 2 / (count - 1)
        print(f"\n{stream.__name__}, d = {d}, {count} samples, k = {k}")
        for name, fit, first in (
            ("OnlinePca", fit_online, library),
            ("IncrementalPCA, batches of 100", fit_incremental, 100),
        ):
            micros, (directions, stated, rank) = timed(fit, first, samples, k)
            held = (centred @ directions.T).var(axis=0, ddof=1)
            print(
                f"  {name}: least share {min(held / batch):.4f}, variance off by"
                f" {max(abs(stated / held - 1)):.4f}, rank {rank}, {micros:.1f} us a sample"
            )


def main():
    libraries = [os.path.abspath(path) for path in sys.argv[1:]]
    if not libraries:
        sys.exit(__doc__)
    for library in threadpool_info():
        if library["user_api"] == "blas":
            print("BLAS:", library["internal_api"], library["version"], library.get("architecture"))
    time_on_images(libraries)
    judge_on_streams(libraries[0])


if __name__ == "__main__":
    main()
