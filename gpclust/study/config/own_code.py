"""The code that a study brings in from outside gpclust, and getting it to the workers."""

import platform
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from gpclust.models.method import Method
from gpclust.runtime.digests import forget_sources
from gpclust.runtime.errors import InputError
from gpclust.study.config.fingerprints import plug_in_code
from gpclust.study.config.imports import imported, plugin_paths
from gpclust.study.config.preprocessing import steps_of

# The user's source files, by their names on `sys.path`.
Sources = Mapping[str, bytes]

_installing = threading.Lock()
_installed: list[tuple[Sources, TemporaryDirectory[str]]] = []  # kept until the process ends


def import_paths(method: Method) -> list[str]:
    """Those of its steps and its plug-ins."""
    steps = [step.import_path for step in steps_of(method)]
    return steps + plugin_paths(method.parameters, bool(method.traits))


def own_paths(method: Method) -> list[str]:
    """Those that lead out of gpclust, with that of its class."""
    paths = [method.import_path, *import_paths(method)]
    return [path for path in paths if not path.startswith("gpclust.")]


def own_code(method: Method) -> str | None:
    paths = own_paths(method)
    return plug_in_code(*paths) if paths else None


def use_planned_code(paths: list[str], code: str | None, sources: Sources) -> None:
    """Make sure that this process runs the code whose digest is `code`.

    A worker may lack the user's modules, or have imported them before an edit. It then takes the
    study's copies. One that has the right files keeps them, with any data that lies beside them.
    """
    with _installing:
        if code and sources and code != plug_in_code(*paths):
            install(sources)
        try:
            for path in paths:
                imported(path)
        except InputError as error:
            raise InputError(f"the worker on {platform.node()} {error}") from error
        if code and code != plug_in_code(*paths):
            raise InputError(
                f"the worker on {platform.node()} has other code for {', '.join(paths)} than the "
                "study has: give it the same libraries and compiled files, and restart it"
            )


def install(sources: Sources) -> None:
    """Have this process import these files, in place of any others of their names."""
    if _installed and _installed[-1][0] == sources:
        return
    folder = TemporaryDirectory(prefix="gpclust-code-")
    _installed.append((sources, folder))
    for name, source in sources.items():
        path = Path(folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    packages = {Path(name).parts[0].removesuffix(".py") for name in sources}
    for module in list(sys.modules):
        if module.partition(".")[0] in packages:
            del sys.modules[module]
    sys.path.insert(0, folder.name)
    forget_sources()
