"""A population: shared nodes, and the roots of each individual's trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gpclust.compilation.jit import kernel
from gpclust.compilation.randomness import mix
from gpclust.gp.expression import Call, Formula
from gpclust.gp.nodes import NODE, NodeStore, compact, intern, with_store
from gpclust.gp.opcodes import arity
from gpclust.gp.primitives import CODES, CONSTANT, TERMINAL, OwnName, code_of, primitive_of
from gpclust.runtime.errors import InputError

# A node to be added: its opcode, its value, and the numbers of three arguments.
NewNode = tuple[int, float, int, int, int]
Node = TypeVar("Node")
# No formula may hold this constant. It fills up an individual that has fewer trees than others.
ABSENT = -np.inf


@dataclass(frozen=True)
class Population:
    """It is never changed."""

    nodes: np.ndarray  # NODE
    roots: np.ndarray  # (individuals, trees) int32
    own: tuple[OwnName, ...] = ()  # The users' primitives that its nodes may call.

    @classmethod
    def of(
        cls, individuals: Sequence[Sequence[Formula]], terminals: Sequence[str], room: int = 0
    ) -> Self:
        """The population with these formulas: as many for each individual, or up to `room`."""
        indices = {name: index for index, name in enumerate(terminals)}
        numbers: dict[Formula, int] = {}
        new: list[NewNode] = []

        def add(formula: Formula) -> int:
            if formula not in numbers:
                arguments = formula.arguments if isinstance(formula, Call) else ()
                new.append(new_node(*_encode(formula, indices), [*map(add, arguments)]))
                numbers[formula] = len(new) - 1
            return numbers[formula]

        filled = ([*trees, *[ABSENT] * (room - len(trees))] for trees in individuals)
        roots = [[add(formula) for formula in trees] for trees in filled]
        names = dict.fromkeys(node.function for node in numbers if isinstance(node, Call))
        own = tuple(name for name in names if isinstance(name, OwnName))
        return cls(np.empty(0, NODE), np.empty((0, 0), np.int32), own).extended(new, roots)

    def __len__(self) -> int:
        return len(self.roots)

    def extended(self, new: Sequence[NewNode] | np.ndarray, roots: ArrayLike) -> Self:
        """The individuals at `roots`. New nodes are numbered on from these, arguments first."""
        table = np.array(new, np.float64, order="C").reshape(-1, 5)

        def build(store: NodeStore) -> np.ndarray:
            numbers = np.arange(len(self.nodes) + len(table), dtype=np.int32)
            _intern_all(store, table, numbers, np.zeros(3, np.int32))
            return numbers[np.asarray(roots)]

        return type(self)(*with_store(self.nodes, len(table) + 1, build), self.own)

    def followed_by(self, others: Self) -> Self:
        nodes, offset = others.nodes, len(self.nodes)
        new = np.column_stack([nodes["code"], nodes["value"], nodes["arguments"] + offset])
        both = replace(self, own=tuple(dict.fromkeys(self.own + others.own)))
        return both.extended(new, np.vstack([self.roots, others.roots + offset]))

    def take(self, individuals: Sequence[int] | np.ndarray) -> Self:
        return type(self)(*compact(self.nodes, self.roots[individuals]), self.own)

    def names(self) -> dict[int, str]:
        """The functions that it calls, by opcode. Kernels check none, so a stray one is refused."""
        known = {code_of(name): name for name in (*CODES, *self.own)}
        used = {*np.bincount(self.nodes["code"].view(np.uint16)).nonzero()[0].tolist()}
        for code in used - {*known, TERMINAL, CONSTANT}:
            raise ValueError(f"No primitive has the opcode {code}.")
        return {code: name for code, name in known.items() if code in used}

    def split(self, n_parts: int) -> list[tuple[np.ndarray, Self]]:
        """At most `n_parts` non-empty parts, each with its individuals' positions.

        A subtree is computed again in each part that has it, so relatives are kept together:
        individuals are sorted by the largest branches that they have in common with any other.
        """
        branches = self.nodes["arguments"][self.roots].reshape(len(self), -1)
        is_shared = np.bincount(branches.ravel(), minlength=len(self.nodes)) > 1
        saved = (is_shared * self.nodes["n_calls"]).astype(np.int64)
        largest = np.sort(saved[branches] * len(self.nodes) + branches)[:, -3:]
        order = np.lexsort(largest.T)
        parts = np.array_split(order, min(n_parts, len(self)))
        return [(positions, self.take(positions)) for positions in parts]

    def keys(self) -> np.ndarray:
        """A uint64 for each individual that depends on its formulas alone."""
        keys = np.zeros(len(self), np.uint64)
        _hash_individuals(self.nodes, self.roots, keys)
        return keys

    def has_tree(self) -> np.ndarray:
        """Which of `roots` are not ABSENT. They come first in each individual."""
        return self.nodes["value"][self.roots] != ABSENT

    def size(self, individual: int) -> int:
        """The nodes in an individual's formulas."""
        return int(replace(self, roots=self.roots[[individual]]).sizes()[0])

    def sizes(self) -> np.ndarray:
        return self.nodes["size"][self.roots].sum(axis=1, where=self.has_tree())

    def formulas(self, individual: int, terminals: Sequence[str]) -> list[Formula]:
        return self.take([individual]).all_formulas(terminals)[0]

    def all_formulas(self, terminals: Sequence[str]) -> list[list[Formula]]:
        formulas: list[Formula] = self.decode_nodes(
            terminals, lambda leaf: leaf, lambda name, arguments: Call(name, tuple(arguments))
        )
        individuals = ([formulas[root] for root in trees] for trees in self.roots.tolist())
        return [[tree for tree in trees if tree != ABSENT] for trees in individuals]

    def decode_nodes(
        self,
        terminals: Sequence[str],
        make_leaf: Callable[[str | float], Node],
        make_call: Callable[[str, list[Node]], Node],
    ) -> list[Node]:
        """Each node as a Python value, from a terminal or constant, or a function and arguments."""
        functions = {code: (name, primitive_of(name).arity) for code, name in self.names().items()}
        decoded: list[Node] = []
        columns = (self.nodes[field].tolist() for field in ("code", "value", "arguments"))
        for code, value, arguments in zip(*columns, strict=True):
            if code in (TERMINAL, CONSTANT):
                decoded.append(make_leaf(value if code == CONSTANT else terminals[int(value)]))
            else:
                name, count = functions[code]
                decoded.append(make_call(name, [decoded[k] for k in arguments[:count]]))
        return decoded


