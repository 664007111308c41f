"""Content digests of data and of this package's code. Only the standard library is imported."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

DIGEST_LENGTH = 20
_INSTALL_ROOT = Path(__file__).resolve().parents[2]


class _Module(NamedTuple):
    code: bytes
    imports: frozenset[str]


def array_digest(*arrays: Any) -> str:
    """A digest of the shapes, dtypes and values of NumPy arrays."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.shape}{array.dtype.str}".encode())
        digest.update(array if array.flags.c_contiguous else array.tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]


@cache
def code_digest(*modules: str, without: frozenset[str] = frozenset()) -> str:
    """A digest of the named gpclust modules and all that they import from gpclust.

    Nothing is imported. A package's `__init__` counts only where names are imported from it, so
    code that should not depend on a whole package imports from the module that defines the name.
    Imports of the modules in `without` are not followed.
    """
    reached: set[str] = set()
    waiting = set(modules)
    while waiting:
        reached |= waiting
        waiting = {name for module in waiting for name in _read(module).imports} - reached
        waiting -= without
    digest = hashlib.sha256()
    for module in sorted(reached):
        digest.update(module.encode() + b"\0" + _read(module).code)
    return digest.hexdigest()[:DIGEST_LENGTH]


def _source_path(module: str) -> Path | None:
    stem = _INSTALL_ROOT.joinpath(*module.split("."))
    candidates = (stem / "__init__.py", stem.with_suffix(".py"))
    # Comparing names keeps a class MCL apart from mcl.py on a file system that ignores case.
    return next((p for p in candidates if p.is_file() and p in p.parent.iterdir()), None)


@cache
def _read(module: str) -> _Module:
    path = _source_path(module)
    if path is None:
        raise ModuleNotFoundError(f"{module} is not a module of gpclust")
    code = path.read_text(encoding="utf-8")
    names = _imported_modules(ast.parse(code))
    return _Module(code.encode(), frozenset(n for n in names if n.startswith("gpclust.")))


def _imported_modules(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if _source_path(submodule) else node.module
