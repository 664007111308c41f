"""The JSON files of a study: its runs, their scores, and the facts of its datasets.

Each has a format version, and is written whole or not at all. A `.gz` name is compressed.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypedDict, cast

from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class DatasetFacts:
    """What is known of a dataset without loading it."""

    source_digest: str  # of its definition, its files and the code that prepares it
    data_digest: str
    labels_digest: str | None
    other_labels_digest: str | None = None
    table_digest: str | None = None  # of the columns as they are, if the features are not that
    n_rows: int
    n_features: int
    n_clusters: int | None
    n_labellings: int
    feature_names: list[str]
    dropped_rows: list[int]
    has_categories: bool = False
    scale: bool | str = True


class ScoreResult(TypedDict, total=False):
    """A `value`, or an `error` in one line. One with a `trace` is worth another try."""

    digest: str
    value: float
    values: list[float | None]  # of a tracked score: one for each of the run's `best_labels`
    error: str
    trace: str


class StoredRun(TypedDict, total=False):
    """A run, finished or not. docs/results.md explains the keys that become columns."""

    status: str
    cause: str  # of a failure
    labels: list[int]
    seconds: float
    limit_met: float | None  # the run_time_limit within which it finished
    formulas: list[str]
    features_used: list[int]
    n_nodes_simplified: int | None
    n_evaluations: int | None
    history: dict[str, list[float]]
    best_labels: list[tuple[int, list[int] | None]]  # each from that generation on
    front: list[dict[str, Any]]
    own_results: dict[str, float]
    objective_value: float | None
    parameters: str
    details: str
    preparation: str
    scores: dict[str, float | None]  # those that every run has
    named_scores: dict[str, ScoreResult]
    run_key: str
    code_digest: str
    version: str
    libraries: str
    machine: str
    platform: str
    parallelism: str
    finished: str


class DamagedFile(InputError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}); delete it, and the study remakes it")


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Like `atomic_path`, but an error such as a full disk names the file and what was kept."""
    try:
        with atomic_path(path) as scratch:
            yield scratch
    except OSError as error:
        raise OSError(
            f"cannot write {path}: {error.strerror or error}. "
            "Finished runs are kept: mend this and start the study again"
        ) from error


def write_text(path: Path, text: str) -> None:
    """Leaves the file alone if it already says this."""
    if not (path.is_file() and path.read_bytes() == text.encode()):
        with writing(path) as scratch:
            scratch.write_bytes(text.encode())


def write_json(path: Path, content: Mapping[str, object], indent: int | None = None) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=indent, separators=(",", ":")).encode()
    with writing(path) as scratch:
        scratch.write_bytes(gzip.compress(text, 3, mtime=0) if path.suffix == ".gz" else text)


def read_json(path: Path) -> dict[str, Any]:
    stored = path.read_bytes()
    try:
        content = json.loads(gzip.decompress(stored) if path.suffix == ".gz" else stored)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DamagedFile(path, error if stored else "it is empty") from error
    if not isinstance(content, dict) or "format" not in content:
        raise DamagedFile(path, "it has no format version")
    if (version := content.pop("format")) != FORMAT:
        raise InputError(f"{path} has format {version}, not {FORMAT}: upgrade gpclust")
    return content


def read_if_sound(path: Path) -> dict[str, Any]:
    """Empty if the file is absent or damaged."""
    try:
        return read_json(path)
    except (FileNotFoundError, DamagedFile):
        return {}


def read_run(path: Path) -> StoredRun:
    """Without scores: those that releases 1 and 2 kept in a run's file are worked out again."""
    dropped = ("scores", "named_scores", "scoring_digest")
    return cast(StoredRun, {k: v for k, v in read_json(path).items() if k not in dropped})


def read_facts(path: Path) -> DatasetFacts | None:
    if not (content := read_if_sound(path)):
        return None
    content.setdefault("n_labellings", int(content["labels_digest"] is not None))  # release 1
    known = {field.name for field in fields(DatasetFacts)}
    return DatasetFacts(**{name: value for name, value in content.items() if name in known})
