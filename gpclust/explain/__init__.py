"""What a fitted model learned, in the user's own column names."""

from gpclust.explain.explanation import Explanation, explain
from gpclust.explain.report.page import write_report

__all__ = ["Explanation", "explain", "write_report"]
