"""Every program that can be made from some parts: each once, smallest first, countable."""

from __future__ import annotations

import functools
import itertools
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import attrs

from qvouch.synth.errors import bad_specification
from qvouch.synth.grammar import Family, Listed, Product, Union
from qvouch.synth.notation import parse, parse_parts
from qvouch.synth.printers.notation import to_notation
from qvouch.synth.queries import declared, fits, holes, transform, variables, walk
from qvouch.synth.scope import Scope, check, child_scopes, first_problem, is_reserved, walk_scopes
from qvouch.synth.tree import (
    Apply,
    Assign,
    Block,
    Constant,
    For,
    Hole,
    Let,
    Measure,
    Node,
    Program,
    Type,
    Variable,
)

MAX_SIZE = 24
MAX_SCOPES = 20_000
_CACHED_SUBTREES = 4096
_STATEMENTS = Hole(Type.STATEMENTS)


def _each_once(parts: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(dict.fromkeys(parts))


@attrs.frozen
class Specification:
    """A program with holes, and the parts that may fill them, any number of times each.

    A program's size is the number of parts in it. Wires, bits, variables and expression parts
    without holes are free. Parts that could make the same tree in two ways are refused.
    """

    template: Program
    parts: tuple[Node, ...] = attrs.field(converter=_each_once)

    def __attrs_post_init__(self) -> None:
        check(self.template)
        for tree in (self.template, *self.parts):
            blocks = (node for node in walk(tree) if isinstance(node, Block))
            if any(block.statements.count(_STATEMENTS) > 1 for block in blocks):
                raise bad_specification(
                    "a block has two holes for statements, which could split them in several ways",
                    "keep one: it takes any number of statements",
                )
        for part in self.parts:
            if isinstance(part, Hole | Block) or not any(fits(part, Hole(t)) for t in Type):
                cause = f"part `{_headline(part)}` is not one statement or expression"
                raise bad_specification(cause, "list statements singly, and leave out bare holes")
        for first, second in itertools.combinations(self.parts, 2):
            if _may_coincide(first, second, declared(first), declared(second)):
                raise bad_specification(
                    f"parts `{_headline(first)}` and `{_headline(second)}` may make the same tree",
                    "keep the more general one, or make them differ outside their holes",
                )

    @classmethod
    def parse(
        cls, parts: Iterable[str], *, qubits: int = 2, bits: int = 0, template: str | None = None
    ) -> Specification:
        """From the notation. The default template is one hole on `qubits` and `bits`."""
        program = parse(template or f"def main(qubits={qubits:d}, bits={bits:d}): _")
        scopes = [scope for _, _, scope in walk_scopes(program)]
        return cls(program, tuple(parse_parts(parts, scopes)))


def _headline(part: Node) -> str:
    return " ".join(to_notation(part).split())


def _may_coincide(first: Node, second: Node, bound: set[str], also_bound: set[str]) -> bool:
    """False only if no fillings make the trees equal, up to the names that they declare."""
    if isinstance(first, Hole):
        return fits(second, first)
    if isinstance(second, Hole):
        return fits(first, second)
    if type(first) is not type(second):
        return False
    left, right = first.children(), second.children()
    if isinstance(first, Block) and _STATEMENTS in (*left, *right):
        fixed = itertools.takewhile(lambda pair: _STATEMENTS not in pair, zip(left, right))  # noqa: B905
        return bool(left and right) and all(_may_coincide(*p, bound, also_bound) for p in fixed)
    if len(left) != len(right):
        return False
    alike: Any = second.with_children(left)
    if isinstance(first, Let | For | Variable | Assign) and (
        isinstance(first, Let | For) or (first.name in bound and alike.name in also_bound)
    ):
        alike = attrs.evolve(alike, name=first.name)
    pairs = zip(left, right, strict=True)
    return alike == first and all(_may_coincide(*pair, bound, also_bound) for pair in pairs)


def _with_fresh_names(part: Node, in_use: set[str]) -> Node:
    """Renames what the part declares, where that would clash: `i` becomes `i1`, then `i2`."""
    renamed: dict[str, str] = {}
    for name in sorted(declared(part) & in_use):
        avoided = in_use | variables(part) | set(renamed.values())
        candidates = (f"{name}{number}" for number in itertools.count(1))
        renamed[name] = next(n for n in candidates if n not in avoided and not is_reserved(n))

    def rename(node: Node) -> Node:
        if isinstance(node, Let | For | Variable | Assign) and node.name in renamed:
            return attrs.evolve(node, name=renamed[node.name])
        return node

    return transform(part, rename) if renamed else part


class Enumerator:
    """The programs of a specification with at most `max_size` parts, as a lazy sequence.

    Counting builds tables that grow with the size; no program is stored. `enumerator[n]` takes
    the same time for any n.
    """

    def __init__(self, specification: Specification, *, max_size: int = MAX_SIZE) -> None:
        if not 0 <= max_size <= MAX_SIZE:
            raise bad_specification(f"the size {max_size} is out of range", f"use 0 to {MAX_SIZE}")
        self.specification, self.max_size = specification, max_size
        self._families: dict[tuple[Type, Scope, frozenset[str]], Family] = {}
        self._programs = self._completions(specification.template, Scope(), frozenset())
        self._fetch: Callable[[Family, int, int], Any] = functools.lru_cache(_CACHED_SUBTREES)(
            lambda family, size, index: family.member(size, index, self._fetch)
        )

    def count(self, *, size: int | None = None) -> int:
        """How many programs have that size, or how many there are in all."""
        if size is None:
            return sum(self.count(size=size) for size in range(self.max_size + 1))
        return self._programs.count(size) if 0 <= size <= self.max_size else 0

    def __getitem__(self, index: int) -> Program:
        for program in self.programs(start=index, stop=index + 1):
            return program
        raise IndexError(f"there is no program number {index}")

    def __iter__(self) -> Iterator[Program]:
        return self.programs()

    def programs(self, *, start: int = 0, stop: int | None = None) -> Iterator[Program]:
        """Those numbered from `start` to just before `stop`: for resuming and splitting work."""
        if start < 0:
            raise IndexError("programs are numbered from 0")
        first = 0
        for size in range(self.max_size + 1):
            if stop is not None and first >= stop:
                return
            count = self.count(size=size)
            end = count if stop is None else min(count, stop - first)
            for index in range(max(start - first, 0), end):
                yield self._programs.member(size, index, self._fetch)
            first += count

    def sample(self, amount: int, *, seed: int = 0) -> list[int]:
        """The sorted numbers of `amount` different programs, spread evenly over the sizes.

        A size with fewer programs than its share gives them all, and leaves the rest to others.
        """
        generator = random.Random(seed)
        counts = [self.count(size=size) for size in range(self.max_size + 1)]
        firsts = [0, *itertools.accumulate(counts)]
        chosen: set[int] = set()
        for done, size in enumerate(sorted(range(len(counts)), key=counts.__getitem__)):
            share = min(counts[size], (amount - len(chosen)) // (len(counts) - done))
            # Floyd's algorithm: random.sample cannot take a range longer than a machine word.
            for top in range(firsts[size + 1] - share, firsts[size + 1]):
                drawn = generator.randint(firsts[size], top)
                chosen.add(top if drawn in chosen else drawn)
        return sorted(chosen)

    def _completions(
        self, tree: Node, scope: Scope, avoided: frozenset[str], cost: int = 0
    ) -> Family:
        factors: list[Family] = []
        plug = self._plug(tree, scope, avoided | declared(tree), factors)
        return Product(factors, plug, cost)

    def _plug(
        self, node: Node, scope: Scope, avoided: frozenset[str], factors: list[Family]
    ) -> Callable[[list[Any]], Any]:
        """Appends a factor for each hole, and returns what rebuilds the node from their members."""

        def factor(family: Family) -> Callable[[list[Any]], Any]:
            factors.append(family)
            return operator.itemgetter(len(factors) - 1)

        def plug(child: Node, inside: Scope = scope) -> Callable[[list[Any]], Any]:
            return self._plug(child, inside, avoided, factors)

        if not holes(node):
            return lambda _: node
        if isinstance(node, Hole):
            return factor(self._fillings(node.type, scope, avoided))
        if isinstance(node, Apply):
            values = [plug(value) for value in (*node.arguments, node.shift)]
            wires = factor(Listed(_distinct_wires(node.wires, scope.qubits)))
            return lambda chosen: node.with_children(
                [*[value(chosen) for value in values[:-1]], *wires(chosen), values[-1](chosen)]
            )
        if isinstance(node, Measure) and isinstance(node.bit, Hole):
            plugs = [factor(Listed(scope.leaves(Type.BIT))), plug(node.wire)]
        else:
            plugs = list(map(plug, node.children(), child_scopes(node, scope)))
        if isinstance(node, Block) and _STATEMENTS in node.statements:
            at = node.statements.index(_STATEMENTS)
            before, middle, after = plugs[:at], plugs[at], plugs[at + 1 :]
            if not before and not after:
                return lambda chosen: Block(middle(chosen))
            return lambda chosen: Block(
                (*[p(chosen) for p in before], *middle(chosen), *[p(chosen) for p in after])
            )
        return lambda chosen: node.with_children([child(chosen) for child in plugs])

    def _fillings(self, kind: Type, scope: Scope, avoided: frozenset[str]) -> Family:
        if kind is not Type.STATEMENTS:
            scope, avoided = attrs.evolve(scope, writable=frozenset()), frozenset()
        key = (kind, scope, avoided)
        if key not in self._families:
            if len(self._families) >= MAX_SCOPES:
                raise bad_specification(
                    f"the parts declare variables in more than {MAX_SCOPES:,} combinations",
                    "lower the size, or declare the variables in the template",
                )
            alternatives = self._blocks if kind is Type.STATEMENTS else self._expressions
            self._families[key] = Union(lambda: alternatives(*key))
        return self._families[key]

    def _usable(self, kind: Type, scope: Scope, avoided: frozenset[str]) -> list[Node]:
        in_use = scope.names() | avoided
        parts = (part for part in self.specification.parts if fits(part, Hole(kind)))
        renamed = (_with_fresh_names(part, in_use) for part in parts)
        return [part for part in renamed if first_problem(part, scope) is None]

    def _expressions(self, kind: Type, scope: Scope, avoided: frozenset[str]) -> list[Family]:
        parts = self._usable(kind, scope, avoided)
        leaves = dict.fromkeys([*scope.leaves(kind), *(part for part in parts if not holes(part))])
        compound = (self._completions(part, scope, avoided, 1) for part in parts if holes(part))
        return [Listed(list(leaves)), *compound]

    def _blocks(self, kind: Type, scope: Scope, avoided: frozenset[str]) -> list[Family]:
        def followed(part: Node) -> Family:
            rest = Union(lambda: [_NOTHING, self._fillings(kind, scope.after(part), avoided)])
            return Product([self._completions(part, scope, avoided), rest], _prepend, cost=1)

        return [followed(part) for part in self._usable(kind, scope, avoided)]


# The members of a family of statements are plain tuples, which are quicker to join than blocks.
_NOTHING = Listed([()])


def _prepend(chosen: list[Any]) -> tuple[Node, ...]:
    return (chosen[0], *chosen[1])


@functools.lru_cache(256)
def _distinct_wires(wires: tuple[Node, ...], qubits: int) -> list[tuple[Node, ...]]:
    free = [wire for i in range(qubits) if (wire := Constant(Type.WIRE, i)) not in wires]
    choices = map(iter, itertools.permutations(free, sum(isinstance(w, Hole) for w in wires)))
    return [tuple(next(choice) if isinstance(w, Hole) else w for w in wires) for choice in choices]
