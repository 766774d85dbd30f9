"""`for` loops and comprehensions."""

import ast
from collections.abc import Container, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from qvouch import limits
from qvouch.ir.angle import Angle
from qvouch.ir.ops import Repeat
from qvouch.lang.branches import Snapshot
from qvouch.lang.emitter import Block, Part, lives_through, qubits_first, unused_name
from qvouch.lang.expressions import listed, spread, truth, unnamed, view
from qvouch.lang.frame import EXPRESSIONS, STATEMENTS, Frame, Jump, handles
from qvouch.lang.statements import unpacked
from qvouch.lang.subset import assigned_names, contains
from qvouch.lang.values import (
    LINEAR,
    Cell,
    Group,
    Index,
    Loop,
    Place,
    Places,
    Table,
    Unset,
    Watched,
    as_angle,
    gathered,
    leaves,
    mapped,
    same,
    substituted,
    symbol_angle,
    wires_of,
)


def _items(frame: Frame, node: ast.expr, stack: ExitStack) -> Sequence[Any]:
    """What a loop runs over. Named qubits stay where they are, and are given as places."""

    def element(inner: ast.expr) -> Any:
        if isinstance(inner, ast.Tuple | ast.List):
            return Places(spread(frame, inner.elts, element))
        value = view(frame, inner)
        if isinstance(value, LINEAR):
            whole = stack.enter_context(unnamed(frame, Group([value]), inner))
            return frame.element(whole, 0)
        return value if isinstance(value, Place | Places) else frame.take(value, inner)

    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
        function = frame.evaluate(node.func)
        if function is reversed and len(node.args) == 1:
            return _items(frame, node.args[0], stack)[::-1]
        if function in (zip, enumerate) and not any(isinstance(a, ast.Starred) for a in node.args):
            count = 1 if function is enumerate else len(node.args)
            columns = [listed(frame, _items(frame, a, stack), a) for a in node.args[:count]]
            columns += [frame.constant(frame.evaluate(a), a) for a in node.args[count:]]
            named = {
                k.arg or "": frame.constant(frame.evaluate(k.value), k.value) for k in node.keywords
            }
            rows = frame.run_python(node, lambda: list(function(*columns, **named)))
            return [Places(row) for row in rows]
    value = element(node)
    return value if isinstance(value, range) else listed(frame, value, node)


def _bind(frame: Frame, target: ast.expr, item: Any) -> None:
    """A loop variable is another name for a qubit's place, not a new home for the qubit."""
    if isinstance(target, ast.Tuple | ast.List):
        for element, part in unpacked(frame, target, item):
            _bind(frame, element, part)
    elif not isinstance(target, ast.Name):
        raise frame.mismatch(target, "a name", item)
    else:
        if type(item) is Places and not any(type(leaf) is Place for leaf in leaves(item)):
            item = tuple(frame.take(item, target))
        frame.put(Place(frame.variables, target.id, (target.id,)), item, target)


def _forget_places(frame: Frame, target: ast.expr) -> None:
    for name in assigned_names([target]):
        if isinstance(frame.variables.get(name), Place | Places):
            frame.variables[name] = Unset((target, "it names a qubit only inside this loop"))


@handles(EXPRESSIONS, ast.ListComp, ast.GeneratorExp)
def _comprehension(frame: Frame, node: ast.ListComp | ast.GeneratorExp) -> Any:
    results = []
    discarded = frame.unassigned is node

    def run(clauses: Sequence[ast.comprehension]) -> None:
        if not clauses:
            frame.unassigned = node.elt if discarded else None
            value = frame.evaluate(node.elt)
            if discarded:
                frame.give_back(value, node.elt)
            else:
                results.append(value)
            return
        clause, names = clauses[0], assigned_names([clauses[0].target])
        with ExitStack() as stack:
            items = listed(frame, _items(frame, clause.iter, stack), clause.iter)
            frame.compiler.count_rounds(len(items))
            hidden = {name: frame.variables.pop(name) for name in names & frame.variables.keys()}
            for item in items:
                _bind(frame, clause.target, item)
                tests = ((truth(frame, frame.evaluate(test), test), test) for test in clause.ifs)
                if all(frame.constant(*test) for test in tests):
                    run(clauses[1:])
            for name in names:
                frame.variables.pop(name, None)
            frame.variables.update(hidden)

    run(node.generators)
    return gathered(results)


@contextmanager
def watching(frame: Frame, names: set[str], wanted: Container[str] = ()) -> Iterator[list[str]]:
    """Gives, at the end, the classical variables that changed after being read, or are wanted."""
    watched = {
        name: Watched(value)
        for name, value in frame.variables.items()
        if name in names
        and not isinstance(value, (*LINEAR, Place, Places))
        and type(next(leaves(value), None)) is not Cell
    }
    frame.variables.update(watched)
    carried: list[str] = []
    yield carried
    for name, old in watched.items():
        if frame.variables.get(name) is old:
            frame.variables[name] = old.value
        elif (old.read or name in wanted) and not same(old.value, frame.variables.get(name)):
            carried.append(name)


