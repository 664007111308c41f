"""Loading the templates of HTML pages."""

import jinja2


def html_environment(*packages: str) -> jinja2.Environment:
    """For the templates in `packages`. Every value is escaped, and a missing one is an error."""
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name, "") for name in packages]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
