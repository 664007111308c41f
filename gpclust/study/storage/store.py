"""The store of runs, which alone says what a study has done.

A finished run is a file that is named by its key, a digest of all that decides the fit, and never
changes. Its scores are a file beside it, since datasets with the same rows and other labels share
a fit. A run that failed or timed out has a note. Snakemake does not know of these files, so no
fault of a job costs a finished run.
"""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

from gpclust.formats.earlier.stored_runs import EarlierRuns
from gpclust.formats.stored_runs import (
    DamagedFile,
    DatasetFacts,
    StoredRun,
    read_if_sound,
    read_run,
    write_json,
)
from gpclust.runtime.digests import text_digest
from gpclust.study.config.controls import evolved_twin
from gpclust.study.config.fingerprints import scoring_code
from gpclust.study.config.scores import Score
from gpclust.study.config.study import Run, Study
from gpclust.study.config.variants import Variant
from gpclust.study.storage.layout import Layout

_SCORES = ("scores", "named_scores")
_KEPT_OF_A_TIME_OUT = (
    *("version", "libraries", "machine", "platform", "parallelism", "finished"),
    *("run_key", "code_digest", "preparation"),
)


@dataclass(frozen=True)
class PlannedRun:
    """A run whose dataset has been read, so that its key is known."""

    run: Run
    variant: Variant
    facts: DatasetFacts

    @cached_property
    def given(self) -> tuple[object, ...]:
        """Names play no part, and the labels only for a method that is told something of them."""
        facts, method = self.facts, self.variant.method
        labels = facts.labels_digest if method.uses_labels else None
        n_clusters = facts.n_clusters if method.needs_k else None
        return facts.table_digest or facts.data_digest, labels, n_clusters, self.run.seed

    @cached_property
    def key(self) -> str:
        """The code has a part of its own, so that a listing tells which runs are outdated."""
        return f"{text_digest(self.variant.settings, *self.given)}_{self.variant.code}"

    @cached_property
    def scores_key(self) -> str:
        """Its key, and a digest of whatever else its scores depend on."""
        facts, code = self.facts, scoring_code()
        scoring = text_digest(code, facts.labels_digest, facts.other_labels_digest, facts.scale)
        return f"{self.key}_{scoring}"


def planned_runs(study: Study, runs: Iterable[Run], facts: DatasetFacts) -> list[PlannedRun]:
    return [PlannedRun(run, study.variant_of(run), facts) for run in runs]


def lacking_scores(record: StoredRun, wanted: Iterable[Score], retry: bool = False) -> list[Score]:
    """With `retry`, also those that raised, since the cause may have lain outside their code."""
    lacking = []
    for score in wanted:
        if score.is_tracked and "best_labels" not in record:
            continue
        found = record.get("named_scores", {}).get(score.key, {})
        if found.get("digest") != score.digest or (retry and "trace" in found):
            lacking.append(score)
    return lacking


