"""The `gpclust` command."""

from gpclust.cli.main import main

__all__ = ["main"]
