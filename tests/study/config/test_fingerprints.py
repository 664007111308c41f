"""Which methods' digests each edit changes, in a copy of the package."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gpclust.runtime.digests import find_module
from gpclust.study.config import fingerprints
from tests.study.project import REPOSITORY

PLUG_INS = {
    "sub": "from gpclust import GPGC\nclass Mine(GPGC): pass",
    "dotted": "import gpclust as g\nclass Mine(g.GPGC): pass",
    "means": "from gpclust import baselines\nclass Mine(baselines.KMeans): pass",
    "own": "import helper\nclass Mine: pass",
    "helper": "",
    "measures": "",
}
METHODS = {
    **{name: [f"{name}.Mine"] for name in ("sub", "dotted", "means", "own")},
    "named": ["own:Mine", {"steps": [{"score": "measures.purity"}], "tag": "gpclust.none"}],
    "public": ["gpclust.GPGC"],
    "gpgc": ["gpclust.methods.gpgc.estimator.GPGC", {"crossover": "helper"}],
    "gpkm": ["gpclust.methods.gpkmeans.estimator.GPKMeans"],
    "kmeans": ["gpclust.baselines.kmeans.KMeans"],
    "birch": ["sklearn.cluster.Birch"],
}
GPGC = {"sub", "dotted", "public", "gpgc"}
REACH = {
    "gpclust/methods/gpgc/problem.py": GPGC,
    "gpclust/gp/breeding.py": GPGC | {"gpkm"},
    "gpclust/formats/checkpoints.py": GPGC | {"gpkm"},
    "gpclust/formats/stored_runs.py": set(),
    "gpclust/methods/gpkmeans/estimator.py": {"gpkm"},
    "gpclust/baselines/kmeans.py": {"kmeans", "means"},
    "gpclust/baselines/optics.py": set(),
    "gpclust/baselines/declaration.py": set(),
    "gpclust/methods/gpgc/declaration.py": set(),
    "gpclust/study/planning/costs.py": set(),
    "gpclust/study/storage/prepared.py": set(),
    "gpclust/__init__.py": set(),
    "gpclust/tables/scaling.py": set(METHODS),
    "gpclust/study/running/fitting.py": set(METHODS),
    "helper.py": {"own", "named"},
    "measures.py": {"named"},
}
SCRIPT = """
import json, pathlib, sys
from gpclust.runtime import digests
from gpclust.study.config.fingerprints import method_code

def codes():
    digests.forget_sources()
    return {name: method_code(*arguments) for name, arguments in methods.items()}

def changed_by(files, addition):
    before = codes()
    for file in files:
        file.write_text(file.read_text() + addition)
    return [name for name, code in codes().items() if code != before[name]]

methods, names = json.loads(sys.argv[1])
reach = {name: changed_by([pathlib.Path(name)], "\\nEDITED = 1\\n") for name in names}
print(json.dumps([reach, changed_by(pathlib.Path().rglob("*.py"), "\\n# Why.\\n'What.'\\n")]))
"""


@pytest.mark.slow
def test_code_reaches_just_the_methods_that_use_it_and_comments_reach_none(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "gpclust", tmp_path / "gpclust", ignore=ignored)
    for name, code in PLUG_INS.items():
        (tmp_path / f"{name}.py").write_text(code)
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, json.dumps([METHODS, list(REACH)])],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    reach, by_comments = json.loads(output)
    assert {name: set(methods) for name, methods in reach.items()} == REACH
    assert by_comments == []


def test_every_module_that_is_left_out_of_a_digest_exists():
    left_out = fingerprints._NO_EFFECT_ON_FITS | fingerprints._NO_EFFECT_ON_STAGES
    assert [name for name in left_out if find_module(name) is None] == []
