"""Times scikit-learn's IncrementalPCA and OnlinePca on the same images, on one core, in one run.

usage: /usr/bin/python3 bench/online_pca_sklearn.py build/bench/bench/bench_online_pca ...

Needs Debian's python3-sklearn, dataset-fashion-mnist and libopenblas0.
"""

import gzip
import json
import os
import subprocess
import sys
import time

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn.decomposition import IncrementalPCA
from threadpoolctl import threadpool_info

IMAGES = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz"
COUNT, PIXELS, RANK = 20_000, 784, 10
BATCH_SIZES = 20, 30, 40, 50, 70, 100, 200


def load_images():
    """As bench/support/fashion_mnist.hpp does, with an image a row."""
    with gzip.open(IMAGES) as file:
        pixels = np.frombuffer(file.read(), np.uint8, COUNT * PIXELS, offset=16)
    images = pixels.reshape(COUNT, PIXELS).astype(float)
    images -= images.mean(axis=0)
    return images / np.linalg.norm(images, axis=1).max()


def fit(images, batch_size):
    """The microseconds of processor time a sample, and the components."""
    start = time.process_time()
    model = IncrementalPCA(RANK, batch_size=batch_size).fit(images)
    return (time.process_time() - start) / COUNT * 1e6, model.components_


def time_online_pca(program):
    """The microseconds a sample, by the name of the benchmark."""
    options = ["--benchmark_filter=pass_over_images<double>", "--benchmark_format=json"]
    report = json.loads(subprocess.check_output([program, *options]))
    return {run["name"]: run["cpu_time"] for run in report["benchmarks"]}


def main():
    images = load_images()
    scatter = images.T @ images
    batch_variance = np.linalg.eigvalsh(scatter)[-RANK:].sum()
    for library in threadpool_info():
        if library["user_api"] == "blas":
            print("BLAS:", library["internal_api"], library["version"], library.get("architecture"))

    times = []
    for batch_size in BATCH_SIZES:
        micros, components = min((fit(images, batch_size) for _ in range(3)), key=lambda run: run[0])
        share = np.trace(components @ scatter @ components.T) / batch_variance
        print(f"IncrementalPCA, batches of {batch_size}: {micros:.1f} us a sample, share {share:.5f}")
        times.append(micros)

    for program in sys.argv[1:]:
        for name, micros in time_online_pca(program).items():
            print(f"{program} {name}: {micros:.1f} us a sample, ratio {micros / min(times):.3f}")


if __name__ == "__main__":
    main()
