import math
import string

import pytest

from gpclust import InputError
from gpclust.study.config.imports import plugin_paths, with_plugins

PARAMETERS = {
    "functions": ["add", "math.sin", "string.__all__"],
    "objective": "math:cos",
    "crossover": "all-index",
    "selection": "nsga2",
    "other": "math.tan",
}


def test_only_import_paths_in_the_parameters_that_take_code_count():
    assert plugin_paths(PARAMETERS) == ["math.sin", "string.__all__", "math:cos"]
    imported = {"functions": ["add", math.sin, *string.__all__], "objective": math.cos}
    assert with_plugins(PARAMETERS) == PARAMETERS | imported
    assert with_plugins({"functions": "math.sin"}) == {"functions": [math.sin]}


@pytest.mark.parametrize("path", ["math.absent", "absent.fitness", "broken_plugin.fitness"])
def test_a_path_that_cannot_be_imported_is_named_in_one_line(path, tmp_path, monkeypatch):
    (tmp_path / "broken_plugin.py").write_text("raise RuntimeError('two\\nlines')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=rf"^cannot import {path}: .*\Z"):
        with_plugins({"objective": path})
