"""A flat array of nodes in which every distinct subtree is stored once.

Selection fills a population with copies: under a tenth of its nodes are distinct. Sharing them
makes crossover a rewrite of one path, and lets the interpreter compute each subtree once.
A node comes after its arguments, and its `key` hashes the whole subtree.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.randomness import mix
from gpclust.gp.opcodes import arity
from gpclust.gp.primitives import CODE_BITS

NODE = np.dtype(
    [
        ("key", "u8"),
        ("value", "f8"),  # A constant, or the index of a terminal.
        ("arguments", "i4", (3,)),  # 0 past the arity.
        ("size", "i4"),  # Size, n_calls and depth are of the subtree, written out in full.
        ("n_calls", "i4"),
        ("depth", "i2"),
        ("code", "i2"),
    ]
)
STACK = 64


class NodeStore(NamedTuple):
    """Nodes with room for more."""

    nodes: np.ndarray
    table: np.ndarray  # An open-addressed hash table of node numbers, -1 where empty.
    used: np.ndarray  # (1,): the nodes in use. It reaches len(nodes) only if room ran out.


def with_store(
    nodes: np.ndarray, room: int, build: Callable[[NodeStore], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and roots that `build` makes from `nodes`. It is called again if room runs out."""
    while True:
        capacity = len(nodes) + room
        store = NodeStore(
            np.empty(capacity, NODE),
            np.full(2 << capacity.bit_length(), -1, np.int32),
            np.array([len(nodes)]),
        )
        _add_known(store, nodes)
        roots = build(store)
        if store.used[0] < capacity:
            return compact(store.nodes[: store.used[0]], roots)
        room *= 2


@helper
def _slot(store: NodeStore, key: np.uint64) -> np.int64:
    mask = len(store.table) - 1
    slot = np.int64(key) & mask
    while store.table[slot] >= 0 and store.nodes[store.table[slot]].key != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _add_known(store: NodeStore, nodes: np.ndarray) -> None:
    for number in range(len(nodes)):
        store.nodes[number] = nodes[number]
        store.table[_slot(store, nodes[number].key)] = number


@helper
def intern(store: NodeStore, code: int, value: float, arguments: np.ndarray) -> int:
    """The number of this node, which is added if it is new. Without room, node 0 stands in."""
    key = mix(np.uint64(code) << np.uint64(64 - CODE_BITS), np.float64(value).view(np.uint64))
    for place in range(arity(code)):
        key = mix(key, store.nodes[arguments[place]].key)
    slot = _slot(store, key)
    if store.table[slot] >= 0 or store.used[0] == len(store.nodes):
        return max(store.table[slot], 0)
    number = store.table[slot] = store.used[0]
    store.used[0] += 1
    node = store.nodes[number]
    node.key, node.value, node.code = key, value, code
    node.size, node.n_calls, node.depth = 1, arity(code) > 0, 1
    for place in range(3):
        node.arguments[place] = arguments[place] if place < arity(code) else 0
    for place in range(arity(code)):
        argument = store.nodes[arguments[place]]
        node.size += argument.size
        node.n_calls += argument.n_calls
        node.depth = max(node.depth, argument.depth + 1)
    return number


def compact(nodes: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Just the nodes under `roots`, in the same order, and the new roots."""
    kept, new_roots = np.empty(len(nodes), NODE), np.array(roots, np.int32, order="C")
    count = _copy_reachable(nodes, new_roots.ravel(), kept, np.zeros(len(nodes), np.int32))
    return kept[:count], new_roots


@kernel
def _copy_reachable(
    nodes: np.ndarray, roots: np.ndarray, kept: np.ndarray, numbers: np.ndarray
) -> int:
    """Copy into `kept`, renumber `roots` in place, and return the count.

    `numbers` first marks what is reachable, and then holds the new numbers.
    """
    for tree in range(len(roots)):
        numbers[roots[tree]] = 1
    for number in range(len(nodes) - 1, -1, -1):
        if numbers[number]:
            for place in range(3):  # A loop to the arity would be mispredicted.
                numbers[nodes[number].arguments[place]] |= place < arity(nodes[number].code)
    count = 0
    for number in range(len(nodes)):
        if numbers[number]:
            # Its number comes first, since node 0 is its own argument past its arity.
            kept[count], numbers[number] = nodes[number], count
            for place in range(3):
                kept[count].arguments[place] = numbers[nodes[number].arguments[place]]
            count += 1
    for tree in range(len(roots)):
        roots[tree] = numbers[roots[tree]]
    return count
