"""Random search with just the evaluations that evolution used on the same dataset and seed."""

from dataclasses import replace

from gpclust.models.method import Method
from gpclust.runtime.errors import InputError

AS_EVOLVED = "as_evolved"


def evolved_twin(method: Method) -> Method | None:
    """The method whose evaluations a control is given: its own self, with the usual search."""
    if method.parameters.get("max_evaluations") != AS_EVOLVED:
        return None
    kept = {k: v for k, v in method.parameters.items() if k not in ("search", "max_evaluations")}
    return replace(method, parameters=kept, is_tracked=False)


def check_control(method: Method) -> None:
    if not evolved_twin(method):
        return
    if method.parameters.get("search") != "random":
        raise InputError(f"{AS_EVOLVED} is the budget of a control; add `search: random`")
    if method.parameters.get("time_limit"):
        raise InputError(f"with a time_limit, {AS_EVOLVED} is no fixed number; remove one")
