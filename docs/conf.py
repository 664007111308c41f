"""Sphinx's settings. The source folder is the repository, so that links work there too."""

import re
import shutil
from pathlib import Path
from typing import Any

project = html_title = "gpclust"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "config/README.md", "docs/**"]
exclude_patterns = [".*", "build", "data", "logs", "results"]

html_theme = "furo"
html_static_path, html_css_files = ["site.css"], ["site.css"]
html_show_copyright = html_copy_source = False
myst_heading_anchors = 4
default_role = "code"
autodoc_default_options = {"members": True, "imported-members": True}
autodoc_typehints = "none"
# Docstrings describe several names on one line.
napoleon_use_param, napoleon_custom_sections = False, [("Attributes", "params_style")]
strip_signature_backslash = True  # so that `labels_` is no link


def add_contents(_: Any, page: str, source: list[str]) -> None:
    """The sidebar is the README's table of pages. Generated tables are reached by links."""
    if page == root_doc:
        manual = source[0].partition("\n## Manual\n")[2]
        for caption, links in re.findall(r"^\| \*\*(.*?)\*\* \|(.*)", manual, re.MULTILINE):
            pages = "\n".join(re.findall(r"\]\((.*?)\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"
    elif page.startswith("docs/tables/"):
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def is_left_out(_: Any, _kind: str, name: str, *_rest: Any) -> bool | None:
    """What scikit-learn adds, whose docstrings link to its manual, and what only gpclust calls."""
    is_theirs = name.endswith(("_request", "_routing", "set_output"))
    is_internal = name in ("check_loaded", "for_sharing", "reading_options", "replay", "structure")
    return is_theirs or is_internal or None


def add_index(app: Any, error: Exception | None) -> None:
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_contents)
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("build-finished", add_index)
