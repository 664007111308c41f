"""A search's latest generation as a JSON file, from which it resumes to the same answer."""

import hashlib
import json
from pathlib import Path
from typing import Any

from gpclust.gp.formula import format_formula, parse_formula
from gpclust.gp.population import Population
from gpclust.gp.search import Generation, Record, Search
from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path

FORMAT = "gpclust-checkpoint"
FORMAT_VERSION = 1


class CheckpointError(InputError):
    """A checkpoint is damaged, or belongs to another search. The file is left as it is."""


def write_checkpoint(path: Path, search: Search, problem_digest: str, latest: Generation) -> None:
    def texts(population: Population) -> list[list[str]]:
        individuals = population.all_formulas(search.grammar.terminals)
        return [[format_formula(tree) for tree in trees] for trees in individuals]

    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "seed": search.seed,
        "search": _identity(search, problem_digest),
        "history": [record._asdict() for record in latest.history],
        "champion": texts(latest.champion),
        "population": texts(latest.population),
    }
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(content), encoding="utf-8")


def checkpoint_seed(path: Path) -> int:
    return int(_read(path)["seed"])


def read_checkpoint(path: Path, search: Search, problem_digest: str, limit: int) -> Generation:
    """The saved generation, scored again, of a search that is to run `limit` generations."""
    content = _read(path)
    if content.get("search") != _identity(search, problem_digest):
        raise _unusable(path, "belongs to a fit with other data, parameters or seed")
    try:
        history = [Record(**record) for record in content["history"]]
        population, champion = (
            Population.of(
                [[*map(parse_formula, t)] for t in content[key]], search.grammar.terminals
            )
            for key in ("population", "champion")
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        raise _unusable(path, "is damaged") from None
    shape = (search.breeding.population_size, search.grammar.n_trees)
    if not history or population.roots.shape != shape or champion.roots.shape != (1, shape[1]):
        raise _unusable(path, "is damaged")
    if len(history) > limit:
        raise _unusable(path, f"is {len(history)} generations in, past the {limit} asked for")
    scores = search.scores(population)
    return Generation(population, scores, champion, search.scores(champion)[0], history)


def _identity(search: Search, problem_digest: str) -> str:
    settings = [problem_digest, search.seed, search.grammar, search.breeding]
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise _unusable(path, "is damaged, or is not a checkpoint") from None
    match content:
        case {"format": str(kind), "format_version": int(version)} if (
            kind == FORMAT and version > FORMAT_VERSION
        ):
            raise _unusable(path, f"has format {version}, from a newer gpclust")
        case {"format": str(kind), "seed": int()} if kind == FORMAT:
            return dict(content)
    raise _unusable(path, "is not a gpclust checkpoint")


def _unusable(path: Path, reason: str) -> CheckpointError:
    return CheckpointError(f"{path} {reason}. Delete it to start afresh, or name another file.")
