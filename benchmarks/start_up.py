"""How long a user waits, in whole processes. `gpclust fit` is set beside release 2's.

python -m benchmarks.start_up [imports] [first_fit] [business] [million]

The business tables need GPCLUST_DATA.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.common import RELEASE_2, ROOT, run_parts, sized, source_of
from benchmarks.large_data import clouds
from gpclust.compilation.kernel_cache import cache_root

# A folder of its own, in which a new file shows that a timed run had to compile.
WARM_CACHE = cache_root() / "start_up"


class Usage(NamedTuple):
    seconds: float
    cpu: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s of CPU, {self.gigabytes:.2f} GB"


def usage(*arguments: object, source: Path = ROOT, cache: Path = WARM_CACHE) -> Usage:
    """Of a new Python process. Its peak memory is no less than this one's."""
    variables = os.environ | {"PYTHONPATH": str(source), "GPCLUST_CACHE_DIR": str(cache)}
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(command, cwd=source, env=variables, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cpu, peak = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9
    return Usage(time.perf_counter() - started, cpu, peak)


def fit(data: Path, source: Path, is_first: bool) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "gpclust.cli", "fit", data, "--out", Path(folder, "fit"), "--quiet"
        if is_first:
            used = usage(*command, source=source, cache=Path(folder, "cache"))
            shutil.copytree(Path(folder, "cache"), WARM_CACHE, dirs_exist_ok=True)
            return used
        known = _kernels()
        used = usage(*command, source=source)
    return used if _kernels() == known else fit(data, source, is_first)


def _kernels() -> set[Path]:
    return set(WARM_CACHE.glob("gpclust.*/*"))


def beside_release_2(tables: list[Path], is_first: bool = False) -> None:
    with source_of(RELEASE_2) as release_2:
        for source in (release_2, ROOT):  # As an install does.
            usage("-m", "compileall", "-q", "gpclust", source=source)
        for data in tables:
            old, new = (fit(data, source, is_first) for source in (release_2, ROOT))
            ratios = (
                f"{old.seconds / new.seconds:.2f}x as fast, {old.cpu / new.cpu:.2f}x in CPU time"
            )
            print(f"{data.name}: {ratios}\n  release 2: {old}\n  now:       {new}", flush=True)


def made_table(n_rows: int) -> pd.DataFrame:
    return pd.DataFrame(clouds(n_rows, seed=2)[0].round(6)).add_prefix("x")


def imports() -> None:
    for arguments in (
        ("-c", "import sklearn.cluster"),
        ("-c", "import gpclust"),
        ("-m", "gpclust.cli", "--help"),
        ("-c", "from gpclust import GPGC"),
    ):
        seconds = statistics.median(usage(*arguments).seconds for _ in range(sized(3, 1)))
        print(f"{' '.join(arguments[1:]):<30}{seconds:6.2f} s")


def first_fit() -> None:
    with tempfile.TemporaryDirectory() as folder:
        made_table(sized(2000, 100)).to_csv(path := Path(folder, "first_fit.csv"), index=False)
        beside_release_2([path], is_first=True)


def business() -> None:
    """Every second table, to keep the run short."""
    folder = Path(os.environ["GPCLUST_DATA"], "business").absolute()
    beside_release_2(sorted(folder.glob("*.csv.gz"))[: sized(None, 1) : 2])


def million() -> None:
    with tempfile.TemporaryDirectory() as folder:
        made_table(sized(1_000_000, 1000)).to_parquet(path := Path(folder, "million.parquet"))
        beside_release_2([path])


if __name__ == "__main__":
    run_parts(__doc__, imports, first_fit, business, million)
