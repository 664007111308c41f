"""What the benchmarks share. Datasets are the authors' files where GPCLUST_DATA has them.

With GPCLUST_BENCH_TINY=1, data and searches are tiny. That checks that a benchmark runs, and its
figures mean nothing.
"""

import argparse
import io
import multiprocessing
import os
import pickle
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from gpclust import GPGC
from gpclust.compilation.simd import aligned_empty
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.datasets.ellipsoids import make_ellipsoids
from gpclust.datasets.generation import generate
from tests.reference import HANDL_FILES, load_handl, scale

Value = TypeVar("Value")


def sized(full: Value, tiny: Value) -> Value:
    return tiny if os.environ.get("GPCLUST_BENCH_TINY") else full


ROOT = Path(__file__).resolve().parents[1]
RELEASE_2 = "abcec32"
SEEDS = sized(range(3), range(1))
TINY_SEARCH = {"population_size": 32, "generations": 2}
SEARCH = sized({}, TINY_SEARCH)  # Changes to the papers' parameters.
INDIVIDUALS = 1024 * 100  # of a run with the papers' parameters


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """One of the paper's datasets, scaled, and its labels."""
    name = sized(name, "10d20cGaussian")
    if os.environ.get("GPCLUST_DATA") and name in HANDL_FILES:
        return load_handl(name)
    X, y = generate(*PAPER_DATASETS[name])
    return scale(X), y


def ellipsoids(n_rows: int) -> np.ndarray:
    """Ten clusters in 50 features, scaled. The rows are shuffled, as a user's would be."""
    X, _ = make_ellipsoids(50, 10, cluster_sizes=(sized(n_rows // 10, 30),) * 2, random_state=0)
    return scale(np.random.default_rng(0).permutation(X))


def gpgc(seed: int = 0, **parameters: Any) -> GPGC:
    return GPGC(random_state=seed, **SEARCH | parameters)


@contextmanager
def source_of(commit: str) -> Iterator[Path]:
    """A temporary folder that holds the package as it was at a commit."""
    archive = subprocess.check_output(["git", "archive", commit, "gpclust"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(scratch, filter="data")
        yield Path(scratch).resolve()


def versions() -> Iterator[tuple[str, Path]]:
    """The folders of this checkout and, unless all is tiny, of release 2."""
    yield "checkout", ROOT
    if sized(True, False):
        with source_of(RELEASE_2) as source:
            yield "release 2", source


def call_under(source: Path, function: str, *arguments: Any) -> Any:
    """Call a benchmark's `module:function` in a process that has that folder's gpclust."""
    program = (
        "import pathlib, pickle, pkgutil, sys; file = pathlib.Path(sys.argv[2]); "
        "result = pkgutil.resolve_name(sys.argv[1])(*pickle.loads(file.read_bytes())); "
        "file.write_bytes(pickle.dumps(result))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(source), str(ROOT)])}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "call.pickle")
        file.write_bytes(pickle.dumps(arguments))
        command = [sys.executable, "-c", program, function, file]
        subprocess.run(command, cwd=source, env=environment, check=True)
        return pickle.loads(file.read_bytes())


def warm_up() -> None:
    """Compile or load GPGC's kernels, outside any timer."""
    GPGC(**TINY_SEARCH).fit(np.eye(20))


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """The result and the seconds of a call, with one thread for BLAS and OpenMP."""
    with threadpool_limits(1):
        start = time.perf_counter()
        return function(*arguments, **options), time.perf_counter() - start


def cpu_timed(function: Callable[..., Value], *arguments: Any) -> tuple[Value, float]:
    """The result and the CPU seconds of a call, which other work on the machine disturbs less."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def with_peak_memory(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of a call in a new process, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result(), pool.submit(_peak_bytes).result() / 1e9


def plain_loop_rate(kilobytes: int) -> float:
    """Additions a second of `c = a + b`, on float32 arrays of this size in all."""
    arrays = aligned_empty((3, kilobytes * 1024 // 12), np.float32)
    arrays[:] = 1
    repeats = sized(10**10, 10**7) // arrays.shape[1]
    _add_repeatedly(*arrays, 1)
    start = time.perf_counter()
    _add_repeatedly(*arrays, repeats)
    return repeats * arrays.shape[1] / (time.perf_counter() - start)


@numba.njit(nogil=True)
def _add_repeatedly(a: np.ndarray, b: np.ndarray, c: np.ndarray, repeats: int) -> None:
    for _ in range(repeats):
        for i in range(len(c)):
            c[i] = a[i] + b[i]


def run_parts(description: str | None, *parts: Callable[[], None]) -> None:
    """Run the parts that the command line names, or all."""
    parser = argparse.ArgumentParser(description=description)
    names = [part.__name__ for part in parts]
    parser.add_argument("parts", nargs="*", choices=[*names, "all"], default="all")
    chosen = parser.parse_args().parts
    for part in parts:
        if part.__name__ in chosen or "all" in chosen:
            part()


def _peak_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would also count the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