class Store:
    """As it was listed when this was made. `limit` is the study's run_time_limit."""

    def __init__(self, layout: Layout, limit: float | None = None) -> None:
        self._layout, self._limit = layout, limit
        self._runs = _keys_like(self._run_path("[!.]*"))
        self._scores = _keys_like(self._scores_path("[!.]*"))
        noted = _keys_like(self._note_path("[!.]*"))
        self._notes = {key: cast(StoredRun, read_if_sound(self._note_path(key))) for key in noted}
        self._earlier = EarlierRuns(layout.store, self._runs | noted)
        self._scored = {key.rpartition("_")[0] for key in self._scores}
        self._by_fit: dict[str, set[str]] = {}
        for key in (self._runs | self._scored) - self._earlier.keys:
            self._by_fit.setdefault(_fit_of(key), set()).add(key)

    def keys(self) -> set[str]:
        """Of the runs that finished, failed or timed out."""
        return self._runs | self._notes.keys()

    def is_done(self, planned: PlannedRun) -> bool:
        """Whether it needs no fit."""
        return bool(self._finished_key(planned) or self._time_out(planned))

    def needs_job(self, planned: PlannedRun) -> bool:
        if not self._finished_key(planned):
            return not self._time_out(planned)
        return planned.scores_key not in self._scores or self.failure(planned) is not None

    def failure(self, planned: PlannedRun) -> str | None:
        """Why the last try at its fit or its scores failed."""
        return self._notes.get(planned.key, {}).get("cause")

    def get(self, planned: PlannedRun, of_any_release: bool = False) -> StoredRun:
        """The run with its `status`, and whichever of its scores still hold.

        With `of_any_release`, a store that only an earlier release has written is shown as it is.
        """
        key = self._finished_key(planned)
        if not key and of_any_release and self._earlier.keys and not self._by_fit:
            key = self._earlier.as_released(planned.variant.earlier, planned.given)
        if key and key in self._runs:
            try:
                return self._finished(planned, key)
            except DamagedFile:
                path = self._run_path(key)
                print(f"gpclust: {path} is damaged, so its run is redone", file=sys.stderr)
        if note := self._time_out(planned):
            return note | {"run_key": planned.key}
        if cause := self.failure(planned):
            return {"status": "failed", "cause": cause, "run_key": planned.key}
        return {"status": "unfinished", "run_key": planned.key}

    def budget(self, planned: PlannedRun) -> int | None:
        """For a control: the evaluations of its evolved twin, if that run is here."""
        if not (twin := evolved_twin(planned.variant.method)):
            return None
        plain = replace(planned.variant, method=twin)
        records = (self.get(replace(planned, variant=own)) for own in (plain, plain.tracked()))
        return next(filter(None, (record.get("n_evaluations") for record in records)), None)

    def under_limit(self, record: StoredRun) -> StoredRun:
        """The run as the results show it: one that took longer than the limit now is a time-out."""
        if self._limit is None or "seconds" not in record:
            return record
        seconds = min(record["seconds"], record.get("limit_met") or math.inf)
        if record["status"] == "finished" and seconds <= self._limit:
            return record
        kept = {name: value for name, value in record.items() if name in _KEPT_OF_A_TIME_OUT}
        return cast(StoredRun, kept | {"status": "timed_out", "seconds": self._limit})

    def put(self, planned: PlannedRun, record: StoredRun) -> None:
        """Keep a new fit, or the note that it timed out."""
        fit = {name: value for name, value in record.items() if name not in _SCORES}
        fit["code_digest"] = planned.variant.code
        if record.get("status") == "timed_out":
            write_json(self._note_path(planned.key), fit)
        else:
            write_json(self._run_path(planned.key), fit)
            self._note_path(planned.key).unlink(missing_ok=True)
            self.put_scores(planned, record)
        # With more time a time-out starts over, to be timed as a whole.
        self.checkpoint(planned.key).unlink(missing_ok=True)

    def put_scores(self, planned: PlannedRun, record: StoredRun) -> None:
        scores = {name: value for name, value in record.items() if name in _SCORES}
        labels = {"labels_digest": text_digest(record["labels"])}
        write_json(self._scores_path(planned.scores_key), scores | labels)

    def put_failure(self, planned: PlannedRun, cause: str) -> None:
        write_json(self._note_path(planned.key), {"status": "failed", "cause": cause})

    def clear_failure(self, planned: PlannedRun) -> None:
        if self.failure(planned):
            self._note_path(planned.key).unlink(missing_ok=True)

    def why_refitted(self, planned: PlannedRun) -> str | None:
        """Why a run that was once finished is to be fitted again, if it is."""
        if self.is_done(planned) or not self.versions(planned) & self._runs:
            return None
        cause = None
        if _fit_of(planned.key) not in self._by_fit:
            cause = self._earlier.why_refitted(planned.variant.earlier, planned.given)
        return cause or "the code or a library changed"

    def versions(self, planned: PlannedRun) -> set[str]:
        """The keys that this fit has or had, whatever code made it."""
        keys = {planned.key, *self._by_fit.get(_fit_of(planned.key), ())}
        if self._earlier.keys:
            keys |= self._earlier.versions(planned.variant.earlier, planned.given)
        return keys

    def forget(self, keys: set[str] | None = None) -> int:
        """Delete these runs, or all, and say how many there were."""
        keys = self.keys() | self._scored if keys is None else keys
        paths = [self._scores_path(key) for key in self._scores if key.rpartition("_")[0] in keys]
        for key in keys:
            paths += [self._run_path(key), self._note_path(key), self.checkpoint(key)]
        for path in paths:
            path.unlink(missing_ok=True)
        return len(keys & self.keys())

    def checkpoint(self, key: str) -> Path:
        return self._layout.checkpoints.absolute() / f"{key}.json"

    def _finished_key(self, planned: PlannedRun) -> str | None:
        if planned.key in self._runs:
            return planned.key
        # An earlier release's run stands for the code that first scores it, so a later edit counts.
        if planned.key in self._scored or _fit_of(planned.key) not in self._by_fit:
            key = self._equivalent(planned)
            return key if key in self._runs else None
        return None

    def _equivalent(self, planned: PlannedRun) -> str | None:
        if not self._earlier.keys or planned.variant.method.is_tracked:
            return None
        return self._earlier.equivalent(planned.variant.earlier, planned.given)

    def _time_out(self, planned: PlannedRun) -> StoredRun | None:
        """The note that it has already failed to finish in at least the time that it has now."""
        for key in (planned.key, self._equivalent(planned)):
            note = self._notes.get(key or "", {})
            if self._limit and note.get("status") == "timed_out" and note["seconds"] >= self._limit:
                return note
        return None

    def _finished(self, planned: PlannedRun, key: str) -> StoredRun:
        record = read_run(self._run_path(key)) | {"status": "finished", "run_key": key}
        scores = read_if_sound(self._scores_path(planned.scores_key))
        # A method that is random beyond its seed gives other labels when it is fitted again.
        if scores.pop("labels_digest", None) == text_digest(record["labels"]):
            record.update(cast(StoredRun, scores))
        return record

    def _run_path(self, key: str) -> Path:
        return self._layout.store / f"{key}.json.gz"

    def _scores_path(self, key: str) -> Path:
        return self._layout.store / ".scores" / f"{key}.json"

    def _note_path(self, key: str) -> Path:
        return self._layout.store / ".unfinished" / f"{key}.json"


def _keys_like(pattern: Path) -> set[str]:
    return {path.name.partition(".")[0] for path in pattern.parent.glob(pattern.name)}


def _fit_of(key: str) -> str:
    return key.partition("_")[0]
