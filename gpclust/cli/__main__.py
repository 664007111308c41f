"""How the workflow's rules start gpclust. Most of their jobs are little more than imports."""

import gc

from gpclust.cli.main import main

if __name__ == "__main__":
    # Searching what was imported for garbage, on the way in and out, takes a quarter of a job.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    raise SystemExit(status)
