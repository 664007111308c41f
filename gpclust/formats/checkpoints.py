"""A search's latest generation as a JSON file, from which it resumes to the same answer."""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.formats.arrays import pack, unpack
from gpclust.formats.fields import require
from gpclust.gp.formula import Formula, format_formula, parse_formula
from gpclust.gp.known_scores import KeyNumbers
from gpclust.gp.plugins.initial import population_in
from gpclust.gp.population import Population
from gpclust.gp.search import Generation, Record, Search
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import write_file

FORMAT = "gpclust-checkpoint"
FORMAT_VERSION = 2
# The settings that format 1 did not record, as they were for every search then.
_FORMAT_1_SETTINGS = {"search": "gp", "init": None, "aggregate": "sum", "size_objective": True}


class CheckpointError(InputError):
    """A checkpoint is damaged, or belongs to another fit. The file is left as it is."""


@dataclass(frozen=True)
class Checkpoint:
    """`settings` are plain values for all that decides the search but its seed."""

    path: Path
    settings: dict[str, Any]

    def write(self, search: Search, latest: Generation) -> None:
        def texts(population: Population) -> list[list[str]]:
            individuals = population.all_formulas(search.grammar.terminals)
            return [[format_formula(tree) for tree in trees] for trees in individuals]

        evaluated = search.evaluated.met(latest.history[-1].evaluations)
        content = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "seed": search.seed,
            "settings": self.settings,
            "history": [record._asdict() for record in latest.history],
            "champion": texts(latest.champion),
            "population": texts(latest.population),
            "evaluated": pack(evaluated.view(np.int64)),
        }
        write_file(self.path, json.dumps(content))

    def seed(self) -> int:
        return int(self._content()["seed"])

    def formulas(self) -> list[Formula]:
        """Every formula in the file."""
        content = self._content()
        try:
            individuals = content["population"] + content["champion"]
            return [parse_formula(text) for trees in individuals for text in trees]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise self._unusable("is damaged") from None

    def read(self, search: Search, generations: int | None) -> Generation:
        """The saved generation, scored again, of a search that is to run for `generations`."""
        content = self._content()
        # Only what the file records is compared, so that it outlives the adding of a parameter.
        ours = {**self.settings, "seed": search.seed}
        if ours.get("scale") == "auto" and content["settings"].get("scale") is True:
            # That was release 1's default. Such a search is resumed, and is saved as it began.
            ours["scale"] = self.settings["scale"] = True
        implied = {name: value for name, value in _FORMAT_1_SETTINGS.items() if name in ours}
        for name, value in {**implied, **content["settings"], "seed": content["seed"]}.items():
            if ours.get(name) != value:
                raise self._unusable(f"belongs to a fit that differs in its {name}")
        try:
            population, champion = (_parse(content[k], search) for k in ("population", "champion"))
            if content["format_version"] == 1:
                content = _with_evaluations(content, population)
            history = [Record(**record) for record in content["history"]]
            keys, count = unpack(content["evaluated"], int).view(np.uint64), history[-1].evaluations
            budget = search.breeding.max_evaluations
            # Only the end of the budget cuts a generation short.
            is_whole = len(population) == search.breeding.population_size or count == budget
            require(is_whole and keys.ndim == 1 and len(keys) <= count, "it has the wrong shape")
        except (LookupError, TypeError, ValueError, AttributeError, zlib.error):
            raise self._unusable("is damaged") from None
        if generations and len(history) > generations:
            raise self._unusable(f"is {len(history)} generations in, of {generations} asked for")
        if budget and count > budget:
            raise self._unusable(f"is {count:,} evaluations in, of {budget:,} asked for")
        search.evaluated = KeyNumbers(count - len(keys))
        search.evaluated.of(keys)
        scores, [champion_scores, *_] = (search.scores(p, p.keys()) for p in (population, champion))
        return Generation(population, scores, champion, champion_scores, history)

    def _content(self) -> dict[str, Any]:
        try:
            content = json.loads(self.path.read_bytes())
        except (ValueError, RecursionError):
            raise self._unusable("is damaged, or is not a checkpoint") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise self._unusable("is not a gpclust checkpoint")
        match content:
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise self._unusable(f"has format {version}, from a newer gpclust")
            case {"seed": int(), "settings": dict()}:
                return content
        raise self._unusable("is damaged")

    def _unusable(self, reason: str) -> CheckpointError:
        return CheckpointError(
            f"{self.path} {reason}. Delete it to start afresh, or name another file."
        )


def recorded_setting(path: str | os.PathLike[str] | None, name: str) -> Any:
    """A setting of the checkpoint at `path`, or None if there is no such file."""
    if path is None or not Path(path).exists():
        return None
    return Checkpoint(Path(path), {})._content()["settings"].get(name)


def _with_evaluations(content: dict[str, Any], population: Population) -> dict[str, Any]:
    """Format 1 kept no count, so every individual of its generations counts as one."""
    records = enumerate(content["history"], 1)
    history = [record | {"evaluations": done * len(population)} for done, record in records]
    evaluated = pack(np.unique(population.keys()).view(np.int64))
    return content | {"history": history, "evaluated": evaluated}


def _parse(texts: list[list[str]], search: Search) -> Population:
    functions = search.grammar.functions
    individuals = [[parse_formula(text, functions) for text in trees] for trees in texts]
    return population_in(search.grammar, individuals, search.breeding.varies_trees)
