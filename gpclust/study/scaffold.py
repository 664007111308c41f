"""Setting up a folder in which the installed package runs a study."""

import shutil
from pathlib import Path

from gpclust.runtime.errors import InputError
from gpclust.runtime.shipped import shipped_files

_SNAKEFILE = """\
from gpclust.study.scaffold import installed_workflow


include: installed_workflow()


workflow.default_target = "all"
"""


def installed_workflow() -> str:
    """Study folders include this Snakefile, so their rules keep in step with the package."""
    return str(shipped_files() / "workflow" / "Snakefile")


def set_up(folder: Path) -> list[Path]:
    """Write a Snakefile, the configs and the cluster profiles, and list them."""
    shipped = shipped_files()
    sources = [*shipped.glob("config/*"), *shipped.glob("workflow/profiles/**/*")]
    copies = {folder / s.relative_to(shipped): s for s in sorted(sources) if s.is_file()}
    snakefile = folder / "Snakefile"
    if taken := [path for path in (snakefile, *copies) if path.exists()]:
        raise InputError(f"{taken[0]} already exists, so nothing was written; name another folder")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    snakefile.write_text(_SNAKEFILE, encoding="utf-8")
    return [snakefile, *copies]
