"""The code that a method's definition brings in from outside gpclust."""

from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.study.config.fingerprints import plug_in_code
from gpclust.study.config.imports import imported
from gpclust.study.config.plugins import plugin_paths
from gpclust.study.config.preprocessing import steps_of


def own_paths(method: Method) -> list[str]:
    """The import paths of its class, its steps and its plug-ins."""
    paths = [method.import_path, *(step.import_path for step in steps_of(method))]
    paths += plugin_paths(method.parameters) if method.traits else []
    return [path for path in paths if not path.startswith("gpclust.")]


def own_code(method: Method) -> str | None:
    return plug_in_code(*paths) if (paths := own_paths(method)) else None


def require_planned_code(paths: list[str], code: str | None) -> None:
    """A worker that outlives an edit would store the old code's result under the new digest."""
    for path in paths:
        imported(path)
    if code and code != plug_in_code(*paths):
        raise InputError(
            f"the worker has other code for {', '.join(paths)} than the study has: "
            "give it the same files and libraries, and restart it"
        )
