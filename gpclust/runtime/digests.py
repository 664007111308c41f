"""Content digests of data and of source code. Nothing heavy is imported."""

import ast
import hashlib
import json
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import invalidate_caches, machinery, metadata, util
from pathlib import Path
from typing import Any, NamedTuple

from gpclust.runtime.files import cache_root, write_file
from gpclust.runtime.statements import Statement, needed_for, statements_of

DIGEST_LENGTH = 20
# Of all that gpclust itself imports, these decide numbers. The values name the distributions.
NUMERIC_LIBRARIES = {
    "numba": "numba",
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}
_IMPORTING_CALLS = ("import_module", "__import__", "resolve_name")
_READER = hashlib.sha256(Path(__file__).read_bytes() + sys.version.encode()).hexdigest()
_parsing = threading.Lock()  # Python 3.11 can raise SystemError if two threads parse at once.


class ModuleCode(NamedTuple):
    """`code` stands for its content. `uses` and `aliases` hold dotted paths from other modules."""

    code: str
    uses: frozenset[str] = frozenset()
    aliases: frozenset[tuple[str, str]] = frozenset()
    folders: tuple[str, ...] = ()  # where a package's submodules are
    statements: tuple[Statement, ...] = ()  # of a user's module
    source: bytes | None = None  # of a user's module


ModuleFinder = Callable[[str], ModuleCode | None]


def text_digest(*values: object) -> str:
    """A digest of JSON data, whatever the order of its keys."""
    return _digest(json.dumps(values, sort_keys=True))


def array_digest(*arrays: Any) -> str:
    """A digest of the shapes, dtypes and values of NumPy arrays."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.shape}{array.dtype.str}".encode())
        digest.update(array if array.flags.c_contiguous else array.tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]


def files_digest(folder: Path, files: Iterable[Path]) -> str:
    """A digest of the bytes of files, and of their names in `folder`."""
    contents = []
    for path in sorted(files):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        contents.append((path.relative_to(folder).parts, content))
    return text_digest(contents)


@cache
def code_digest(
    *paths: str, without: frozenset[str] = frozenset(), find: ModuleFinder | None = None
) -> str:
    """A digest of these modules, or import paths into them, and of all the code that they import.

    Nothing is imported, and a process reads each file once. Comments, docstrings and layout do not
    count, and a version stands for an installed library. Modules and packages in `without` are
    left out, with whatever only they import. Of a user's module, the definitions that the paths
    into it cannot reach do not count. `find` gives other modules than those installed.
    """
    for path in paths:
        # A name that outlived its module would leave that code out without a word.
        if find is None and is_lost(path):
            raise ModuleNotFoundError(f"{path} is not a module of gpclust")
    reached, wanted = _reach(paths, without, find or find_module)
    codes = sorted(
        (name, needed_for(module.statements, wanted[name]) if module.statements else module.code)
        for name, module in reached.items()
    )
    return _digest(ascii(codes))


def users_sources(*paths: str) -> dict[str, bytes]:
    """The user's own source files that these import paths reach, by their names on `sys.path`."""
    reached, _ = _reach(paths, frozenset({"gpclust"}), find_module)
    return {
        name.replace(".", "/") + ("/__init__.py" if module.folders else ".py"): module.source
        for name, module in reached.items()
        if module.source is not None
    }


def forget_sources() -> None:
    """Have the next digest read the files again."""
    invalidate_caches()
    find_module.cache_clear()
    code_digest.cache_clear()


def is_lost(path: str) -> bool:
    """Whether an import path leads into gpclust, to something that is not there."""
    if not _is_ours(path):
        return False
    *_, (_, module, rest) = _modules_in(path.replace(":", "."), find_module)
    return bool(module.folders and rest) and rest[0] not in dict(module.aliases)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _reach(
    paths: Iterable[str], without: frozenset[str], find: ModuleFinder
) -> tuple[dict[str, ModuleCode], dict[str, set[str]]]:
    """The modules that these paths lead to, and the names that are wanted of each."""
    reached: dict[str, ModuleCode] = {}
    wanted: dict[str, set[str]] = {}
    seen: set[str] = set()
    waiting = {path.replace(":", ".") for path in paths}
    while waiting:
        seen.add(path := waiting.pop())
        if any(f"{path}.".startswith(f"{name}.") for name in without):
            continue
        for name, module, rest in _modules_in(path, find):
            is_submodule = bool(rest and find(f"{name}.{rest[0]}"))
            if rest and not is_submodule:
                waiting |= _homes_of(name, module, rest) - seen
            wanted.setdefault(name, set()).add(rest[0] if rest else "*")
            is_passed_on = is_submodule or _is_re_exported(module, rest)
            # gpclust's packages only pass names on, so one name does not bring in all the others.
            if _is_ours(name) and module.folders and is_passed_on:
                continue
            if module.code and name not in reached:
                reached[name] = module
                waiting |= module.uses - seen
    return reached, wanted


