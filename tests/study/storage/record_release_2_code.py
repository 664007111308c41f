"""Writes gpclust/formats/earlier/stored_runs_release2.json.gz. Run it with release 2 on the path.

python record_release_2_code.py OUTPUT
"""

import gzip
import json
import sys
from pathlib import Path

import gpclust
from gpclust.methods.registry import METHODS
from gpclust.runtime.digests import _find
from gpclust.study.config.fingerprints import _NO_EFFECT_ON_RESULTS

root, modules = Path(gpclust.__file__).parents[1], {}
for path in sorted(root.glob("gpclust/**/*.py")):
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    found = _find(name)
    modules[name] = [found.code, sorted(found.uses), sorted(found.aliases), bool(found.folders)]
release = {
    "modules": modules,
    "without": sorted(_NO_EFFECT_ON_RESULTS),
    "methods": {name: [method.import_path, method.details] for name, method in METHODS.items()},
}
Path(sys.argv[1]).write_bytes(gzip.compress(json.dumps(release).encode(), mtime=0))
