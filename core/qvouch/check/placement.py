"""Rules that move qubits between wires. Each takes time linear in the circuits that it is given.

A swap only exchanges two wires' contents, so two circuits are equal if following their swaps leaves
the same graph. That holds for any state of a device's spare qubits: they are only moved about.
"""

from collections.abc import Callable, Sequence
from itertools import count

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import not_proved
from qvouch.check.guarantee import Guarantee, Level, Placement
from qvouch.ir import ops
from qvouch.ir.circuit import Circuit, CircuitBuilder, Region, region_of
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.ir.routine import Port, Routine
from qvouch.ir.span import Reason

_SWAP = ops.Gate("swap")


def _without_swaps(circuit: Circuit, contents: list[int]) -> Region:
    """The other nodes, on what their wires hold. `contents` is left as it is at the end."""
    if circuit.width > len(contents):
        raise not_proved(f"a circuit uses wire {circuit.width - 1} of only {len(contents)}")
    arities = [op.qubit_count + op.bit_count for op in circuit.table]
    is_swap = [op == _SWAP for op in circuit.table]
    codes: list[int] = []
    wires: list[int] = []
    given, followed, position = circuit.wires.tolist(), 0, 0
    for code in circuit.codes:
        if is_swap[code]:
            wires += map(contents.__getitem__, given[followed:position])
            a, b = given[position : position + 2]
            contents[a], contents[b] = contents[b], contents[a]
            followed = position + 2
        else:
            codes.append(code)
        position += arities[code]
    wires += map(contents.__getitem__, given[followed:])
    return Region(circuit.table, codes, wires, None, circuit.phase)


def only_root(program: Program, level: Level = Level.EXACT) -> tuple[Routine, Region]:
    main = program.main
    if len(program.roots) > 1 or main.body is None:
        raise not_proved("the rule applies to a program with one root, which has a body")
    if level == Level.DISTRIBUTION and not resources(program).measurements:
        raise not_proved("the program measures nothing, so it has no distribution to keep")
    return main, main.body


def _on_new_wires(program: Program, body: Region, qubits: int, keeps_names: bool) -> Program:
    """The root with another body, and unless it keeps its names, with one register of qubits."""
    main = program.main
    if any(port.mode != "borrow" for port in main.ports):
        raise not_proved("the root declares who owns its qubits: erase the declarations first")
    ports = list(main.ports)
    if not keeps_names:
        bits = [port for port in ports if port.type == "bit"]
        taken = {*(port.name for port in bits), *main.params, *program.routines}
        register = Port(next(n for i in count() if (n := f"q{i or ''}") not in taken), qubits)
        physical = all(port.name.startswith("$") for port in ports if port.type == "qubit")
        ports = [*([Port(f"${i}") for i in range(qubits)] if physical else [register]), *bits]
    root = Routine.inferred(main.name, ports, body, program.routines, main.params, main.span)
    if root.effects <= main.effects:
        root = evolve(root, kind=main.kind, effects=main.effects)
    return program.updated(root)


def name_target(program: Program, target: str) -> tuple[Program, Guarantee]:
    """Every qubit stays where it is, on the target with this id."""
    same = tuple(range(program.main.qubit_count))
    return program, Guarantee(placement=Placement(same, same, len(same)), target=target)


def place(
    program: Program, routed: Circuit, target: str, qubits: int, initial: tuple[int, ...]
) -> tuple[Program, Guarantee]:
    """The root becomes `routed`, on `qubits` wires and then its bits; qubit i starts on initial[i].

    The verifier, which runs next, refuses a swap of anything but two qubits.
    """
    main, body = only_root(program)
    limits.WIRES.check(qubits)
    own, width = main.qubit_count, main.qubit_count + main.bit_count
    if not (len(initial) == len(set(initial)) == own and all(0 <= w < qubits for w in initial)):
        raise not_proved(f"each of the {own} qubits needs a wire of its own, out of {qubits}")
    before = list(range(width))
    # What a spare wire holds gets a number that no node of the root has.
    after = [*range(width, width + qubits), *range(own, width)]
    for qubit, wire in enumerate(initial):
        after[wire] = qubit
    if _without_swaps(body, before) != _without_swaps(routed, after):
        raise not_proved("with its swaps followed, the routed circuit is not the program")
    wire_of = {content: wire for wire, content in enumerate(after)}
    placement = Placement(initial, tuple(wire_of[content] for content in before[:own]), qubits)
    result = _on_new_wires(program, region_of(routed), qubits, initial == tuple(range(qubits)))
    return result, Guarantee(placement=placement, target=target)


