"""The report's templates, and the filters that they share."""

import math

import jinja2

from gpclust import __version__
from gpclust.explain.infix import number_text
from gpclust.explain.report.trust import steadiness
from gpclust.runtime.templates import html_environment
from gpclust.runtime.wording import counted
from gpclust.tables.describing.showing import percent
from gpclust.tables.wording import plain

_GOLDEN_ANGLE = 137.508


def template(name: str, package: str = "gpclust.explain.report") -> jinja2.Template:
    """One in another `package` may extend and import those of the report."""
    environment = html_environment(package, "gpclust.explain.report")
    environment.globals["version"] = __version__
    environment.filters |= {
        "colour": _colour,
        "counted": counted,
        "exact": number_text,
        "measure": _measure,
        "percent": percent,
        "plain": plain,
        "steadiness": steadiness,
    }
    return environment.get_template(name)


def _colour(label: int) -> str:
    """Clusters with close numbers get distant hues. The numbers on the map settle any doubt."""
    lightness = (42, 58, 32)[label % 3]
    return (
        "#aaa" if label < 0 else f"hsl({(205 + label * _GOLDEN_ANGLE) % 360:.0f} 68% {lightness}%)"
    )


def _measure(value: float, extent: tuple[float, float]) -> str:
    """A value with the digits that matter within its column's extent."""
    width = extent[1] - extent[0]
    ratio = abs(value) / width if width else 1e8
    digits = min(4 + max(math.ceil(math.log10(ratio)), 0) if ratio else 1, 15)
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 and width >= 1e3 else number_text(rounded)
