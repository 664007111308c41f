"""The study that a results folder belongs to."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.runtime.errors import InputError
from gpclust.study.storage.layout import Layout

if TYPE_CHECKING:
    from gpclust.study.config.study import Study


def open_study(results: Path, config: Path | None = None) -> tuple["Study", Layout]:
    """By the config that the folder was last run with, unless another is given."""
    from gpclust.study.config.study import Study

    layout = Layout.of_results(results)
    path = config or layout.config
    if not path.is_file():
        raise InputError(f"{results} is not a study's folder: it has no {path.name}")
    find_own_modules(results)
    return Study(read_config(path.parent, path.name)), layout


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    """As plain data, so that nobody's code is run. It is empty if there is no such file."""
    if folder.resolve().parent.name == "experiments" and not (folder / name).exists():
        folder = (
            folder.resolve().parent.parent
        )  # An experiment that was run by itself has its study's.
    try:
        return json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InputError(f"{folder / name} is not whole JSON: {error}") from error


def find_own_modules(results: Path) -> None:
    """A config may name the user's modules, which are where Snakemake was called."""
    sys.path += [path for path in map(str, (Path.cwd(), root_of(results))) if path not in sys.path]


def root_of(results: Path) -> Path:
    """Where Snakemake was called, or else the working directory."""
    above = (folder.parent for folder in results.resolve().parents if folder.name == "results")
    return next(above, Path.cwd())
