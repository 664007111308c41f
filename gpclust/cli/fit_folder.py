"""Writing a fit's folder, and saying what was found."""

import hashlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.auto.steering.segments import STEERED
from gpclust.cli.outputs import (
    CONFIDENCE,
    FIT_FILES,
    LABELS,
    MODEL,
    PROFILE,
    REPORT,
    RULES,
    TABLE,
    confidence_csv,
    labels_csv,
    outlier_count,
    profile_csv,
    write_text,
)
from gpclust.explain.description import Description
from gpclust.explain.explanation import column_names, find
from gpclust.explain.report.alternatives import next_best
from gpclust.explain.report.page import Report
from gpclust.explain.report.rules import rules_section
from gpclust.explain.report.trust import Verdict
from gpclust.formats.fit_table import FitTable
from gpclust.formats.loading import load
from gpclust.formats.saving import file_document, write_model
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.metrics.noise import agreement
from gpclust.models.protocol import EvolvedModel, given_names
from gpclust.runtime.errors import InputError
from gpclust.runtime.threads import Threads
from gpclust.runtime.wording import counted
from gpclust.tables.describing.profiles import Profile
from gpclust.tables.scaling import scale_features
from gpclust.tables.wording import name_some, quoted

_MOST_LISTED = 12
_SEAL = b"<!-- checksum "