def _is_ours(path: str) -> bool:
    return path.partition(".")[0] == "gpclust"


def _modules_in(path: str, find: ModuleFinder) -> Iterator[tuple[str, ModuleCode, list[str]]]:
    """Each module that importing `path` runs, outermost first, with the parts that follow it."""
    parts = path.split(".")
    for depth in range(1, len(parts) + 1):
        name = ".".join(parts[:depth])
        if (module := find(name)) is None:
            return
        yield name, module, parts[depth:]


def _is_re_exported(module: ModuleCode, rest: list[str]) -> bool:
    return bool(rest) and (rest[0] in dict(module.aliases) or rest[0].startswith("__"))


def _homes_of(name: str, module: ModuleCode, rest: list[str]) -> set[str]:
    """All that `*` may mean in a user's package, or the home of one of our re-exported names."""
    if rest == ["*"] and not _is_ours(name):
        entries = (entry for folder in module.folders for entry in Path(folder).glob("[!.]*"))
        stems = {entry.name.partition(".")[0] for entry in entries} - {"__init__", "__pycache__"}
        return {f"{name}.{stem}.*" for stem in stems}
    homes = (home for alias, home in module.aliases if alias == rest[0] and _is_ours(home))
    return {".".join([home, *rest[1:]]) for home in homes}


@cache
def find_module(name: str) -> ModuleCode | None:
    """The module as `import` would find it, or None if there is none or it is Python's own."""
    if name in NUMERIC_LIBRARIES:
        return ModuleCode(metadata.version(NUMERIC_LIBRARIES[name]))
    spec = _spec(name)
    if spec is None:
        return None
    folders = tuple(spec.submodule_search_locations or ())
    if not (spec.origin and spec.loader and hasattr(spec.loader, "get_data")):
        return ModuleCode("", folders=folders)  # a namespace package
    if not _is_ours(name) and (release := _release(Path(spec.origin), name, bool(folders))):
        return ModuleCode(release)
    read = _read_own if _is_ours(name) else _read
    package = name if folders else name.rpartition(".")[0]
    return read(spec.loader.get_data(spec.origin), package)._replace(folders=folders)


def _read(content: bytes, package: str) -> ModuleCode:
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError):  # such as a compiled extension
        return ModuleCode(hashlib.sha256(content).hexdigest())
    code, nodes = _hash_syntax(tree)
    uses, aliases = _references(nodes, package)
    if _is_ours(package):
        uses = {path for path in uses if path.split(".")[0] in ("gpclust", *NUMERIC_LIBRARIES)}
        return ModuleCode(code, frozenset(uses), frozenset(aliases))
    statements = statements_of(tree, lambda statement: _hash_syntax(statement)[0])
    return ModuleCode(code, frozenset(uses), frozenset(aliases), (), statements, content)


def _read_own(content: bytes, package: str) -> ModuleCode:
    """Through the cache on disk, since parsing gpclust would take each process half a second."""
    if (root := cache_root()) is None:
        return _read(content, package)
    key = hashlib.sha256(f"{_READER} {package} ".encode() + content).hexdigest()
    path = root / "modules" / f"{key}.json"
    with suppress(OSError, ValueError):
        code, uses, aliases = json.loads(path.read_bytes())
        return ModuleCode(code, frozenset(uses), frozenset(map(tuple, aliases)))
    module = _read(content, package)
    with suppress(OSError):
        write_file(path, json.dumps([module.code, [*module.uses], [*module.aliases]]))
    return module


def _spec(name: str) -> machinery.ModuleSpec | None:
    package, _, last = name.rpartition(".")
    if not re.fullmatch(r"[\w-]+", last):
        return None
    if package:
        parent = find_module(package)
        # Given the full name, this would need the parent to be imported.
        return machinery.PathFinder.find_spec(last, parent.folders) if parent else None
    try:
        return None if name in sys.stdlib_module_names else util.find_spec(name)
    except (ImportError, ValueError):
        return None


