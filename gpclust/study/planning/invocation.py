"""What passes between Snakemake's command line and the study: config, targets and cores."""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from gpclust.study.storage.layout import Layout

_KEYS_OF_NAMES = ("datasets", "methods", "reference", "rank_by")


def is_whole(config: Mapping[str, Any]) -> bool:
    """Whether `config` is a study of its own, which the default config must not leak into."""
    return "study" in config and ("experiments" in config or {"datasets", "methods"} <= {*config})


def as_in_yaml(config: Mapping[str, Any], flags: Iterable[str], whole: Mapping[str, Any]) -> Any:
    """`config`, with the values of `--config KEY=VALUE` flags read as in a file.

    Snakemake leaves all that is within brackets as text, so that `false` would be true. `whole` is
    its own config, of which a module's may be one key.
    """
    for flag in flags:
        key, _, text = flag.partition("=")
        if not text.lstrip().startswith(("{", "[", "null")):
            continue
        try:
            as_text, typed = yaml.load(text, yaml.BaseLoader), yaml.safe_load(text)
        except yaml.YAMLError:  # It stays text, and the schema says what it should be.
            continue
        if whole.get(key) != config:
            as_text, typed = {key: as_text}, {key: typed}
        config = _retyped(config, as_text, typed)
    return config


def _retyped(value: Any, as_text: Any, typed: Any) -> Any:
    if not (isinstance(value, Mapping) and isinstance(as_text, dict)):
        return typed if value == as_text else value
    retyped = dict(value)
    for (key, text), own in zip(as_text.items(), typed.values(), strict=False):
        if key in value and key not in _KEYS_OF_NAMES:
            retyped[key] = _retyped(value[key], text, own)
    return retyped


def find_python_and_modules() -> None:
    """Set the variables that `command` reads, and let configs name the user's modules."""
    os.environ["GPCLUST_PYTHON"] = sys.executable
    os.environ["GPCLUST_PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    sys.path.append(str(Path.cwd()))


def command(arguments: str) -> str:
    """A rule's shell line. All output goes to its log, and errors to the terminal as well.

    It runs Snakemake's own Python, since a conda environment changes PATH and drops PYTHONPATH.
    Both come from variables: a line that held them would rerun every job when they changed.
    """
    variables = 'GPCLUST_PARENT_PID=$PPID PYTHONPATH="$GPCLUST_PYTHONPATH"'
    logging = "2>&1 >>{log:q} | tee -a {log:q} >&2"
    return f'{variables} "$GPCLUST_PYTHON" -P -m gpclust.cli {arguments} {logging}'


def job_threads(share_of: Callable[[int], int], cores: int, in_queue: bool) -> int:
    """A job's share of the study's cores, the same in a queue job as when that was submitted.

    A SLURM job works out its threads again, and is told to use all the cores of its node.
    """
    if not in_queue:
        os.environ["GPCLUST_CORES"] = str(cores)
        return share_of(cores)
    share = share_of(int(os.environ.get("GPCLUST_CORES", cores)))
    # The share may have grown since, as the dataset's true size became known.
    return min(share, int(os.environ.get("SLURM_CPUS_PER_TASK", share)))


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names))


def experiments_asked_for(
    targets: Collection[str], rule_of: Mapping[str, str], layout: Layout
) -> list[str]:
    """The experiments that the targets stand for, or none if any is not just one experiment's."""

    def stands_for(target: str, name: str) -> bool:
        return target == rule_of[name] or Path(target).is_relative_to(layout.folder(name))

    if not all(any(stands_for(target, name) for name in rule_of) for target in targets):
        return []
    return [name for name in rule_of if any(stands_for(target, name) for target in targets)]
