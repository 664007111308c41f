"""Setting up a folder in which the installed package runs a study."""

from pathlib import Path

from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.files import write_file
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
    contents = {"Snakefile": _SNAKEFILE.encode()}
    contents |= {
        str(s.relative_to(shipped)): s.read_bytes() for s in sorted(sources) if s.is_file()
    }
    paths = [folder / name for name in contents]
    with claim(paths[0]) as files:
        if taken := next(filter(Path.exists, paths), None):
            raise InputError(f"{taken} already exists, so nothing was written; name another folder")
        with files.replacing(list(contents)) as draft:
            for name, content in contents.items():
                write_file(draft / name, content)
    return paths
