"""Finding the runs that releases 1 and 2 left in a study's store.

A run's key holds a digest of gpclust's code, so every release names its runs differently.
`stored_runs_release2.json.gz` has the digests and imports of release 2's modules. With those, its
key is worked out again from today's libraries and the user's own code, and matches only if none
of them has changed.
"""

import gzip
import json
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gpclust.formats.stored_runs import read_if_sound
from gpclust.models.method import Method
from gpclust.runtime.digests import ModuleCode, code_digest, find_module, text_digest

# Release 2's packages whose fits are no longer today's. List one here when its results change.
_CHANGED_SINCE_RELEASE_2 = frozenset({"gpclust.methods.adaptive", "gpclust.methods.rules"})


def is_earlier_key(key: str) -> bool:
    """Release 1's keys were one digest, release 2's two joined by `-`, and today's by `_`."""
    return "_" not in key


class EarlierMethod:
    """A method as the earlier releases named its runs.

    `base` is its id or import path, and `named_paths` are the import paths in its parameters.
    """

    def __init__(self, base: str, method: Method, named_paths: Iterable[str]) -> None:
        path, details = _release_2()["methods"].get(base, (base, method.details))
        told = (method.k_parameter, method.tuned_on_labels)
        self.settings = (path, method.deciding(method.parameters), (*told, details))
        # Release 1 knew no traits of a class that was named by import path.
        is_imported = base == path
        self.settings_1 = (path, method.parameters, (*told, ())) if is_imported else self.settings
        self._paths = sorted({path, *named_paths})

    @cached_property
    def code(self) -> str:
        """Release 2's digest of its code."""
        around = self._digest(["gpclust.study.running.fitting"], {"gpclust.gp"})
        return text_digest(around, self._digest(self._paths, ()))

    @cached_property
    def has_changed(self) -> bool:
        return self._digest(self._paths, ()) != self._digest(self._paths, _CHANGED_SINCE_RELEASE_2)

    @staticmethod
    def _digest(paths: list[str], also_without: Iterable[str]) -> str:
        without = frozenset({*_release_2()["without"], *also_without})
        return code_digest(*paths, without=without, find=_find_in_release_2)


class EarlierRuns:
    """Those among the `keys` of a store. `given` is all that a fit is given but its method."""

    def __init__(self, folder: Path, keys: Iterable[str]) -> None:
        self._folder = folder
        self.keys = set(filter(is_earlier_key, keys))
        self._by_fit: dict[str, set[str]] = {}
        for key in self.keys:
            self._by_fit.setdefault(key.partition("-")[0], set()).add(key)

    def equivalent(self, method: EarlierMethod, given: tuple[object, ...]) -> str | None:
        """The key of the run that today's code would only repeat, if there is one."""
        key = self._release_2_key(method, given)
        return key if key in self.keys and not method.has_changed else None

    def as_released(self, method: EarlierMethod, given: tuple[object, ...]) -> str | None:
        """The key of the run as an earlier release would find it, though today's might differ."""
        found = [self._release_2_key(method, given), *sorted(self._release_1_keys(method, given))]
        return next((key for key in found if key in self.keys), None)

    def versions(self, method: EarlierMethod, given: tuple[object, ...]) -> set[str]:
        """Every key of this fit, whatever code made it."""
        of_release_2 = self._by_fit.get(text_digest(method.settings, *given), set())
        return of_release_2 | self._release_1_keys(method, given)

    def why_refitted(self, method: EarlierMethod, given: tuple[object, ...]) -> str | None:
        """The cause, if it lies in a release and not in the user's code or libraries."""
        key = self.as_released(method, given)
        if key and "-" not in key and self.versions(method, given) <= self._release_1:
            return "made by release 1"
        if key and method.has_changed:
            return "the method has changed since release 2"
        return None

    def _release_2_key(self, method: EarlierMethod, given: tuple[object, ...]) -> str:
        return f"{text_digest(method.settings, *given)}-{method.code}"

    def _release_1_keys(self, method: EarlierMethod, given: tuple[object, ...]) -> set[str]:
        """Its digests missed some code, so its runs are never equivalent to today's."""
        methods = (text_digest(*method.settings_1, code) for code in self._release_1_codes)
        return {text_digest(digest, *given) for digest in methods} & self.keys

    @cached_property
    def _release_1(self) -> set[str]:
        return {key for key in self.keys if "-" not in key}

    @cached_property
    def _release_1_codes(self) -> set[str | None]:
        runs = (read_if_sound(self._folder / f"{key}.json.gz") for key in self._release_1)
        return {run.get("code_digest") for run in runs}


def parameters_as_configured(method: Method, stored: str) -> dict[str, Any]:
    """From the `parameters` of a run of release 1, which has no `method_definition`.

    It kept every parameter, K among them, with text for the defaults that JSON lacks.
    """
    as_text = {
        name: getattr(parameter.default, "__name__", repr(parameter.default))
        for name, parameter in method.signature().items()
        if not isinstance(parameter.default, str | int | float | None)
    }
    parameters = json.loads(stored).items()
    return {name: v for name, v in parameters if not (name in as_text and v == as_text[name])}


@cache
def _release_2() -> dict[str, Any]:
    packed = Path(__file__).with_name("stored_runs_release2.json.gz").read_bytes()
    return json.loads(gzip.decompress(packed))


def _find_in_release_2(name: str) -> ModuleCode | None:
    if name.partition(".")[0] != "gpclust":
        return find_module(name)
    if name not in _release_2()["modules"]:
        return None
    code, uses, aliases, is_package = _release_2()["modules"][name]
    folders = (name,) if is_package else ()
    return ModuleCode(code, frozenset(uses), frozenset(map(tuple, aliases)), folders)
