"""Which edits to a user's modules change a digest."""

import sys
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

import gpclust
from gpclust import baselines, datasets, metrics
from gpclust.runtime.digests import code_digest, forget_sources


@pytest.fixture
def digest_with(tmp_path, monkeypatch):
    """Writes files into a folder on the search path, and gives a new process's digest."""
    monkeypatch.syspath_prepend(tmp_path)

    def digest(files, path="plug.Mine"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        forget_sources()
        return code_digest(path)

    yield digest
    forget_sources()


LAZY = "def __getattr__(name):\n    return import_module('.' + name, __name__)"


@pytest.mark.parametrize(
    ("files", "used"),
    [
        ({"plug.py": "import aid"}, "aid.py"),
        ({"plug.py": "def fit():\n    from aid import K"}, "aid.py"),
        ({"plug.py": "import mid as m", "mid.py": "import plug\nfrom aid import *"}, "aid.py"),
        ({"plug/__init__.py": "from .impl import Mine"}, "plug/impl.py"),
        ({"plug.py": "import kit.a.b", "kit/a/b.py": "from .. import c"}, "kit/c.py"),
        ({"plug.py": "from kit.a import b", "kit/a/b.py": ""}, "kit/__init__.py"),
        ({"plug.py": "import kit.a", "kit/a.py": "", "kit/__init__.py": "import aid"}, "aid.py"),
        ({"plug.py": "from kit import *", "kit/__init__.py": "__all__ = ['a']"}, "kit/a.py"),
        ({"plug/__init__.py": "from .gone import gone\nimport aid\ngone.x"}, "aid.py"),
        ({"plug.py": "from . import nothing\nimport aid"}, "aid.py"),
        ({"plug.py": "importlib.import_module('aid')"}, "aid.py"),
        ({"plug.py": "import_module('.a', package='kit')"}, "kit/a.py"),
        ({"plug.py": "__import__('aid')"}, "aid.py"),
        ({"plug.py": "pkgutil.resolve_name('aid:K')"}, "aid.py"),
        ({"plug.py": "import_module(f'kit.{name}')"}, "kit/deep/a.py"),
        ({"plug.py": "import_module('kit.' + name)"}, "kit/a.py"),
        ({"plug.py": "NAME = 'aid'\nimport_module(NAME)\nx = 'a/b c\\0'"}, "aid.py"),
        ({"plug/__init__.py": LAZY}, "plug/impl.py"),
        ({"plug/__init__.py": "__getattr__ = attach(__name__, ['impl'])"}, "plug/impl.py"),
        ({"plug.py": "import aid\nx = " + "+".join("1" * 1200)}, "aid.py"),
    ],
)
def test_an_edit_counts_however_the_module_is_reached(files, used, digest_with):
    first = digest_with(files | {used: "K = 3", "unused.py": "K = 3"})
    assert digest_with({used: '"""About K."""\n\nK = (3)  # why\n', "unused.py": ""}) == first
    assert digest_with({used: "K = 4"}) != first
    assert not {"plug", "kit", "aid"} & sys.modules.keys()


def test_a_module_that_nothing_imports_does_not_count(digest_with):
    files = {"kit/__init__.py": "", "kit/a.py": "", "kit/b.py": "K = 3"}
    assert digest_with(files, "kit.a:Mine") == digest_with({"kit/b.py": "K = 4"}, "kit.a:Mine")


def test_code_that_differs_gets_different_digests(digest_with):
    codes = [
        *("x = 1", "x = 1.0", "x = True", "x = '1'", "x = b'1'", "x = None", "x = ''", "x = ..."),
        *("x = a[1:]", "x = a[:1]", "x = {**a, b: c}", "x = {a: b, **c}", "x = f'{a}'"),
        *("x = f'{a!r}'", "x = f'{a} '", "x = (a - b) - c", "x = a - (b - c)", "x = '# a'"),
        *("if a:\n b()\n c()", "if a:\n b()\nc()", "if a:\n b()\nelse:\n c()", "x = (", "x = (("),
    ]
    assert len({digest_with({"plug.py": code}) for code in codes}) == len(codes)


def test_a_compiled_extension_counts_by_its_bytes(digest_with):
    name = f"fast{EXTENSION_SUFFIXES[0]}"
    first = digest_with({"plug.py": "import fast", name: "\x7fELF\0one"})
    assert digest_with({name: "\x7fELF\0two"}) != first


def test_a_zipped_module_is_followed(digest_with, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("plug.py", "import aid")
    monkeypatch.syspath_prepend(tmp_path / "code.zip")
    assert digest_with({"aid.py": "K = 3"}) != digest_with({"aid.py": "K = 4"})


@pytest.mark.parametrize(
    ("extras", "needs", "is_source"),
    [
        ({}, "", False),
        ({"direct_url.json": "{}", "INSTALLER": "conda"}, "", False),
        ({"direct_url.json": "{}"}, "", True),
        ({"RECORD": "editable.pth,,"}, "", True),
        ({}, "Requires-Dist: gpclust>=0.1\n", True),
    ],
)
def test_a_version_stands_for_a_library_from_an_index(extras, needs, is_source, digest_with):
    def installed(version):
        about = {"RECORD": "kit/__init__.py,,", "METADATA": f"Name: k\nVersion: {version}\n{needs}"}
        return {f"k.dist-info/{name}": text for name, text in (about | extras).items()}

    first = digest_with({"plug.py": "import kit", "kit/__init__.py": "K = 3"} | installed(1))
    edited = digest_with({"kit/__init__.py": "K = 4"})
    assert (edited != first) == is_source
    assert (digest_with(installed(2)) == edited) == is_source


@pytest.mark.parametrize("package", [gpclust, baselines, datasets, metrics])
def test_a_public_name_stands_for_the_module_that_defines_it(package):
    for name in package.__all__:
        home = getattr(package, name).__module__
        assert code_digest(f"{package.__name__}.{name}") == code_digest(home), name


def test_a_module_of_ours_that_is_not_there_is_an_error():
    with pytest.raises(ModuleNotFoundError):
        code_digest("gpclust.study.renamed")


PLUG_INS = """
import numba
WIDTH = {width}
def shared(): return {shared}
@numba.njit(nogil=True)
def fitness(): return shared() + {fitness}
hump = Primitive("hump", 1, lambda a: a * WIDTH)
class Mine:
    def cluster(self): return shared() + {cluster}
{more}
"""


@pytest.mark.parametrize(
    ("edit", "more", "changed"),
    [
        ("width", "", "hump"),
        ("fitness", "", "fitness"),
        ("cluster", "", "Mine"),
        ("shared", "", "fitness Mine"),
        ("fitness", "REGISTRY.append(fitness)", "fitness hump Mine"),
        ("fitness", "def other(name): return globals()[name]", "fitness hump Mine"),
    ],
)
def test_an_edit_reaches_just_the_definitions_that_use_it(edit, more, changed, digest_with):
    values = {"width": 1, "shared": 1, "fitness": 1, "cluster": 1, "more": more}
    before, after = ({"plug.py": PLUG_INS.format(**values | {edit: k})} for k in (1, 2))
    paths = [f"plug.{name}" for name in ("fitness", "hump", "Mine")]
    found = [path[5:] for path in paths if digest_with(before, path) != digest_with(after, path)]
    assert found == changed.split()
    assert digest_with(before, "plug") != digest_with(after, "plug")


def test_a_digest_is_the_same_from_a_cache_that_is_empty_full_or_damaged(tmp_path, monkeypatch):
    def digest(root):
        monkeypatch.setattr("gpclust.runtime.digests.cache_root", lambda: root)
        forget_sources()
        return code_digest("gpclust.datasets.make_gaussian")

    uncached = digest(None)
    assert digest(tmp_path) == digest(tmp_path) == uncached
    files = list(tmp_path.glob("modules/*"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:50])
    assert digest(tmp_path) == uncached
