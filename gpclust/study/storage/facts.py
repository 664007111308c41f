"""What is known of a dataset without loading it: digests, shape and names, kept as JSON."""

from pathlib import Path

from gpclust.runtime.digests import code_digest
from gpclust.runtime.errors import InputError
from gpclust.study.config.dataset import Dataset
from gpclust.study.config.fingerprints import file_stamp, text_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.records import Record, read_record, write_record, write_text


def source_digest(dataset: Dataset, layout: Layout) -> str:
    """Changes with anything that could change the prepared data."""
    stamps = [file_stamp(layout.root / path) for _, path in dataset.files]
    other_maker = (
        "gpclust.tables.files.reader" if dataset.generated else "gpclust.datasets.generation"
    )
    planning = ("config.dataset", "config.fingerprints", "storage.facts")
    unused = frozenset({other_maker, *(f"gpclust.study.{module}" for module in planning)})
    code = code_digest("gpclust.study.storage.preparing", without=unused)
    return text_digest(dataset.definition, stamps, code)


def current_facts(dataset: Dataset, layout: Layout) -> Record | None:
    """The facts of the prepared dataset, or None if it has yet to be prepared from its source."""
    facts = facts_in(layout.facts(dataset.name))
    return facts if facts and facts["source_digest"] == source_digest(dataset, layout) else None


def mark_unread(layout: Layout, dataset: str, cause: str) -> None:
    """Leave the files that Snakemake expects of a group's job, so that the group can go on."""
    for path in layout.prepared(dataset):
        write_text(path, "")
    write_record(layout.truth(dataset), {"unread": cause})


def why_unread(layout: Layout, dataset: str) -> str | None:
    return (facts_in(layout.truth(dataset)) or {}).get("unread")


def facts_in(path: Path) -> Record | None:
    try:
        return read_record(path)
    except (OSError, InputError):
        return None
