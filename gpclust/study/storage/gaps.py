"""What a study's results lack, in words."""

import json
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from gpclust.runtime.wording import counted

_REASONS_SHOWN = 5


def gaps_in(runs: pa.Table) -> Iterator[str]:
    """Lines that count the runs without a result, and the scores without a value."""
    statuses = Counter(runs["status"].to_pylist())
    if len(runs) > (n_finished := statuses.pop("finished", 0)):
        others = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in statuses.items())
        yield f"Of {counted(len(runs), 'run')}: {n_finished:,} finished, {others}"
    texts = runs["score_errors"].to_pylist()
    reasons = Counter(pair for text in texts for pair in json.loads(text or "{}").items())
    for (name, reason), count in reasons.most_common(_REASONS_SHOWN):
        yield f"No {name} for {counted(count, 'run')}: {reason}"
    if len(reasons) > _REASONS_SHOWN:
        yield "The column score_errors of runs.parquet has the other reasons"
