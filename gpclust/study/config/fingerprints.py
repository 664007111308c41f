"""Digests that decide what a change reruns."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpclust.methods.registry import DECLARATIONS
from gpclust.runtime.digests import DIGEST_LENGTH, NUMERIC_LIBRARIES, code_digest

_NO_EFFECT_ON_RESULTS = frozenset(
    f"gpclust.{module}"
    for module in (
        *("tables.files", "execution.farm", "methods.progress", "study.config.fingerprints"),
        *("runtime.digests", "compilation.kernel_cache", "runtime.memory"),
        *("execution.time_limit", "study.config.imports", "study.config.schema"),
    )
).union(DECLARATIONS)  # what a run takes from these is in its key


def text_digest(*values: Any) -> str:
    """A digest of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def method_code(import_path: str, parameters: Any = None) -> str:
    """A digest of the code that fits a method, with any that its parameters name by import path."""
    # Only GP methods take the path through `fitting` that imports from gp, and they import it too.
    around = code_digest(
        "gpclust.study.running.fitting", without=_NO_EFFECT_ON_RESULTS | {"gpclust.gp"}
    )
    paths = set(_import_paths(parameters))
    if import_path.startswith("gpclust."):  # whose plain words are choices, and never modules
        paths = {path for path in paths if not path.isidentifier()}
    paths.add(import_path)
    return text_digest(around, code_digest(*sorted(paths), without=_NO_EFFECT_ON_RESULTS))


def plug_in_code(*import_paths: str) -> str:
    """A digest of just the code that a worker is not checked for when it joins."""
    return code_digest(*import_paths, without=frozenset({"gpclust", *NUMERIC_LIBRARIES}))


def scoring_code() -> str:
    return code_digest("gpclust.study.running.scoring")


def file_stamp(path: str | Path) -> tuple[int, int] | None:
    """Changes when a file or a folder's parts do, even to an older copy, unseen by Snakemake."""
    try:
        found = [part.stat() for part in (Path(path), *Path(path).rglob("*"))]
    except OSError:
        return None
    return sum(status.st_size for status in found), sum(status.st_mtime_ns for status in found)


def _import_paths(value: Any) -> Iterator[str]:
    """Text such as `mine.fitness`, at any depth. What names no module adds nothing to a digest."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _import_paths(item)
    elif isinstance(value, str) and re.fullmatch(r"\w+([.:]\w+)*", value):
        with suppress(ModuleNotFoundError):
            code_digest(value)
            yield value
