"""StreamingPca beside scikit-learn, on the same samples, on one core, in one run.

usage: python3 bench/streaming_pca_sklearn.py {dense,sparse,hard} LIBRARY ...

  LIBRARY such as build/bench/bench/libstreaming_pca.so
  dense   times whole fits beside IncrementalPCA and PCA(svd_solver="covariance_eigh")
  sparse  times them beside PCA(svd_solver="arpack")
  hard    judges the answers on streams that are hard for a sketch

Needs scikit-learn 1.5 or later, and Debian's dataset-fashion-mnist. OpenBLAS may not know a new
processor: set OPENBLAS_CORETYPE to its fastest kernel, such as SkylakeX where there is AVX-512.
"""

import ctypes
import gzip
import os
import sys
import time

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import scipy.fft
import scipy.sparse
import sklearn
from scipy.sparse.linalg import svds
from sklearn.decomposition import PCA, IncrementalPCA
from threadpoolctl import threadpool_info

IMAGES = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz"
BATCH, BATCH_BY_ROWS, ONE_BY_ONE = range(3)

# d, k and the number of samples.
SIZES = [
    (20, 10, 400_000),
    (100, 10, 100_000),
    (784, 10, 20_000),
    (784, 50, 20_000),
    (784, 200, 20_000),
    (2_000, 10, 10_000),
    (10_000, 10, 4_000),
]


def dense_samples(d, count):
    """Fashion-MNIST at d = 784. Otherwise normal, with variances 1/i along mixed directions."""
    if d == 784:
        with gzip.open(IMAGES) as file:
            pixels = np.frombuffer(file.read(), np.uint8, count * d, offset=16)
        return pixels.reshape(count, d) / 255
    scaled = np.random.default_rng(1).standard_normal((count, d)) * np.arange(1, d + 1) ** -0.5
    return scipy.fft.idct(scaled, norm="ortho")


def sparse_samples(kind, d, count):
    """Counts of 50 words a row: by Zipf's law, by that law in 30 topics, or all equally likely."""
    random = np.random.default_rng(1)
    chances = np.ones(d) if kind == "uniform" else 1 / np.arange(10, d + 10)
    words = random.choice(d, (count, 50), p=chances / chances.sum())
    if "topics" in kind:
        topics = random.choice(30, count, p=np.arange(30, 0, -1) / 465)
        orders = np.array([random.permutation(d) for _ in range(30)])
        words[:, 25:] = orders[
            (np.sort(topics) if "sorted" in kind else topics)[:, None], words[:, 25:]
        ]
    rows = np.repeat(np.arange(count), 50)
    return scipy.sparse.csr_matrix((np.ones(rows.size), (rows, words.ravel())), (count, d))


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


def fit_streaming(library, samples, k, feed=BATCH):
    """The directions as rows, their stated variances, and the sketch's rank."""
    count, d = samples.shape
    directions = np.empty((k, d), samples.dtype)
    variances = np.empty(k, directions.real.dtype)
    answer = directions.ctypes, variances.ctypes
    if scipy.sparse.issparse(samples):
        arrays = samples.indptr.ctypes, samples.indices.ctypes, samples.data.ctypes
        rank = library.fit_sparse(*arrays, d, count, k, *answer)
    else:
        letter = ord(samples.dtype.char)
        rank = library.fit_dense(letter, samples.ctypes, d, count, k, feed, *answer)
    return directions, variances, rank


def timed(fit, *arguments, seconds=0.6, calls=2):
    """The least processor time of at least so many calls and seconds, and what `fit` returns."""
    times = []
    while len(times) < calls or sum(times) < seconds:
        start = time.process_time()
        result = fit(*arguments)
        times.append(time.process_time() - start)
    return min(times), result


def incremental_time(samples, k):
    """The seconds a sample at the best batch size, from a few batches of each."""
    times = []
    for size in (20, 50, 100, 400, 2_000, 10_000, 50_000):
        if k <= size <= len(samples) and size * samples.shape[1] <= 2e6:
            part = samples[: max(2, 1_000_000 // (size * samples.shape[1])) * size]
            times.append(
                timed(IncrementalPCA(k, batch_size=size).fit, part, seconds=0.1)[0] / len(part)
            )
    return min(times)


def time_dense(libraries):
    for d, k, count in SIZES:
        for dtype in np.float64, np.float32:
            samples = dense_samples(d, count).astype(dtype)
            by_rows = np.asfortranarray(samples)
            incremental = incremental_time(samples, k) * count
            # At d = 10,000 it takes minutes.
            whole = (
                timed(PCA(k, svd_solver="covariance_eigh").fit, samples)[0]
                if d <= 2_000
                else np.nan
            )
            for number, library in enumerate(libraries):
                batch = timed(fit_streaming, library, samples, k)[0]
                single = timed(fit_streaming, library, samples, k, ONE_BY_ONE)[0]
                rows = timed(fit_streaming, library, by_rows, k, BATCH_BY_ROWS)[0]
                print(
                    f"d {d:5} k {k:3} {dtype.__name__} library {number}:"
                    f" {batch / count * 1e6:8.3f} us a sample,"
                    f" over IncrementalPCA {batch / incremental:.2f},"
                    f" over covariance_eigh {batch / whole:.2f};"
                    f" over this, one by one {single / batch:.2f} and by rows {rows / batch:.2f}",
                    flush=True,
                )


def verdict(held, stated, batch):
    return f"least share {min(held / batch):.4f}, variance off by {max(abs(stated / held - 1)):.4f}"


def time_sparse(libraries):
    for kind in "Zipf", "topics", "sorted topics", "uniform":
        for count in 20_000, 200_000:
            samples = sparse_samples(kind, 10_000, count)
            arpack, model = timed(PCA(10, svd_solver="arpack", random_state=0).fit, samples)
            for number, library in enumerate(libraries):
                seconds, (directions, stated, rank) = timed(fit_streaming, library, samples, 10)
                held = (samples @ directions.T).var(axis=0, ddof=1)
                print(
                    f"{kind:13} {count:6} samples, library {number}:"
                    f" {seconds / count * 1e6:5.1f} us a sample,"
                    f" over ARPACK {seconds / arpack:.2f}, rank {rank},",
                    verdict(held, stated, model.explained_variance_),
                    flush=True,
                )


def fit_incremental(samples, k):
    model = IncrementalPCA(k, batch_size=100).fit(samples)
    return model.components_, model.explained_variance_, k


def judge_on_streams(libraries):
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
        for name, fit, *arguments in (
            ("StreamingPca", fit_streaming, libraries[0], samples),
            ("StreamingPca in float", fit_streaming, libraries[0], samples.astype(np.float32)),
            ("IncrementalPCA, batches of 100", fit_incremental, samples),
        ):
            seconds, (directions, stated, rank) = timed(fit, *arguments, k, seconds=0, calls=1)
            held = (centred @ directions.T).var(axis=0, ddof=1)
            print(
                f"  {name}: {verdict(held, stated, batch)}, rank {rank},"
                f" {seconds / count * 1e6:.1f} us a sample"
            )


def main():
    parts = {"dense": time_dense, "sparse": time_sparse, "hard": judge_on_streams}
    if len(sys.argv) < 3 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    print("scikit-learn", sklearn.__version__)
    for library in threadpool_info():
        if library["user_api"] == "blas":
            print("BLAS:", library["internal_api"], library["version"], library.get("architecture"))
    parts[sys.argv[1]]([ctypes.CDLL(os.path.abspath(path)) for path in sys.argv[2:]])


if __name__ == "__main__":
    main()
