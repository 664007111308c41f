"""How long a new process takes to start: python -m benchmarks.start_up"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks.common import load, sized

REPEATS = sized(5, 1)
# It leaves at once: tearing the interpreter down is no part of starting.
FIT = (
    "import os, sys, numpy, gpclust;"
    "gpclust.GPGC(generations=2).fit(numpy.load(sys.argv[1])); os._exit(0)"
)


def seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    command, environment = [sys.executable, *arguments], os.environ | variables
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = f"{folder}/50d10c.npy"
        np.save(data, load("50d10c")[0])
        cold = seconds("-c", FIT, data, GPCLUST_CACHE_DIR=folder)
        print(f"{'two generations of 50d10c, compiling':<40}{cold:6.2f} s")
        for name, arguments in {
            "import sklearn.cluster": ("-c", "import sklearn.cluster"),
            "import gpclust": ("-c", "import gpclust"),
            "gpclust --help": ("-m", "gpclust.cli", "--help"),
            "from gpclust import GPGC": ("-c", "from gpclust import GPGC"),
            "two generations of 50d10c, warm cache": ("-c", FIT, data),
        }.items():
            times = [seconds(*arguments, GPCLUST_CACHE_DIR=folder) for _ in range(REPEATS)]
            print(f"{name:<40}{statistics.median(times):6.2f} s")


if __name__ == "__main__":
    main()
