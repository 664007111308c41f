"""Improving a list of rules a condition at a time. Sets of rows are bits, 64 to a word.

`bits[word, test]` has the rows for which a test says yes, and `members[label]` a class's rows.
Test 0 says yes to all. A list is `slots[rule]`, each a test's number, or minus that for the
answer no, and `labels[rule]`.
"""

import numpy as np

from gpclust.compilation.jit import helper, kernel


def as_bits(sets: np.ndarray) -> np.ndarray:
    """From a line of booleans for each set."""
    padded = np.pad(sets, ((0, 0), (0, -sets.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64)


@kernel
def climb(
    slots: np.ndarray, labels: np.ndarray, bits: np.ndarray, members: np.ndarray, costs: np.ndarray
) -> float:
    """Give each slot in turn its best condition, until none changes, and return the score.

    That is the number of rows that get their label, less `costs[label, test]` for each condition.
    """
    n_words, n_tests = bits.shape
    right_from = np.empty((len(labels), n_words), np.uint64)  # if they reach that rule
    gains, unlabelled = np.empty(n_tests, np.int64), np.empty(n_words, np.uint64)
    has_changed = True
    while has_changed:
        has_changed = False
        _find_right(slots, labels, bits, members, right_from)
        for word in range(n_words):
            unlabelled[word] = bits[word, 0]
        for rule in range(len(labels) - 1):
            own, later = members[labels[rule]], right_from[rule + 1]
            for slot in range(slots.shape[1]):
                before, slots[rule, slot] = slots[rule, slot], 0
                _count_gains(slots[rule], bits, unlabelled, own, later, gains)
                slots[rule, slot] = _best_condition(gains, costs[labels[rule]], before)
                has_changed |= slots[rule, slot] != before
            for word in range(n_words):
                unlabelled[word] &= ~_meeting(slots[rule], bits[word])
    score = 0.0
    for word in range(n_words):
        score += _count(right_from[0, word])
    for rule in range(len(labels)):
        for condition in slots[rule]:
            score -= costs[labels[rule], abs(condition)]
    return score


@helper
def _find_right(
    slots: np.ndarray, labels: np.ndarray, bits: np.ndarray, members: np.ndarray, right: np.ndarray
) -> None:
    for word in range(len(bits)):
        later = np.uint64(0)
        for rule in range(len(labels) - 1, -1, -1):
            met = _meeting(slots[rule], bits[word])
            later = (met & members[labels[rule], word]) | (~met & later)
            right[rule, word] = later


@helper
def _count_gains(
    others: np.ndarray,
    bits: np.ndarray,
    unlabelled: np.ndarray,
    own: np.ndarray,
    later: np.ndarray,
    gains: np.ndarray,
) -> None:
    """For each test beside the `others`: the rows that the rule mends, less those it spoils."""
    gains[:] = 0
    for word in range(len(bits)):
        answers = bits[word]
        met = unlabelled[word] & _meeting(others, answers)
        won, lost = met & own[word] & ~later[word], met & ~own[word] & later[word]
        if won | lost:
            for test in range(len(gains)):
                gains[test] += _count(answers[test] & won) - _count(answers[test] & lost)


@helper
def _best_condition(gains: np.ndarray, costs: np.ndarray, best: int) -> int:
    """`best` stays unless another is better."""
    most = (gains[best] if best >= 0 else gains[0] - gains[-best]) - costs[abs(best)]
    for test in range(len(gains)):
        if gains[test] - costs[test] > most + 1e-9:
            best, most = test, gains[test] - costs[test]
        if test and gains[0] - gains[test] - costs[test] > most + 1e-9:
            best, most = -test, gains[0] - gains[test] - costs[test]
    return best


@helper
def _meeting(conditions: np.ndarray, answers: np.ndarray) -> np.uint64:
    met = answers[0]
    for condition in conditions:
        met &= answers[condition] if condition >= 0 else ~answers[-condition]
    return met


@helper
def _count(word: np.uint64) -> np.int64:
    """Of its set bits. The compiler knows this loop, and makes it one instruction."""
    count = np.int64(0)
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
