"""`while` loops."""

import ast
from functools import partial
from typing import Any

from qvouch.ir.ops import While
from qvouch.lang import classical, operations
from qvouch.lang.branches import Snapshot, align, branch, condition_of, is_pure
from qvouch.lang.expressions import truth
from qvouch.lang.for_loops import watching
from qvouch.lang.frame import STATEMENTS, Frame, Jump, handles
from qvouch.lang.subset import assigned_names, contains, walk
from qvouch.lang.values import (
    LINEAR,
    Cell,
    Group,
    Measured,
    Table,
    Unset,
    Watched,
    bits_of,
    is_boolean,
    is_plain_bit,
    leaves,
    same,
)


@handles(STATEMENTS, ast.While)
def _while(frame: Frame, node: ast.While) -> Jump:
    test, bound = node.test, None
    if isinstance(test, ast.Call) and frame.evaluate(test.func) is operations.bounded:
        test, bound = _bounded(frame, test)
    value = condition_of(frame, test)
    is_endless = isinstance(test, ast.Constant) and not contains(node, ast.Break, ast.Return)
    if value is True and bound is None and is_endless:
        remedy = "add a `break`, or write `while bounded(condition, 10):`"
        raise frame.error("LANG013", "this loop never ends", remedy, test)
    while value is True and bound is None:
        frame.compiler.count_rounds(1)
        if (jump := frame.execute(node.body)) in ("break", "return"):
            return jump if jump == "return" else None
        value = condition_of(frame, test)
    if value is False:
        return None
    if bound is None and (bound := frame.compiler.loop_bound) is None:
        cause = "a `while` loop on a measured value needs a bound"
        remedy = "write `while bounded(condition, 10):`, or give --loop-bound N"
        raise frame.error("LANG013", cause, remedy, test)
    _measured_loop(frame, node, test, value, bound)
    return None


def _bounded(frame: Frame, call: ast.Call) -> tuple[ast.expr, int]:
    named = {keyword.arg or "": keyword.value for keyword in call.keywords}
    test, rounds = frame.run_python(call, partial(_bounded_arguments, *call.args, **named))
    bound = frame.integer(frame.evaluate(rounds), rounds)
    if bound < 1:
        raise frame.error("LANG013", "a loop's bound must be positive", "raise it", rounds)
    return test, bound


def _bounded_arguments(condition: ast.expr, rounds: ast.expr) -> tuple[ast.expr, ast.expr]:
    return condition, rounds


def _measured_loop(frame: Frame, node: ast.While, test: ast.expr, value: Any, bound: int) -> None:
    emitter, span, names = frame.emitter, frame.span(node), assigned_names(node.body)
    pure = is_pure(frame, test)
    cells = _make_cells(frame, node, names, None if pure else value)
    value = condition_of(frame, test) if pure else value

    def body() -> None:
        if jump := frame.execute(node.body):
            cause = f"`{jump}` is not supported in a bounded `while` loop"
            raise frame.error("LANG002", cause, "make it part of the loop's condition", node)

    before = Snapshot(frame)
    # Any other variable that changes may be wanted after the loop, however often that ran.
    indices = assigned_names(n.target for n in walk(node) if isinstance(n, ast.For))
    with watching(frame, names, wanted=names - indices) as carried, emitter.nested() as block:
        body()
        again = condition_of(frame, test)
    groups = [(v, frame.variables.get(n)) for n, v in before.values.items() if type(v) is Group]
    if carried or not all(same(_classical_part(a), _classical_part(b)) for a, b in groups):
        before.restore()
        _unroll(frame, node, test, value, bound, body)
    else:
        direct = isinstance(value, Measured) and pure and same(value, again)
        condition = classical.as_comparison(value) if direct else None
        with emitter.nested(block):
            align(frame, frame.variables, before.values, node, "at only one end of the loop's body")
        if condition is None:
            flag = classical.stored(emitter, value, span)
            condition = classical.comparison(emitter, Table((flag,)), span)
            with emitter.nested(block):
                new = is_plain_bit(again) and again.bits[0] < -block.bits_before
                if not (new and classical.redirect(emitter, again.bits[0], flag, 0)):
                    classical.store(emitter, flag, again, span)
        classical.guarded(
            emitter, condition, [emitter.close(block, "while", span)], span, While, bound=bound
        )
        after = dict(frame.variables)
        before.restore()
        for name in names & after.keys():
            old = frame.variables.get(name)
            if not isinstance(old, LINEAR) and not same(old, after[name]):
                frame.variables[name] = Unset((node, "this loop assigns it, and may not run"))
    for name, wire in cells.items():
        frame.cells.remove(wire)
        frame.variables[name] = Table((wire,))


def _classical_part(value: Any) -> list[Any]:
    return [leaf for leaf in leaves(value) if not isinstance(leaf, LINEAR)]


def _make_cells(frame: Frame, node: ast.While, names: set[str], pending: Any) -> dict[str, int]:
    """Gives each true-or-false variable that the loop assigns a bit of its own."""
    emitter, cells = frame.emitter, {}
    for name in sorted(names & frame.variables.keys()):
        value = frame.variables[name]
        while type(value) is Watched:
            value.read, value = True, value.value
        if is_boolean(value):
            others = [pending, *(v for other, v in frame.variables.items() if other != name)]
            shared = {
                *bits_of(others),
                *bits_of(frame.given),
                *range(-emitter.block.bits_before, 0),
            }
            cells[name] = classical.holder(emitter, value, frame.span(node), shared)
            frame.cells.add(cells[name])
            frame.variables[name] = Cell(cells[name])
    return cells


def _unroll(
    frame: Frame, node: ast.While, test: ast.expr, value: Any, bound: int, body: Any
) -> None:
    """Numbers cannot be carried round a While node, so the loop becomes `bound` branches."""
    running = f"while {node.lineno}"

    def run() -> Jump:
        body()
        frame.variables[running] = truth(frame, frame.evaluate(test), test)
        return None

    for _ in range(bound):
        if value is False:
            break
        frame.compiler.count_rounds(1)
        frame.variables[running] = False
        if value is True:
            run()
        else:
            branch(frame, value, run, lambda: None, node)
        value = frame.variables.pop(running)
    if value is True:
        cause = f"the loop runs for more than {bound} rounds"
        raise frame.error("LANG013", cause, "raise its bound", node.test)
