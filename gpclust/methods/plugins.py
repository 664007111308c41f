"""Checking the users' code among an estimator's parameters, before any search."""

from gpclust.methods.objectives.partitions import takes_outputs
from gpclust.runtime.callables import MissingCode, accepts
from gpclust.runtime.errors import InputError

_SIGNATURES = {
    "objective": ("X, labels", "X, labels, tables"),
    "selection": ("objectives, sizes, count, rng",),
    "crossover": ("first, second, rng, grammar",),
    "mutation": ("trees, rng, grammar",),
    "callback": ("progress",),
}


def check_plugins(estimator: object) -> None:
    for name, signatures in _SIGNATURES.items():
        if isinstance(function := getattr(estimator, name, None), MissingCode):
            raise InputError(
                f"A model file holds no code, so give {name} again, with set_params, before "
                f"another fit. It was {function.name!r:.100}."
            )
        counts = (signature.count(",") + 1 for signature in signatures)
        if name == "objective" and callable(function) and takes_outputs(function):
            continue
        if callable(function) and not any(accepts(function, count) for count in counts):
            raise InputError(f"{name} must take the arguments ({') or ('.join(signatures)}).")
