"""Proofs by the Pauli frame in csrc/frame.c. The exact angles stay here."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from qvouch import limits
from qvouch._kernels import ffi, lib
from qvouch.errors import QvouchError
from qvouch.ir.angle import PI_RATIONAL, ZERO, Angle, half_turns, is_reducible
from qvouch.ir.circuit import Circuit, checked
from qvouch.ir.gate_table import Definition
from qvouch.ir.ops import Gate

HALF_TURN = 1 << 63
# Covers the error of PI_RATIONAL in any angle that may be snapped.
PI_SLACK = Fraction(1, 10**40)
WORDS_PER_AMPLITUDE = 4
WORDS_PER_UNIT = 300


class _Angles:
    """Gives C each angle as a dyadic part of a turn and a number that stands for the rest."""

    def __init__(self, snap: Fraction) -> None:
        self.snap = snap
        self.dropped = Fraction(0)
        self.failure: BaseException | None = None
        self.rests = {0: ZERO}
        self.numbers = {ZERO: 0}

    def encode(self, angle: Angle) -> tuple[int, int]:
        share, left_over = divmod(HALF_TURN, angle.pi.denominator)
        turn = 0 if left_over else angle.pi.numerator * share % (2 * HALF_TURN)
        if angle.is_pi_multiple and not left_over:
            return turn, 0
        rest = Angle(0, angle.rational, angle.terms) if angle.pi and not left_over else angle
        if rest not in self.numbers:
            number = len(self.rests) // 2 + 1
            for signed, value in ((number, rest), (-number, -rest)):
                self.rests[signed], self.numbers[value] = value, signed
        return turn, self.numbers[rest]

    def settle(self, first: Any, second: Any) -> tuple[int, int]:
        angle = self.rests[first.rest] + self.rests[second.rest]
        if first.turn or second.turn:
            angle += Angle(Fraction(first.turn + second.turn, HALF_TURN))
        if self.snap and is_reducible(angle):
            quarters = 2 * half_turns(angle)
            distance = abs(quarters - round(quarters)) * PI_RATIONAL / 2 + PI_SLACK
            if distance <= self.snap:
                self.dropped += Fraction(float(distance)) * (1 + Fraction(1, 1 << 50))
                angle = Angle(Fraction(round(quarters), 2))
        return self.encode(angle)


@ffi.def_extern(error=1)  # type: ignore[untyped-decorator]
def qv_settle_angles(handle: Any, pair: Any, total: Any) -> int:
    angles: _Angles = ffi.from_handle(handle)
    try:
        total.turn, total.rest = angles.settle(pair[0], pair[1])
    except (QvouchError, KeyboardInterrupt, MemoryError) as error:
        angles.failure = error  # it cannot cross the C stack
    return angles.failure is not None


def _definitions(circuit: Circuit) -> list[Definition]:
    return [op.definition for op in circuit.table if isinstance(op, Gate)]


class Frame:
    """A comparison of two circuits of standard gates."""

    def __init__(self, before: Circuit, after: Circuit, snap: Fraction = Fraction(0)) -> None:
        self._circuits = (before, after)
        self._angles = _Angles(snap)
        self._arrays = [self._side(before), self._side(after)]
        self._sides = [ffi.new("qv_frame_side *", arrays) for arrays in self._arrays]

    def _side(self, circuit: Circuit) -> tuple[Any, ...]:
        starts, primitives = [0], []
        for definition in _definitions(circuit):
            primitives += [
                (k, x, z, self._angles.encode(a)) for k, x, z, a in definition.primitives
            ]
            starts.append(len(primitives))
            limits.spend(2 * len(definition.primitives))
        assert len(starts) == len(circuit.table) + 1
        arrays = ffi.new("int32_t[]", starts), ffi.new("qv_primitive[]", primitives)
        return circuit._native, *arrays, len(primitives)

    def error(self) -> Fraction | None:
        """A bound on the distance at the best global phase, or None if none is proved.

        It is 0 unless angles were snapped: turning a rotation by d moves it by at most |d| / 2.
        """
        angles = self._angles
        adder = (lib.qv_settle_angles, ffi.new_handle(angles), bool(angles.snap))
        proved = self._run(lambda work: lib.qv_frame_proves(*self._sides, work, *adder))
        return angles.dropped / 2 if proved else None

    def phase(self) -> Angle:
        """After an error of 0, the angle a with before = exp(i a) after.

        The proof treats all but the multiples of pi as unknowns, so it holds with them at zero.
        """
        halves, phase = [], ZERO
        for sign, circuit in zip((1, -1), self._circuits, strict=True):
            for primitive in (p for gate in _definitions(circuit) for p in gate.primitives):
                over, under = primitive.angle.pi.as_integer_ratio()
                half = over % (4 * under) / (2 * under) * math.pi
                halves += [math.cos(half), math.sin(half)]
            phase += declared_phase(circuit) * sign
        limits.spend((1 << min(max(c.width for c in self._circuits), 20)) >> 5)
        eighths = self._run(
            lambda work: lib.qv_frame_phase(*self._sides, halves, work), WORDS_PER_AMPLITUDE
        )
        return phase + Angle(Fraction(eighths, 4))

    def _run(self, kernel: Callable[[Any], int], words_per_step: int = 1) -> int:
        steps = limits.FRAME_WORK.value // words_per_step
        left = ffi.new("int64_t *", steps)
        status = kernel(left)
        if self._angles.failure is not None:
            raise self._angles.failure
        if status == lib.QV_WORK_LIMIT:
            raise limits.FRAME_WORK.exceeded()
        limits.spend((steps - left[0]) * words_per_step // WORDS_PER_UNIT)
        return checked(status)


def declared_phase(circuit: Circuit) -> Angle:
    """The phase that a circuit has beyond the product of its gates' primitives."""
    gates = ((op.definition.phase, n) for op, n in circuit.counts.items() if isinstance(op, Gate))
    return sum((phase * count for phase, count in gates if phase), circuit.phase)
