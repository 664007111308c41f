"""A study as one file, which others can read and verify. None of the user's code is run."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from gpclust import __version__
from gpclust.analysis import results as analysis
from gpclust.analysis.writing import write_analysis
from gpclust.formats.archives import CODE, checksum, pack
from gpclust.formats.results import ResultTables, Row, read_results, replace_results
from gpclust.methods.registry import METHODS
from gpclust.runtime.digests import find_module, forget_sources, is_lost, users_sources
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.files import write_file
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.fingerprints import method_code, named_paths
from gpclust.study.opening import find_own_modules, read_config, root_of
from gpclust.study.results.finding_data import DataFinder, dataset_of, own_folder
from gpclust.study.results.recorded_methods import code_needed, parameters_of
from gpclust.study.results.redacting import Redactor
from gpclust.study.results.rescoring import definitions_in
from gpclust.study.storage.facts import files_at
from gpclust.study.storage.prepared import write_prepared


def archive(finder: DataFinder, out: Path, with_data: bool) -> list[str]:
    """Of the finder's results. Returns lines for the user."""
    folder = finder.results
    tables, config = read_results(folder), read_config(folder)
    find_own_modules(folder)
    forget_sources()  # This process may have read a module before an edit, or another of its name.
    paths, datasets = _import_paths(tables), tables["datasets"].to_pylist()
    modules = users_sources(*paths)
    config = {key: value for key, value in config.items() if key not in ("data_folder", "cluster")}
    redactor = Redactor.of(folder, tables)
    facts = {
        "gpclust": __version__,
        "libraries": _libraries(tables["runs"], paths, modules),
        "datasets": {about["dataset"]: _checksums(finder, about, redactor) for about in datasets},
    }

    with TemporaryDirectory(prefix="gpclust-") as scratch:
        draft = Path(scratch, Path(config.get("study", folder.resolve().name)).name)
        with claim(draft / "runs.parquet") as files:
            replace_results(files, redactor.results(tables))
        if config:
            write_file(draft / "config.json", json.dumps(redactor.data(config), indent=2))
        for name, source in modules.items():
            write_file(draft / CODE / name, source)
        if with_data:
            for about in datasets:
                write_prepared(own_folder(draft, about), finder.prepared(about))
            for maps in folder.glob("maps-*.parquet"):  # They show the rows too.
                shutil.copy(maps, draft)
        # The folder's own report names its machines and paths.
        results = analysis.read_results(draft)
        write_analysis(results, list(results.experiments.values()), with_report=True)
        pack(draft, out, facts)

    held = [counted(len(tables["runs"]), "run"), "their tables and figures"]
    held += ["the config"] if config else []
    held += [*sorted(modules), "the data" if with_data else "the true labels but no other data"]
    return [f"Wrote {out}, a zip file of {listed(held)}", *_warnings(tables, modules, folder)]


def _methods(tables: ResultTables) -> Iterator[tuple[Row, str]]:
    """A run of each form of each method, with the import path of its class."""
    columns = ["method", "base_method", "method_definition", "code_digest"]
    records = tables["runs"].select([*columns, "parameters"]).to_pylist()
    for record in {tuple(record[c] for c in columns): record for record in records}.values():
        base = record["base_method"]
        yield record, METHODS[base].import_path if base in METHODS else base


def _import_paths(tables: ResultTables) -> set[str]:
    """Of all the code that the results came from. A module that cannot be found is refused."""
    needed = {entry["score"] for entry in definitions_in(tables["experiments"]).values()}
    needed |= {dataset_of(about).own_generator for about in tables["datasets"].to_pylist()}
    possible: set[str] = set()
    for record, path in _methods(tables):
        needed.update(code_needed(record))
        possible |= named_paths(path, parameters_of(record))
    needed.discard(None)
    for module in sorted(set(map(_top_module, needed)) - sys.stdlib_module_names):
        if find_module(module) is None:
            raise InputError(f"the study used the module {module}; call this where that is found")
    return needed | possible


def _top_module(path: str) -> str:
    return path.replace(":", ".").partition(".")[0]


def _libraries(runs: pa.Table, paths: set[str], modules: dict[str, bytes]) -> list[str]:
    """Those that the runs recorded, and the others that the study's code imports, as installed."""
    recorded = map(json.loads, runs["libraries"].drop_null().unique().to_pylist())
    found = {f"{name} {version}" for versions in recorded for name, version in versions.items()}
    used = set(paths)
    for name in modules:
        own = find_module(name.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
        used |= own.uses if own else set()
    for module in map(find_module, set(map(_top_module, used))):
        if module and " " in module.code:  # An installed library's is its name and version.
            found.add(module.code)
    return sorted(found)


def _checksums(finder: DataFinder, about: Row, redactor: Redactor) -> Row:
    """Of its values, and of its files if they still give those."""
    files = {}
    if dataset_of(about).files and (found := next(finder.sources(about), None)):
        for (_, stated), (_, path) in zip(dataset_of(about).files, found[0].files, strict=True):
            for file in files_at(Path(path)):
                files[str(redactor.text(stated) / file.relative_to(path))] = checksum(file)
    return {name: about[name] for name in ("data_digest", "labels_digest")} | {"sha256": files}


def _warnings(tables: ResultTables, modules: dict[str, bytes], folder: Path) -> Iterator[str]:
    changed = {
        record["method"]
        for record, path in _methods(tables)
        if record["code_digest"] and code_needed(record) and not is_lost(path)
        if record["code_digest"] != method_code(path, parameters_of(record))
    }
    if changed:
        yield (
            f"Warning: the code or libraries of {listed(sorted(changed))} have changed since the "
            "runs, so the archive may not verify. Call snakemake first"
        )
    places = [f"{place}/".encode() for place in (root_of(folder), Path.home()) if place.name]
    for name, source in modules.items():
        if any(place in source for place in places):
            yield f"Warning: {name} names a path of this machine, and code is archived as it is"
