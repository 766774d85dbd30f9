"""Looks for an input on which two programs differ by more than the error budget and rounding.

A witness is evidence against the relation that is required, and is found in floating point.
"""

import random
from collections.abc import Iterator

from qvouch.analysis import expand
from qvouch.analysis.expansion import GlobalPhase
from qvouch.analysis.simulator import LONG_REPEAT
from qvouch.check.guarantee import Level, Requirement
from qvouch.errors import QvouchError
from qvouch.ir import ops
from qvouch.ir.angle import Angle, half_turns
from qvouch.ir.program import Program
from qvouch.ir.resources import resources
from qvouch.pipeline.certify import simulating
from qvouch.pipeline.certify.propagation import Flat, find_flip
from qvouch.pipeline.certify.simulating import MOST_INPUTS, Pair, Witness

# Amplitude updates that a simulation may make, and what a step costs at least in those.
DENSE_WORK = 1 << 30
STEP_WORK = 1 << 13
AMPLITUDES = 1 << 23
DENSE_QUBITS = 22
MAP_QUBITS = 8
FLAT_GATES = 1_000_000
# Past this, whole maps are quicker than vectors, since they square long repeats.
SHORT_GATES = 10_000
# Non-linear expressions are worked out in floats. This covers those made of numbers up to that.
EXPRESSION_NOISE, EXPRESSION_NUMBERS = 1e-6, 1 << 12


def find_witness(first: Program, second: Program, wanted: Requirement) -> Witness | None:
    if len({(p.main.bit_count, len(p.main.params)) for p in (first, second)}) > 1:
        return None
    angles = [angle for program in (first, second) for angle in _angles(program)]
    has_root = any(map(_has_root, (first, second)))
    if any(map(_is_touchy, angles)) or (has_root and any(map(_is_nearly_an_eighth, angles))):
        return None
    generator = random.Random(0)
    numbers = [round(generator.uniform(0.1, 1), 3) for _ in first.main.params]
    ours, theirs = (dict(zip(p.main.params, numbers, strict=True)) for p in (first, second))
    noise = 1e-10 + 1e-14 * min(resources(first).gates + resources(second).gates, 10**20)
    noise += EXPRESSION_NOISE * any(type(atom) is not str for a in angles for atom, _ in a.terms)
    pair = Pair((first, second), (ours, theirs), wanted.level, float(wanted.error_budget), noise)
    try:
        return _search(pair)
    except QvouchError:  # too large to simulate, opaque, or undefined at the chosen angles
        return None


def _angles(program: Program) -> Iterator[Angle]:
    for routine in program.routines.values():
        yield from (angle for op in routine.ops for angle in op.params)
        if routine.body is not None:
            yield routine.body.phase


def _is_touchy(angle: Angle, nested: bool = False) -> bool:
    """Whether rounding inside a non-linear expression could move its value far."""
    if nested and max(abs(angle.pi), abs(angle.rational)) > EXPRESSION_NUMBERS:
        return True
    for atom, factor in angle.terms:
        if (nested or not isinstance(atom, str)) and abs(factor) > EXPRESSION_NUMBERS:
            return True
        if not isinstance(atom, str) and (
            atom.function in ("floor", "trunc") or any(_is_touchy(a, True) for a in atom.arguments)
        ):
            return True
    return False


def _has_root(program: Program) -> bool:
    table = (op for routine in program.routines.values() for op in routine.ops)
    return any(isinstance(op, ops.Power) and op.exponent.denominator > 1 for op in table)


def _is_nearly_an_eighth(angle: Angle) -> bool:
    """A fractional power jumps at the eigenphase pi, and floats cannot tell on which side it is."""
    eighths = 4 * half_turns(angle)
    return bool(angle.rational) and abs(eighths - round(eighths)) < 1e-9


