"""The format version in the metadata of every Parquet file that gpclust writes."""

import pyarrow as pa

_KEY, _FORMAT = b"gpclust_format", b"1"


def with_format(table: pa.Table) -> pa.Table:
    return table.replace_schema_metadata({_KEY: _FORMAT})


def has_known_format(schema: pa.Schema) -> bool:
    """A file that pandas saved again has lost its version, and is taken on trust."""
    return (schema.metadata or {}).get(_KEY, _FORMAT) == _FORMAT
