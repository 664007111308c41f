"""The README's picture: the top of the tutorial's report. It needs chromium.

python -m docs.picture
"""

import re
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from gpclust.cli import main
from tests.installed import chromium_flags

DOCS = Path(__file__).resolve().parent

with TemporaryDirectory() as folder, chdir(folder):
    exec(re.findall(r"```python\n(.*?)```", (DOCS / "example.md").read_text("utf-8"), re.DOTALL)[0])
    described = ["--describe", "churned", "--describe", "children"]
    main(["fit", "customers.csv", "--out", "shop", *described, "--quiet"])
    options = [*chromium_flags("profile", "1100,570"), "--hide-scrollbars"]
    options += ["--force-device-scale-factor=1.5", f"--screenshot={DOCS / 'images/report.png'}"]
    subprocess.run(["chromium", *options, "shop/report.html"], check=True, capture_output=True)
