"""Finished runs, a file each, named by a digest of all that decides the result.

Snakemake deletes a failed job's outputs but leaves these, so no fault costs a finished run.
"""

import sys
from pathlib import Path

from gpclust.study.fingerprints import text_digest
from gpclust.study.layout import Layout
from gpclust.study.records import DamagedFile, Record, read_record, write_record
from gpclust.study.variants import Variant

_SUFFIX = ".json.gz"


def run_key(variant: Variant, facts: Record, seed: int) -> str:
    """Names play no part, and the labels only for a method that is told something of them."""
    labels = facts["labels_digest"] if variant.method.tuned_on_labels else None
    n_clusters = facts["n_clusters"] if variant.method.needs_k else None
    return text_digest(variant.digest, facts["data_digest"], labels, n_clusters, seed)


class Store:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def keys(self) -> set[str]:
        paths = self._layout.store.glob(f"[!.]*{_SUFFIX}")
        return {path.name.removesuffix(_SUFFIX) for path in paths}

    def get(self, key: str) -> Record | None:
        """The stored run, or None if it has to be done."""
        try:
            return read_record(self._path(key))
        except FileNotFoundError:
            return None
        except DamagedFile:
            print(f"gpclust: {self._path(key)} is damaged, so its run is redone", file=sys.stderr)
            return None

    def put(self, key: str, record: Record) -> None:
        write_record(self._path(key), record)
        self.checkpoint(key).unlink(missing_ok=True)

    def forget(self, key: str) -> bool:
        """Delete a run, and say whether it was there."""
        was_stored = self._path(key).exists()
        self._path(key).unlink(missing_ok=True)
        self.checkpoint(key).unlink(missing_ok=True)
        return was_stored

    def checkpoint(self, key: str) -> Path:
        return self._layout.checkpoints.absolute() / f"{key}.json"

    def _path(self, key: str) -> Path:
        return self._layout.store / f"{key}{_SUFFIX}"
