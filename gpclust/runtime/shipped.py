"""The files that come with the package but are not code."""

from pathlib import Path


def shipped_files() -> Path:
    """The parent of workflow/, config/ and data/: in a wheel's package, or beside a checkout's."""
    package = Path(__file__).resolve().parents[1]
    return package / "shipped" if (package / "shipped").is_dir() else package.parent