def _search(pair: Pair) -> Witness | None:
    alike = pair.programs[1].main.qubit_count == pair.width
    qubits = min(max(resources(program).qubits for program in pair.programs), 64)
    steps = sum(map(_steps, pair.programs))
    maps_fit = qubits <= MAP_QUBITS and steps * (4**qubits + STEP_WORK) <= DENSE_WORK
    if any(program.loop_bound is not None for program in pair.programs):
        if not maps_fit:
            return None
        cut_off = sum(map(simulating.cut_off, pair.programs, pair.values))
        pair = pair._replace(noise=pair.noise + 4 * cut_off)
    by_maps = alike and maps_fit and pair.level < Level.DISTRIBUTION
    short = max(resources(program).gates for program in pair.programs) <= SHORT_GATES
    if alike and (short or not by_maps):
        first, second = map(_flat, pair.programs, pair.values)
        if first and second and first.measured == second.measured:
            return _search_flat(pair, (first, second))
    if by_maps:
        return simulating.by_maps(pair)
    fits = pair.programs[0].main.bit_count and steps * (2**qubits + STEP_WORK) <= DENSE_WORK
    return simulating.by_distributions(pair) if fits else None


def _steps(program: Program) -> int:
    """Roughly what the simulator does: it squares long repeats, and splits at measurements."""
    steps: dict[str, int] = {}
    for name, routine in program.routines.items():
        steps[name] = 1 + len(routine.body or ())
        for op, count in routine.body.counts.items() if routine.body else ():
            for part, runs in (
                zip(op.parts, op.runs(), strict=True) if isinstance(op, ops.Structural) else ()
            ):
                inner = program.routines[part.routine]
                plain = isinstance(op, ops.Repeat) and not (
                    op.indexed or op.rounds or inner.effects
                )
                squared = plain and inner.qubit_count <= MAP_QUBITS
                steps[name] += (
                    count * steps[inner.name] * (min(runs, LONG_REPEAT) if squared else runs)
                )
    return steps[program.main.name] << min(resources(program).measurements, 16) // 2


def _search_flat(pair: Pair, flats: tuple[Flat, Flat]) -> Witness | None:
    if pair.width <= DENSE_QUBITS:
        gates = 1 + len(flats[0].gates) + len(flats[1].gates)
        inputs = min(MOST_INPUTS, min(DENSE_WORK // gates, AMPLITUDES) >> pair.width)
        if inputs > 1 and (found := simulating.by_vectors(pair, flats, inputs)):
            return found
    flip = find_flip(flats, pair.width, pair.level, pair.budget)
    if flip is None:
        return None
    name = pair.programs[0].main.wire_names[flip.qubit]
    effect = f"flips {name} with probability {flip.chance:.6g}; equal programs never would"
    lines = [f"undoing the first and running the second {effect}"]
    if flip.rotations:
        turned = f"turn it by {len(flip.rotations):,} Pauli rotations (see --json)"
        lines = [f"{turned}, and at the end turn it back; in between,", *lines]
    data = {"rotations": flip.rotations, "qubit": flip.qubit, "probability": flip.chance}
    return pair.witness(flip.state, "one does not undo the other", lines, **data)


def _flat(program: Program, values: dict[str, float]) -> Flat | None:
    """None unless the program is plain gates, with each measurement last on its qubit and bit."""
    if resources(program).gates > FLAT_GATES:
        return None
    flat, qubits = Flat([], [], {}), program.main.qubit_count
    for op, wires, controls, *_ in expand(program, values):
        if isinstance(op, ops.Barrier | ops.Delay):
            continue
        if controls or not flat.measured.keys().isdisjoint(wires):
            return None
        if isinstance(op, ops.Gate) and max(wires) < qubits:
            flat.gates.append((op, wires))
        elif isinstance(op, GlobalPhase):
            flat.phases.append(op.angle)
        elif (
            isinstance(op, ops.Measure)
            and wires[0] < qubits
            and wires[1] - qubits not in flat.measured.values()
        ):
            flat.measured[wires[0]] = wires[1] - qubits
        else:
            return None
    return flat
