"""Telling answers on a scale, such as "Strongly agree", from other categories."""

import re
from collections.abc import Sequence

# The first pattern that an answer has gives its place on the scale.
_PLACES = {
    r"neither|neutral|undecided|average|fair|medium|sometimes|half": 0.0,
    r"never|terrible|awful": -2.5,
    r"rarely|seldom|poor|bad|low": -1.0,
    r"occasionally|once in a while": -0.5,
    r"often|usually|frequently|good|high": 1.0,
    r"always|excellent": 2.5,
    r"(dis|un)?(agree|satisfied|likely|favou?rabl[ey]|important|happy|useful|helpful)": 1.0,
}
_STRENGTHS = {
    r"extremely|completely|totally|at all": 3.0,
    r"strongly|very": 2.0,
    r"somewhat|moderately|fairly|rather|partly": 0.5,
    r"slightly|a little": 0.25,
}
_NEGATION = r"not|(dis|un)(agree|satisfied|likely|favou?rabl[ey]|important|happy|helpful)"
_LEAST_LEVELS = 3


def likely_order(answers: Sequence[str]) -> list[str]:
    """From low to high, without one such as "Don't know". Empty if they are on no scale."""
    places = {answer: place for answer in answers if (place := _place(answer)) is not None}
    if len(set(places.values())) < _LEAST_LEVELS or len(places) < len(answers) - 1:
        return []
    return sorted(places, key=places.__getitem__)


def _place(answer: str) -> float | None:
    place, strength = (_look_up(table, answer) for table in (_PLACES, _STRENGTHS))
    if place is None and strength is None:
        return None
    sign = -1 if _has(_NEGATION, answer) else 1
    return sign * (1.0 if place is None else place) * (strength or 1.0)


def _look_up(table: dict[str, float], answer: str) -> float | None:
    return next((value for pattern, value in table.items() if _has(pattern, answer)), None)


def _has(pattern: str, answer: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", answer.replace("_", " "), re.IGNORECASE))