def new_node(code: int, value: float, arguments: Sequence[int]) -> NewNode:
    first, second, third, *_ = *arguments, 0, 0, 0
    return code, value, first, second, third


def _encode(formula: Formula, terminals: dict[str, int]) -> tuple[int, float]:
    if isinstance(formula, Call):
        return code_of(formula.function), 0.0
    if not isinstance(formula, str):
        return CONSTANT, float(formula)
    if formula not in terminals:
        raise InputError(f"A formula reads {formula!r}, which is not a terminal of this data.")
    return TERMINAL, float(terminals[formula])


@kernel
def _intern_all(
    store: NodeStore, table: np.ndarray, numbers: np.ndarray, arguments: np.ndarray
) -> None:
    """Add rows of NewNode, and write their places to the last `numbers`."""
    first = len(numbers) - len(table)
    for row in range(len(table)):
        code = int(table[row, 0])
        for place in range(arity(code)):
            arguments[place] = numbers[int(table[row, 2 + place])]
        numbers[first + row] = intern(store, code, table[row, 1], arguments)


@kernel
def _hash_individuals(nodes: np.ndarray, roots: np.ndarray, keys: np.ndarray) -> None:
    for individual in range(len(roots)):
        for tree in range(roots.shape[1]):
            root = nodes[roots[individual, tree]]
            if root.value != ABSENT:
                keys[individual] = mix(keys[individual], root.key)