def _settle(frame: Frame, names: set[str], loop: Loop, value: int) -> None:
    """Replaces a loop's index by a number in the variables that outlive a round."""
    angles = {loop.symbol: as_angle(value)}

    def change(leaf: Any) -> Any:
        if type(leaf) is not Index or loop not in leaf.loops:
            return substituted(leaf, angles)
        others = leaf.loops - {loop}
        if not others and value == loop.value:
            return leaf.value
        formula = leaf.formula().substitute(angles)
        number = formula.substitute({o.symbol: Angle.of(o.value) for o in others}).rational
        if number.denominator != 1:
            return formula if others else number
        return Index(int(number), others, lambda: formula) if others else int(number)

    for name in names & frame.variables.keys():
        old = frame.variables[name]
        if type(old) is Group:
            _settle_in_place(old, change)
        elif type(old) is Index:
            frame.variables[name] = change(old)
        elif any(isinstance(leaf, Index | Angle | Table) for leaf in leaves(old)):
            frame.variables[name] = mapped(old, change)


def _settle_in_place(group: Group, change: Any) -> None:
    for index, item in enumerate(group):
        if type(item) is Group:
            _settle_in_place(item, change)
        elif not isinstance(item, LINEAR):
            group[index] = mapped(item, change)


_UNWATCHED: AbstractContextManager[list[str]] = nullcontext([])


class _Round(NamedTuple):
    block: Block
    value: int


@handles(STATEMENTS, ast.For)
def _for(frame: Frame, node: ast.For) -> Jump:
    """Compiles the first round alone if it shows that all are alike, and otherwise each in turn."""
    names = assigned_names([node.target, *node.body])
    wanted = node.target.id if isinstance(node.target, ast.Name) else "i"
    loop = Loop(unused_name(wanted, {*frame.params, *(outer.symbol for outer in frame.loops)}))
    formula, span = partial(symbol_angle, loop.symbol), frame.span(node)
    alone = frozenset([loop])
    rounds: list[_Round] = []
    jump: Jump = None
    with ExitStack() as stack:
        items = _items(frame, node.iter, stack)
        steps = items if isinstance(items, range) else range(len(items))
        count = max(0, -((steps.start - steps.stop) // steps.step))
        frame.loops.append(loop)
        for position, loop.value in enumerate(steps):
            index = Index(loop.value, alone, formula)
            before = Snapshot(frame).values if steps is items and not position else None
            _bind(frame, node.target, index if steps is items else items[position])
            watch = _UNWATCHED if before is None else watching(frame, names - {wanted})
            with watch as carried, frame.emitter.nested() as block:
                jump = frame.execute(node.body)
            if (
                before is not None
                and jump in (None, "continue")
                and not (carried or loop.inspected)
            ):
                alike = _same_qubits(before, frame.variables)
                if alike and (block.nodes or loop.symbol not in block.phase.symbols):
                    _settle(frame, names, loop, steps[-1])
                    _repeat(frame, block, loop.symbol, steps, count, span)
                    break
            rounds.append(_Round(block, loop.value))
            _settle(frame, names, loop, loop.value)
            if jump in ("break", "return"):
                break
            if not position and not contains(node, ast.Break, ast.Return):
                limits.ROUNDS.check(count)
            frame.compiler.count_rounds(1)
        frame.loops.pop()
        _gather_rounds(frame, rounds, loop.symbol, steps.step, span)
        if jump == "return":
            stack.pop_all()
            return jump
        _forget_places(frame, node.target)
    return None


def _same_qubits(before: dict[str, Any], after: dict[str, Any]) -> bool:
    for name in before.keys() | after.keys():
        pair = (before.get(name), after.get(name))
        held = any(wires_of(value) for value in pair if isinstance(value, LINEAR))
        if (held or type(pair[0]) is Group) and not same(*pair):
            return False
    return True


def _close(frame: Frame, block: Block, symbol: str, span: int) -> tuple[Part, bool]:
    indexed = symbol in block.symbols()
    return frame.emitter.close(block, "for", span, symbol if indexed else None), indexed


def _repeat(frame: Frame, block: Block, symbol: str, steps: range, count: int, span: int) -> None:
    if not block.nodes:
        frame.emitter.block.phase += block.phase * count
        return
    part, indexed = _close(frame, block, symbol, span)
    index: Any = {"indexed": True, "start": steps.start, "step": steps.step} if indexed else {}
    frame.emitter.structure(Repeat, [part], span, count=count, **index)


def _gather_rounds(frame: Frame, rounds: list[_Round], symbol: str, step: int, span: int) -> None:
    """Neighbouring rounds that differ only in their wires and index become one Repeat."""
    emitter = frame.emitter
    closed = [(_close(frame, r.block, symbol, span) if r.block.nodes else None, r) for r in rounds]
    for shape, group in groupby(closed, lambda c: c[0] and (*c[0][0][:2], c[0][1])):
        run = list(group)
        if not shape or (len(run) == 1 and len(rounds) > 1):
            for _, single in run:
                emitter.inline(single.block, {symbol: Angle.of(single.value)})
            continue
        parts = [entry[0] for entry, _ in run if entry]
        wires = qubits_first(wire for part in parts for wire in part.wires)
        places = {wire: position for position, wire in enumerate(wires)}
        ports = tuple(part.on(places).ports for part in parts)
        qubit_count = sum(wire >= 0 for wire in wires)
        op = Repeat(
            *(qubit_count, len(wires) - qubit_count, (parts[0].on(places),), len(parts)),
            *((True, run[0][1].value, step) if shape[2] else (False, 0, 1)),
            rounds=ports if len(set(ports)) > 1 else (),
        )
        emitter.add(op, wires, span, lives_through(parts))
