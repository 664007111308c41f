"""Which code decides a fit, and which the other stages of a study."""

import re
from collections.abc import Iterator, Mapping

from gpclust.methods.registry import DECLARATIONS
from gpclust.runtime.digests import NUMERIC_LIBRARIES, code_digest, is_lost, text_digest

_NO_EFFECT_ON_FITS = frozenset(
    {
        "gpclust.compilation.kernel_cache",
        "gpclust.execution.farm",
        "gpclust.execution.time_limit",
        "gpclust.formats.pickles",
        "gpclust.formats.stored_runs",
        "gpclust.methods.progress",
        "gpclust.runtime.digests",
        "gpclust.runtime.memory",
        "gpclust.study.config.schema",
        "gpclust.study.storage",
        "gpclust.tables.files",
        "gpclust.tables.reading",
        *DECLARATIONS,  # what a run takes from these is in its key
    }
)
_NO_EFFECT_ON_STAGES = frozenset({"gpclust.study.config", "gpclust.formats.stored_runs"})


def method_code(import_path: str, parameters: Mapping[str, object] | None = None) -> str:
    """A digest of the code that fits a method, with any that its parameters name by import path."""
    # Only GP methods take the path through `fitting` that has checkpoints, and import them too.
    without_gp = _NO_EFFECT_ON_FITS | {"gpclust.gp", "gpclust.formats.checkpoints"}
    around = code_digest("gpclust.study.running.fitting", without=without_gp)
    paths = sorted({import_path, *named_paths(import_path, parameters)})
    return text_digest(around, code_digest(*paths, without=_NO_EFFECT_ON_FITS))


def named_paths(import_path: str, parameters: Mapping[str, object] | None) -> set[str]:
    """The parameters' values that may be import paths. One that is not adds nothing to a digest."""
    paths = {text for text in _texts_in(parameters) if re.fullmatch(r"\w+([.:]\w+)*", text)}
    if import_path.startswith("gpclust."):  # whose plain words are choices, and never modules
        paths = {path for path in paths if not path.isidentifier()}
    return {path for path in paths if not is_lost(path)}


def plug_in_code(*import_paths: str) -> str:
    """A digest of just the code that a worker is not checked for when it joins."""
    return code_digest(*import_paths, without=frozenset({"gpclust", *NUMERIC_LIBRARIES}))


def stage_code(module: str) -> str:
    """A digest of a module that prepares, scores or collects. The config counts by its values."""
    return code_digest(f"gpclust.study.{module}", without=_NO_EFFECT_ON_STAGES)


def scoring_code() -> str:
    return stage_code("running.scoring")


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
