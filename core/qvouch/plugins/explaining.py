"""Saying why an edit was refused: both circuits, and an input on which they differ."""

import random
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from qvouch.check.claims import only_gates
from qvouch.errors import InputError
from qvouch.ir.circuit import Circuit
from qvouch.ir.ops import Instruction
from qvouch.ir.program import Program
from qvouch.ir.span import Span

SHOWN_NODES = 24
SHOWN_AMPLITUDES = 4
TRIED_INPUTS = 16
# Amplitude updates that one search for a counterexample may make.
SIMULATION_WORK = 1 << 28
# Outputs closer than this may differ by rounding alone.
NOISE = 1e-10


class Counterexample(NamedTuple):
    values: dict[str, float]
    state: Any
    before: Any
    after: Any


def instruction_text(instruction: Instruction, names: Sequence[str]) -> str:
    op = instruction.op
    head = " ".join([op.name, *(part.routine for part in op.parts)])
    angles = f"({', '.join(map(str, op.params))})" if op.params else ""
    return f"{head}{angles} {', '.join(names[wire] for wire in instruction.wires)};"


def circuit_text(circuit: Circuit, names: Sequence[str]) -> str:
    parts = [instruction_text(node, names) for node in islice(circuit, SHOWN_NODES)]
    if len(circuit) > SHOWN_NODES:
        parts.append(f"... ({len(circuit):,} nodes in all)")
    if circuit.phase:
        parts.append(f"gphase({circuit.phase});")
    return " ".join(parts) or "(nothing)"


def place_text(program: Program, span: int) -> str:
    line, _, file, reason = Span.unpack(span)
    if line and file < len(program.sources):
        return f"{program.sources[file].name}:{line}"
    return f"generated: {reason.name.lower().replace('_', ' ')}"


def sample_values(*circuits: Circuit) -> dict[str, float]:
    generator = random.Random(0)
    symbols = sorted({symbol for circuit in circuits for symbol in circuit.symbols})
    return {symbol: round(generator.uniform(0.1, 1), 3) for symbol in symbols}


def can_simulate(before: Circuit, after: Circuit) -> bool:
    width = max(before.width, after.width)
    work = (len(before) + len(after) + 1) * TRIED_INPUTS << min(width, 64)
    return only_gates(before, after) and width <= 18 and work <= SIMULATION_WORK


def _inputs(width: int) -> Any:
    """Basis states, which are easiest to read, and then superpositions, as columns."""
    import numpy as np

    size, generator = 1 << width, random.Random(0)
    chosen = sorted(generator.sample(range(size), min(size, TRIED_INPUTS // 2)))
    pairs = [(0, 1 << wire) for wire in range(min(width, TRIED_INPUTS // 4))]
    supports = [*((number,) for number in chosen), *pairs, (0, size - 1), range(size)]
    states = np.zeros((size, len(supports) + 1), dtype=np.complex128)
    for column, support in enumerate(supports):
        states[list(support), column] = 1
    states[:, -1] = np.exp(2j * np.pi * np.random.default_rng(0).random(size))
    return states / np.linalg.norm(states, axis=0)


def find_counterexample(before: Circuit, after: Circuit) -> Counterexample | None:
    """An input whose two outputs differ by more than a phase. The circuits must be simulable."""
    import numpy as np

    from qvouch.ir.matrix import apply_circuit

    values, states = sample_values(before, after), _inputs(max(before.width, after.width))
    try:
        first, second = (apply_circuit(side, states, values) for side in (before, after))
    except InputError:  # an expression is undefined at the sampled values
        return None
    phases = np.exp(1j * np.angle(np.sum(second.conj() * first, axis=0)))
    for column in np.flatnonzero(np.linalg.norm(first - second * phases, axis=0) > NOISE):
        return Counterexample(values, states[:, column], first[:, column], second[:, column])
    return None


def _state_text(state: Any, digits: int) -> str:
    width = len(state).bit_length() - 1
    rows = [int(row) for row in (abs(state) > 10.0**-digits / 2).nonzero()[0]]
    terms = []
    for row in rows[:SHOWN_AMPLITUDES]:
        value = complex(round(state[row].real, digits) + 0.0, round(state[row].imag, digits) + 0.0)
        number = {1: "", -1: "-"}.get(value, str(value if value.imag else value.real))  # type: ignore[call-overload]
        terms.append(f"{number.replace('j', 'i')}|{f'{row:0{width}b}'[::-1]}>")
    return " + ".join(terms + ["..."] * (len(rows) > SHOWN_AMPLITUDES))


def counterexample_text(found: Counterexample, names: Sequence[str]) -> str:
    gap = float(abs(found.before - found.after).max())
    digits = next((n for n in range(3, 12) if gap > 10.0 ** (1 - n)), 12)
    width = len(found.state).bit_length() - 1
    values = "".join(f", {symbol} = {value}" for symbol, value in found.values.items())
    return (
        f"  counterexample: |{' '.join(names[:width])}> = {_state_text(found.state, 3)}{values}\n"
        f"    before gives {_state_text(found.before, digits)}\n"
        f"    after gives  {_state_text(found.after, digits)}"
    )


def comparison(before: Circuit, after: Circuit, names: Sequence[str]) -> tuple[bool, str]:
    """Whether the two were seen to differ, and the text that shows them."""
    text = f"  before: {circuit_text(before, names)}\n  after:  {circuit_text(after, names)}"
    found = find_counterexample(before, after) if can_simulate(before, after) else None
    return (
        found is not None,
        text if found is None else f"{text}\n{counterexample_text(found, names)}",
    )
