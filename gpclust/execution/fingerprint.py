"""What a client and its workers must have in common to give the same results."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gpclust.runtime.digests import DIGEST_LENGTH

_PACKAGE = Path(__file__).resolve().parents[1]
# No worker runs these, so a cluster can stay up while a plot is edited.
_CLIENT_ONLY = ("analysis", "cli", "explain")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


@cache
def fingerprint() -> dict[str, str]:
    """A digest of gpclust's code, and the feature releases of Python and the numeric libraries.

    It is taken once, as imports are: a process does not see later edits.
    """
    return {
        "gpclust code": _source_digest(),
        "Python": "{}.{}".format(*sys.version_info),
        **{name: ".".join(version(name).split(".")[:2]) for name in _LIBRARIES},
    }


def describe_difference(here: dict[str, str], there: dict[str, str]) -> str:
    return ", ".join(
        f"{name} {there.get(name)} there and {value} here"
        for name, value in here.items()
        if there.get(name) != value
    )


def _source_digest() -> str:
    digest = hashlib.sha256()
    for parts in sorted(path.relative_to(_PACKAGE).parts for path in _PACKAGE.rglob("*.py")):
        # Editors and notebooks leave copies, under names that cannot be imported.
        is_module = all(part.removesuffix(".py").isidentifier() for part in parts)
        if is_module and parts[0] not in _CLIENT_ONLY:
            code = _PACKAGE.joinpath(*parts).read_text(encoding="utf-8")
            digest.update("\0".join((*parts, code)).encode())
    return digest.hexdigest()[:DIGEST_LENGTH]
