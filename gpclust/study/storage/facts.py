"""What can be told of a prepared dataset without loading it, or any numeric library."""

from functools import cache
from pathlib import Path

from gpclust.formats.stored_runs import DatasetFacts, read_facts
from gpclust.runtime.digests import code_digest, files_digest, text_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.dataset import Dataset
from gpclust.study.config.fingerprints import stage_code
from gpclust.study.storage.layout import Layout

# The files in a prepared dataset's folder.
DATA, FACTS = "data.parquet", "facts.json"
TABLE, LABELLINGS = "table.parquet", "labellings.parquet"  # if it has more than DATA can hold
NEIGHBORS, TRUTH = "neighbors.parquet", "truth.json"
UNREAD = "unread.json"  # in place of all the others: why its source could not be read
FILES = (DATA, FACTS, TABLE, LABELLINGS, NEIGHBORS, TRUTH, UNREAD)


def source_digest(dataset: Dataset, layout: Layout) -> str:
    """Changes with anything that could change the prepared files."""
    contents = [_content(layout.root / path) for _, path in dataset.files]
    code = stage_code("running.preparing")
    if dataset.own_generator:
        code += code_digest(dataset.own_generator)
    return text_digest(dataset.definition, contents, code)


def is_read(dataset: Dataset, layout: Layout) -> bool:
    """Whether its folder holds the data of its source as that is now."""
    folder = layout.prepared / dataset.name
    facts = read_facts(folder / FACTS)
    if facts is None or facts.source_digest != source_digest(dataset, layout):
        return False
    needed = {DATA: True, TABLE: facts.table_digest, LABELLINGS: facts.other_labels_digest}
    return all((folder / name).exists() for name, is_needed in needed.items() if is_needed)


def is_prepared(layout: Layout, dataset: str) -> bool:
    """Whether its neighbour tables are there too, whatever its source is now."""
    folder = layout.prepared / dataset
    return all((folder / name).exists() for name in (DATA, FACTS, NEIGHBORS, TRUTH))


def prepared_facts(layout: Layout, dataset: str) -> DatasetFacts:
    """The facts of the dataset as it was last read."""
    if facts := read_facts(layout.prepared / dataset / FACTS):
        return facts
    raise InputError(f"dataset {dataset} is not prepared: call snakemake with `--until dataset`")


def current_facts(dataset: Dataset, layout: Layout) -> DatasetFacts | None:
    """The facts of its source as that is now, if it has ever been read for this store."""
    digest = source_digest(dataset, layout)
    facts = read_facts(layout.prepared / dataset.name / FACTS)
    if facts and facts.source_digest == digest:
        return facts
    return read_facts(layout.stored_facts(digest))


def files_at(path: Path) -> list[Path]:
    """The file itself, or those in a folder of Parquet files."""
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _content(path: Path) -> str | None:
    """A file can change and keep its size and date, so only its bytes tell."""
    try:
        files = tuple(files_at(path))
        states = tuple((status.st_ino, status.st_ctime_ns) for status in map(Path.stat, files))
        return _digest_once(path, files, states)
    except OSError:  # The reader will say what is wrong.
        return None


@cache
def _digest_once(path: Path, files: tuple[Path, ...], states: object) -> str:
    return files_digest(path, files)