def reroute(
    program: Program, *bodies: Circuit, routines: tuple[str, ...]
) -> tuple[Program, Guarantee]:
    """Routines get bodies with other swaps, which leave every qubit where it was left before."""
    if len(bodies) != len(routines):
        raise not_proved("each routine needs one new body")
    changed = []
    for name, body in zip(routines, bodies, strict=True):
        routine = program.routines.get(name)
        if routine is None or routine.body is None:
            raise not_proved(f"{name} is no routine with a body")
        before, after = (list(range(routine.qubit_count + routine.bit_count)) for _ in range(2))
        if _without_swaps(routine.body, before) != _without_swaps(body, after) or before != after:
            raise not_proved(f"with its swaps followed, the new body is not that of {name}")
        changed.append(evolve(routine, body=region_of(body)))
    return program.updated(*changed), Guarantee()


def reuse_qubits(
    program: Program, ordered: Circuit, wires: tuple[int, ...]
) -> tuple[Program, Guarantee]:
    """Qubit i moves to wires[i]. In the order given, a wire is reset when a new qubit takes it.

    No later node uses the qubit that left, so from all zeros no result can tell that it is gone.
    """
    main, body = only_root(program, Level.DISTRIBUTION)
    if region_of(ordered) != body:
        raise not_proved("the circuit is not the root's body in another order")
    if not main.qubit_count:
        raise not_proved("the root has no qubit to reuse")
    if len(wires) != main.qubit_count or not all(0 <= wire < len(wires) for wire in wires):
        raise not_proved(f"each of the {main.qubit_count} qubits needs one of their wires")
    qubits = max(wires) + 1
    moved: Sequence[int] = [*wires, *range(qubits, qubits + main.bit_count)]
    builder, holders, started = CircuitBuilder(body.phase), dict[int, int](), set[int]()
    for (op, operands), span in zip(ordered, ordered.spans, strict=True):
        for qubit in operands[: op.qubit_count]:
            if holders.setdefault(wires[qubit], qubit) != qubit:
                if qubit in started:
                    raise not_proved(f"{main.wire_names[qubit]} is used after it gave up its wire")
                holders[wires[qubit]] = qubit
                builder.add(ops.Reset(), [wires[qubit]], Reason.ANCILLA_INITIALIZATION.span())
            started.add(qubit)
        builder.add(op, [moved[wire] for wire in operands], span)
    result = _on_new_wires(program, builder.region(), qubits, False)
    return result, Guarantee(Level.DISTRIBUTION, placement=Placement(wires, wires, qubits))


def add_delays(program: Program, padded: Circuit) -> tuple[Program, Guarantee]:
    """The root becomes `padded`: its own nodes in their order, and delays, which do nothing."""
    main, body = only_root(program)
    own, given = iter(body), iter(padded)
    # Each search goes on from where the last one stopped.
    for wanted in (*own, None):
        found = next((n for n in given if n == wanted or not isinstance(n.op, ops.Delay)), None)
        if found != wanted or padded.phase != body.phase:
            raise not_proved("without its new delays, the circuit is not the program")
    root = evolve(main, body=region_of(padded), effects=main.effects | {"fence"})
    return program.updated(root), Guarantee()


PLACEMENT_RULES: dict[str, Callable[..., tuple[Program, Guarantee]]] = {
    "name-target": name_target,
    "place": place,
    "reroute": reroute,
    "reuse-qubits": reuse_qubits,
    "add-delays": add_delays,
}
