"""Reading a CSV of 1,000,000 x 20, beside an earlier commit: seconds and peak memory.

python -m benchmarks.reading [--commit abcec32]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import RELEASE_2, ROOT, sized, source_of

_READ = """
import json, resource, sys, time, zlib
from gpclust.datasets import read_table
start = time.perf_counter()
X = read_table(sys.argv[1]).X
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps({"seconds": seconds, "peak GB": peak / 1e6, "checksum": zlib.crc32(X.tobytes())}))
"""


def read_with(source: Path, path: Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-c", _READ, str(path)]
    return json.loads(subprocess.check_output(command, cwd=source, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE_2)
    values = np.random.default_rng(0).normal(50, 20, (20, sized(1_000_000, 1000)))
    with source_of(parser.parse_args().commit) as earlier, tempfile.TemporaryDirectory() as folder:
        for spelling, columns in (("4 decimals", values.round(4)), ("all digits", values)):
            path = Path(folder, "table.csv")
            pyarrow.csv.write_csv(pa.table({f"x{j}": c for j, c in enumerate(columns)}), path)
            found = pd.DataFrame([read_with(earlier, path), read_with(ROOT, path)], ["then", "now"])
            assert found.pop("checksum").nunique() == 1
            ratio = found.seconds["then"] / found.seconds["now"]
            print(f"{spelling}: {ratio:.1f} times as fast\n{found.round(2)}")


if __name__ == "__main__":
    main()
