"""The view of trees that a user's crossover and mutation are written against."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType

import numpy as np

from gpclust.gp.formula import Call, Formula, parse_formula
from gpclust.gp.population import ABSENT, Population
from gpclust.gp.primitives import Grammar, primitive_of
from gpclust.runtime.errors import InputError

Path = tuple[int, ...]


@dataclass(frozen=True, init=False, repr=False, slots=True)
class Tree:
    """A formula that cannot be changed: `Tree("add", Tree("I0F3"), Tree(0.5))`.

    A child may also be given as a bare name or number. A path is the places of the children to
    follow from the root, so `()` is the tree itself and `(1, 0)` its second child's first.

    Attributes
    ----------
    label : str or float
        The name of a function or a terminal, or a constant.
    children : tuple of Tree
        A function's arguments. A leaf has none.
    size, depth : int
        The number of nodes, and of levels. A lone leaf has 1 of each.
    """

    label: str | float
    children: tuple["Tree", ...]
    size: int
    depth: int

    def __init__(self, label: str | float, *children: "Tree | str | float") -> None:
        if not isinstance(label, str):
            if children or not (isinstance(label, Real) and math.isfinite(label)):
                raise InputError(f"A label is a name, or a leaf's finite number: {label!r:.60}.")
            label = float(label)
        trees = tuple([child if isinstance(child, Tree) else Tree(child) for child in children])
        size = depth = 0
        for tree in trees:
            size, depth = size + tree.size, max(depth, tree.depth)
        assign = object.__setattr__  # The class is frozen.
        assign(self, "label", label)
        assign(self, "children", trees)
        assign(self, "size", size + 1)
        assign(self, "depth", depth + 1)

    @classmethod
    def parse(cls, text: str, columns: Iterable[object] = (), *, pairs: bool = True) -> "Tree":
        """The tree of a formula as `formulas_`, `str` or an explanation's text prints it.

        An explanation names the columns, as in `abs(row.mass - candidate.mass)`, so give the names
        of all `columns`, in order. Give `pairs=False` if the formula reads one row, as those of
        GPKMeans do. The text is never executed.
        """
        prefixes = {"row": "I0F", "candidate": "I1F"} if pairs else {"row": "F"}
        terminals = {
            (owner, str(name)): f"{prefix}{place}"
            for place, name in enumerate(columns)
            for owner, prefix in prefixes.items()
        }
        return _as_tree(parse_formula(text, columns=terminals))

    def paths(self) -> list[Path]:
        """The path to every node, parents first."""
        return list(self._paths(()))

    def at(self, path: Path) -> "Tree":
        """The subtree at the end of a path."""
        for place in path:
            self = self.children[place]
        return self

    def replace(self, path: Path, subtree: "Tree | str | float") -> "Tree":
        """A tree like this one, with another subtree at the end of a path."""
        if not len(path):
            return subtree if isinstance(subtree, Tree) else Tree(subtree)
        children = list(self.children)
        children[path[0]] = children[path[0]].replace(path[1:], subtree)
        return Tree(self.label, *children)

    def _paths(self, path: Path) -> Iterator[Path]:
        yield path
        for place, child in enumerate(self.children):
            yield from child._paths((*path, place))

    def __repr__(self) -> str:
        """As in `formulas_`."""
        arguments = ", ".join(map(repr, self.children))
        return f"{self.label}({arguments})" if arguments else str(self.label)


def _as_tree(formula: Formula) -> Tree:
    if isinstance(formula, Call):
        return Tree(str(formula.function), *map(_as_tree, formula.arguments))
    return Tree(formula)


def nodes_as_trees(population: Population, terminals: Sequence[str]) -> list[Tree]:
    """The tree under each node, and a stand-in for an absent one."""
    return population.decode_nodes(
        terminals,
        lambda leaf: Tree("absent" if leaf == ABSENT else leaf),
        lambda name, children: Tree(str(name), *children),
    )


def trees_of(population: Population, terminals: Sequence[str]) -> list[list[Tree]]:
    trees, counts = nodes_as_trees(population, terminals), population.has_tree().sum(axis=1)
    individuals = zip(population.roots.tolist(), counts, strict=True)
    return [[trees[root] for root in roots[:count]] for roots, count in individuals]


class TreeGrammar:
    """What the trees of a search may hold.

    Attributes
    ----------
    functions : mapping
        Each function's name, and its number of arguments.
    terminals : tuple of str
    max_depth : int
    """

    def __init__(self, grammar: Grammar) -> None:
        self._drawn = [str(name) for name in grammar.functions]
        arities = {str(name): primitive_of(name).arity for name in grammar.functions}
        self.functions = MappingProxyType(arities)
        self.terminals, self.max_depth = grammar.terminals, grammar.max_depth

    def random_tree(self, rng: np.random.Generator, max_depth: int | None = None) -> Tree:
        """A tree made by the grow method. With a `max_depth` of 1 it is a leaf."""
        room = self.max_depth if max_depth is None else max_depth
        # As in the first population, terminals count as one kind of node and constants as another.
        if room > 1 and (kind := rng.integers(len(self._drawn) + 2)) < len(self._drawn):
            name = self._drawn[kind]
            return Tree(
                name, *(self.random_tree(rng, room - 1) for _ in range(self.functions[name]))
            )
        if self.terminals and rng.random() < 0.5:
            return Tree(self.terminals[rng.integers(len(self.terminals))])
        return Tree(rng.random())
