"""The report's templates, and the filters that they share."""

import jinja2

from gpclust import __version__
from gpclust.explain.infix import number_text
from gpclust.explain.report.traits import heading
from gpclust.explain.report.trust import steadiness
from gpclust.runtime.templates import html_environment
from gpclust.runtime.wording import counted
from gpclust.tables.describing.showing import percent
from gpclust.tables.wording import plain, shortened

_GOLDEN_ANGLE = 137.508


def template(name: str, package: str = "gpclust.explain.report") -> jinja2.Template:
    """One in another `package` may extend and import those of the report."""
    environment = html_environment(package, "gpclust.explain.report")
    environment.globals["version"] = __version__
    environment.filters |= {
        "colour": _colour,
        "counted": counted,
        "exact": number_text,
        "heading": heading,
        "percent": percent,
        "plain": plain,
        "shortened": shortened,
        "steadiness": steadiness,
    }
    return environment.get_template(name)


def _colour(label: int) -> str:
    """Clusters with close numbers get distant hues. The numbers on the map settle any doubt."""
    if label < 0:
        return "#767676"
    return f"hsl({(205 + label * _GOLDEN_ANGLE) % 360:.0f} 62% {(40, 48, 30)[label % 3]}%)"
