import subprocess
import sys

import pytest

HEAVY = {"numba", "sklearn", "pandas", "distributed", "matplotlib", "sympy"}
HELP = "from gpclust.cli import main\nsys.argv[1:] = ['--help']\ntry: main()\nexcept SystemExit: 0"


def heavy_imports(code, tmp_path, monkeypatch):
    monkeypatch.setenv("GPCLUST_CACHE_DIR", str(tmp_path / "cache"))
    script = f"import sys\n{code}\nprint(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return HEAVY & set(output.splitlines()[-1].split())


@pytest.mark.parametrize("code", ["import gpclust", HELP])
def test_the_package_and_its_help_import_nothing_heavy(code, tmp_path, monkeypatch):
    assert heavy_imports(code, tmp_path, monkeypatch) == set()


def test_importing_an_estimator_compiles_nothing(tmp_path, monkeypatch):
    code = (
        "from numba.core import event\nimport gpclust\n"
        "with event.install_recorder('numba:compile') as record:\n"
        "    [getattr(gpclust, name) for name in gpclust.__all__]\n"
        "assert not record.buffer"
    )
    assert heavy_imports(code, tmp_path, monkeypatch) == {"numba", "sklearn", "pandas"}
    assert not list(tmp_path.rglob("*.kernel*"))
