"""The built-in methods by id, gathered from the `declaration` module of each method's package."""

from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules

import gpclust.methods
from gpclust.models.method import Method

_FOUND = iter_modules(gpclust.methods.__path__, "gpclust.methods.")
_PACKAGES = [
    "gpclust.auto",
    *(module.name for module in _FOUND if module.ispkg),
    "gpclust.baselines",
]
DECLARATIONS = [name for package in _PACKAGES if find_spec(name := f"{package}.declaration")]

METHODS: dict[str, Method] = {
    name: method
    for module in DECLARATIONS
    for name, method in import_module(module).METHODS.items()
}
