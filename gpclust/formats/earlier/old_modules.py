"""The modules that pickles of releases 1 and 2 name. One that is gone can still be imported.

`pickle.load` imports `gpclust` before any of them, and that adds `OldModules` as Python's last
resort. It gives a module whose names come from `old_pickles.find`.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_NAMED = """
    baselines.doc.estimator baselines.hdbscan baselines.kmeans baselines.mcl.estimator
    baselines.mock.estimator baselines.naive_graph baselines.optics baselines.proclus.estimator
    geometry.scaling gp.expression gp.primitive methods.adaptive.estimator
    methods.formula.estimator methods.gpgc.estimator methods.gpkmeans.estimator methods.nearest
    methods.rules.estimator methods.rules.tree models.nearest preparation.encoder
    preparation.fitted preparation.gaps preparation.kinds preparation.scaling runtime.callables
    study.loading
"""


class OldModules:
    """A finder and a loader. It does without `importlib.abc`, which would slow every command."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if any(f"gpclust.{name}.".startswith(f"{fullname}.") for name in _NAMED.split()):
            return ModuleSpec(fullname, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """None asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _find


def _find(name: str) -> object:
    if name.startswith("__"):  # Python and its tools ask every module for these.
        raise AttributeError(name)
    return import_module("gpclust.formats.earlier.old_pickles").find(name)
