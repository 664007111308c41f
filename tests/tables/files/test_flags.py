import argparse
import dataclasses
import shlex

import pytest

from gpclust.cli.reading import add_reading_flags, options_of
from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError
from gpclust.tables.options import READ_OPTIONS_SCHEMA, ReadOptions


def parse(line):
    parser = argparse.ArgumentParser()
    add_reading_flags(parser)
    return parser.parse_args(shlex.split(line))


def test_flags_config_keys_and_fields_are_the_same_options():
    fields = {field.name for field in dataclasses.fields(ReadOptions)} - {
        "from_flags",
        "categories",
        "prefers_vectors",
        "weights",
    }
    assert set(vars(parse(""))) == set(READ_OPTIONS_SCHEMA) == fields


def test_following_each_message_in_turn_reads_the_file(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a;b;kind\nm;kg;\n1,500;-x y;p\n2,250;4;q\n3,125;6;p\n4,500;8;q\n")
    line = "--label-column -1"
    for fix in ("--decimal comma", "--ignore-rows 2", "--missing-value='-x y'", "--missing drop"):
        with pytest.raises(InputError, match=fix):
            read_table(path, **options_of(parse(line)))
        line += f" {fix}"
    table = read_table(path, **options_of(parse(line)))
    assert (table.X.tolist(), table.labels.tolist()) == (
        [[2.25, 4], [3.125, 6], [4.5, 8]],
        [1, 0, 1],
    )