@dataclass
class Fit:
    """A fitted model with its table. `facts` head the report, and `say` tells the user."""

    model: Any
    table: FitTable
    folder: Path
    facts: dict[str, str]
    say: Callable[[str], None]
    formulas_only: bool = False

    def texts(self) -> dict[str, str]:
        """The content of each CSV file."""
        model, table, names = self.model, self.table, given_names(self.model)
        texts = {LABELS: labels_csv(table, model.labels_, names)}
        if hasattr(model, "confidence_"):
            rows = model.labels_, model.confidence_, model.outliers_
            texts[CONFIDENCE] = confidence_csv(table, *rows, names)
        return texts | {PROFILE: profile_csv(self._profile.to_frame(names))}

    def refuse_edited(self) -> None:
        """Call it before the model changes."""
        texts = replace(self).texts()  # A copy, since what it works out is kept.
        for path in filter(Path.exists, (self.folder / name for name in (*texts, RULES, REPORT))):
            if _was_edited(path, texts.get(path.name)):
                raise InputError(
                    f"{path} was edited after the fit; to replace it, give --overwrite"
                )

    def write_clusters(self, draft: Path) -> None:
        """The files that are ready as soon as the model is."""
        getattr(self.model, "confidence_", None)  # Two of the tasks need it, so it comes first.
        tasks = [lambda: write_model(self._document, draft / MODEL), lambda: self._write_csv(draft)]
        if self._can_select() and self.table.is_exact:
            tasks.append(lambda: self.table.save(draft / TABLE))
        with Threads(getattr(self.model, "n_jobs", 1)) as threads:
            threads.share(lambda task, _: tasks[task](), len(tasks), step=1)

    def write_explanation(self, draft: Path) -> Description | None:
        """For a GP method, the model again, with what its rows show of it."""
        if not isinstance(model := self.model, EvolvedModel):
            return None
        if not self._is_steered():
            self.say("Simplifying the formulas, and fitting again to rank the columns.")
        findings = find(model, self.table if self.table.is_exact else None)
        write_model(self._document, draft / MODEL, findings=findings.to_json())
        return Description(model, findings, column_names(model))

    def write_report(
        self, draft: Path, description: Description | None, seed: int, n_jobs: int
    ) -> None:
        """The report, and the rules in it."""
        rules, section = self._write_rules(draft, seed, n_jobs)
        self.say("Drawing the report.")
        table = self.table
        Report(
            table,
            self.model.preparation_,
            self.model.labels_,
            table.title,
            table.row_names(),
            description,
            self._profile,
            self.facts | self._scores,
            table.notes,
            rules,
            section,
            is_in_folder=True,
            can_select=self._can_select(),
        ).write(draft / REPORT)
        page = (draft / REPORT).read_bytes()
        (draft / REPORT).write_bytes(page + _seal(page))

    def say_outcome(self) -> None:
        labels, verdict = self.model.labels_, Verdict.of(self.model)
        if verdict:
            self.say(f"Verdict: {verdict.word}. {verdict.meaning}\n  {verdict.reason}")
        sizes = np.sort(np.unique(labels[labels >= 0], return_counts=True)[1])[::-1]
        found = "The best split has" if verdict and verdict.word == "none" else "Found"
        found = "The fit now has" if self._is_steered() else found
        rows = f", of {_some(sizes.tolist())} rows" if len(sizes) else ""
        lines = [f"{found} {counted(len(sizes), 'cluster')}{rows}."]
        if n_noise := int((labels < 0).sum()):
            lines.append(f"Noise, labelled -1: {counted(n_noise, 'row')}.")
        if names := given_names(self.model):
            lines.append(f"Named: {_some([f'{k} is {quoted(n)}' for k, n in names.items()])}.")
        lines += self._doubts() + self._model_notes()
        if self._scores:
            figures = ", ".join(f"{name} {value}" for name, value in self._scores.items())
            policy = ", with each noise row in its nearest cluster" * bool(n_noise)
            lines.append(f"Agreement with the classes{policy}: {figures}.")
        if self._can_select() and not names and (counts := next_best(self.model)):
            command = f"gpclust select {argument(self.folder)} --n-clusters {counts[0]}"
            lines.append(f"Next best numbers of clusters: {_some(counts)}. To switch: {command}")
        self.say("\n  ".join(lines))

    def say_written(self) -> None:
        paths = (self.folder / name for name in FIT_FILES)
        self.say(f"Wrote {', '.join(str(path) for path in paths if path.exists())}.")

    def _write_csv(self, draft: Path) -> None:
        for name, text in self.texts().items():
            write_text(draft / name, text)

    def _write_rules(self, draft: Path, seed: int, n_jobs: int) -> tuple[ClusterRules | None, str]:
        """The rules, and their section of the report."""
        self.say("Searching for rules that describe the clusters.")
        try:
            labels, names = self.model.labels_, given_names(self.model)
            rules, section = rules_section(self.table, labels, seed, n_jobs, names)
        except Exception as error:  # The report is worth having without them.
            self.say(f"Note: there are no rules, as their search failed: {error!r}")
            return None, ""
        if rules is not None:
            rules.save(draft / RULES)
        return rules, section

    def _is_steered(self) -> bool:
        return getattr(self.model, "family_", None) == STEERED

    def _can_select(self) -> bool:
        return hasattr(self.model, "select") and not self.formulas_only

    def _doubts(self) -> list[str]:
        if not hasattr(model := self.model, "confidence_"):
            return []
        by_size = np.argsort(-np.unique(model.labels_, return_counts=True)[1], kind="stable")
        stability = _some([f"{value:.2f}" for value in np.asarray(model.stability_)[by_size]])
        return [f"Their stability, from 0 to 1: {stability}.", outlier_count(model.outliers_)]

    def _model_notes(self) -> list[str]:
        model, names = self.model, np.array([c.name for c in self.table.schema.sources], object)
        notes = []
        if isinstance(model, EvolvedModel):
            columns = model.preparation_.columns
            used = set(names[columns[model.structure().distance_columns]])
            unused = [*dict.fromkeys(n for n in names if n not in used)]
            if unused:
                some = name_some(unused)
                notes.append(f"Not used to measure distances, as showing no clusters: {some}.")
        if (reason := getattr(model, "stop_reason_", None)) in ("time_limit", "interrupted"):
            cause = "The time limit" if reason == "time_limit" else "Ctrl-C"
            done = counted(len(model.history_), "generation")
            notes.append(f"{cause} ended the search after {done}; this is the best model so far.")
        return notes

    @cached_property
    def _document(self) -> dict[str, Any]:
        return file_document(self.model, self.formulas_only)

    @cached_property
    def _profile(self) -> Profile:
        return Profile([*self.table.beside_features(), self.table], self.model.labels_)

    @cached_property
    def _scores(self) -> dict[str, str]:
        if (classes := self.table.labels) is None or (classes < 0).all():
            return {}
        features = self.model.preparation_.encode(self.table.numbers)
        ari, f_measure = agreement(scale_features(features), self.model.labels_, classes)
        return {"ARI": f"{ari:.3f}", "F-measure": f"{f_measure:.3f}"}


def _seal(page: bytes) -> bytes:
    """A last line, by which a later command knows that the page is as it was written."""
    return _SEAL + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def _was_edited(path: Path, text: str | None) -> bool:
    if text is not None:
        return path.read_bytes() != text.encode(errors="replace")
    if path.name == REPORT:
        page, is_sealed, rest = path.read_bytes().partition(_SEAL)
        return bool(is_sealed) and is_sealed + rest != _seal(page)
    try:
        load(path)
    except InputError:
        return True
    return False


def _some(items: list[Any]) -> str:
    return ", ".join(map(str, items[:_MOST_LISTED])) + ", ..." * (len(items) > _MOST_LISTED)


def argument(path: Path) -> str:
    """So that a shell, and then the command, take it for a path."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
