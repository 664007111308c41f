"""Digests that decide what a change reruns."""

import hashlib
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gpclust.runtime.digests import DIGEST_LENGTH, code_digest

_NO_EFFECT_ON_RESULTS = frozenset(
    {"gpclust.execution.farm", "gpclust.methods.progress", "gpclust.runtime.kernel_cache"}
)


def text_digest(*values: Any) -> str:
    """A digest of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


@cache
def method_code(import_path: str) -> str:
    """A digest of the code that fits a method: our modules it reaches, or all of its package."""
    module = import_path.partition(":")[0] if ":" in import_path else import_path.rpartition(".")[0]
    package = module.partition(".")[0]
    if package == "gpclust":
        return code_digest("gpclust.study.fitting", module, without=_NO_EFFECT_ON_RESULTS)
    return text_digest(method_code("gpclust.study.fitting.fit"), _package_digest(package))


def scoring_code() -> str:
    return code_digest("gpclust.study.scoring")


def file_stamp(path: str | Path) -> tuple[int, int] | None:
    """Changes when a file does, even to an older copy, which Snakemake alone would not notice."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@cache
def _package_digest(package: str) -> str:
    spec = find_spec(package)
    if spec is None:  # the runs will say that it cannot be imported
        return ""
    folders = spec.submodule_search_locations or []
    sources = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
    digest = hashlib.sha256()
    for source in sources or [Path(str(spec.origin))]:
        digest.update(source.read_bytes())
    return digest.hexdigest()