def _release(file: Path, name: str, is_package: bool) -> str | None:
    """The name and version of the distribution that installed `file`, if they tell its code.

    They do not for one that was installed from a folder or URL, or that is built on gpclust.
    """
    site = file.parents[name.count(".") + is_package]
    entry = f"\n{file.relative_to(site).as_posix()},".encode()
    for record in site.glob("*.dist-info/RECORD"):
        if entry in b"\n" + record.read_bytes():
            about = metadata.PathDistribution(record.parent)
            # Conda's packages name the folder in which they were built.
            by_conda = (about.read_text("INSTALLER") or "").strip() == "conda"
            is_direct = about.read_text("direct_url.json") and not by_conda
            needs_us = any(needed.startswith("gpclust") for needed in about.requires or ())
            return None if is_direct or needs_us else f"{about.name} {about.version}"
    return None


def _hash_syntax(tree: ast.AST) -> tuple[str, list[ast.AST]]:
    """A digest of what the code does, and its nodes, each before its children.

    Empty fields are left out, since newer Pythons add them.
    """
    nodes: list[ast.AST] = [tree]
    words: list[str] = []
    for node in nodes:
        words.append(type(node).__name__)
        for field in node._fields:
            value = getattr(node, field, None)
            if value is None or field in ("ctx", "kind"):
                continue
            for item in value if isinstance(value, list) else (value,):
                if not isinstance(item, ast.AST):
                    words.append(f"{field}={item!a}")
                elif not _does_nothing(item, node):
                    words.append(field)
                    nodes.append(item)
    return hashlib.sha256("\n".join(words).encode()).hexdigest(), nodes


def _does_nothing(node: ast.AST, parent: ast.AST) -> bool:
    """A docstring, `pass`, or the empty text that some Pythons put into an f-string."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and not node.value
    return isinstance(node, ast.Pass)


def _references(nodes: list[ast.AST], package: str) -> tuple[set[str], set[tuple[str, str]]]:
    """The paths that a module of `package` uses, and each imported name with its path."""
    uses: set[str] = set()
    aliases: set[tuple[str, str]] = set()
    tails: dict[ast.AST, str] = {}
    chains: dict[str, set[str]] = {}  # what follows each name, as in gpclust.GPGC
    for node in nodes:
        if isinstance(node, ast.Name):
            chains.setdefault(node.id, set()).add(tails.get(node, ""))
        elif isinstance(node, ast.Attribute):
            tails[node.value] = f".{node.attr}{tails.get(node, '')}"
        elif isinstance(node, ast.Call):
            uses.update(_imported_by(node, nodes, package))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias, home, path in _bindings(node, package):
                aliases.add((alias, home))
                # Importing a module is no use of all that it holds.
                uses.add(path if alias == "*" else f"{path}.__name__")
    uses.update(home + tail for alias, home in aliases for tail in chains.get(alias, ()))
    if _is_ours(package) and "lazy_names" in chains:
        homes = ast.literal_eval(next(node for node in nodes if isinstance(node, ast.Dict)))
        aliases.update((name, f"gpclust.{home}.{name}") for name, home in homes.items())
        uses.update(f"gpclust.{home}" for home in homes.values())
    elif "__getattr__" in chains:  # a user's lazy names may be anywhere in the package
        uses.add(f"{package}.*")
    return uses, aliases


def _bindings(node: ast.AST, package: str) -> Iterator[tuple[str, str, str]]:
    """Each name that an import binds, the path that it stands for, and the path imported."""
    match node:
        case ast.Import(items):
            for item in items:
                top = item.name.partition(".")[0]
                yield item.asname or top, item.name if item.asname else top, item.name
        case ast.ImportFrom(module, items, level):
            for item in items:
                path = f"{_absolute('.' * level + (module or ''), package)}.{item.name}"
                yield item.asname or item.name, path, path


def _imported_by(call: ast.Call, nodes: list[ast.AST], package: str) -> Iterator[str]:
    """What a call such as `import_module` may import, in the module that `nodes` make up."""
    if getattr(call.func, "attr", getattr(call.func, "id", "")) not in _IMPORTING_CALLS:
        return
    match [*call.args, *(keyword.value for keyword in call.keywords)]:
        case [ast.Constant(str(name)), ast.Constant(str(anchor)), *_]:
            yield _absolute(name, anchor)
        case [ast.Constant(str(name)), *_]:
            yield _absolute(name, package).replace(":", ".")
        case _ if not _is_ours(package):
            # A computed name may be in the same package, or start with any text in the module.
            yield f"{package}.*"
            for text in (other.value for other in nodes if isinstance(other, ast.Constant)):
                if isinstance(text, str) and text[:1].isidentifier():
                    start = text.replace(":", ".")
                    yield from (start, f"{start.rpartition('.')[0]}.*")


def _absolute(name: str, package: str) -> str:
    try:
        return util.resolve_name(name, package)
    except ImportError:  # so the import would fail too
        return ""
