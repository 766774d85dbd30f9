"""Lists of nodes, stored as arrays that C reads in place."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

from qvouch import limits
from qvouch._kernels import ffi, lib
from qvouch.errors import InputError
from qvouch.ir.angle import ZERO, Angle
from qvouch.ir.ops import Instruction, Op, Repeat

Numbers: TypeAlias = Iterable[int] | memoryview | bytes


def frozen_array(values: Numbers, typecode: Any = "i") -> memoryview:
    """A view of int32 ("i") or int64 ("q") numbers that nothing can change. Bytes are raw."""
    if isinstance(values, memoryview) and values.format == typecode:
        whole = isinstance(values.obj, bytes) and values.contiguous
        return values if whole else frozen_array(values.tobytes(), typecode)
    if not isinstance(values, bytes):
        native = isinstance(values, array) and values.typecode == typecode
        values = bytes(values if native else array(typecode, values))
    view: memoryview = memoryview(values).cast(typecode)
    return view


def zeros(count: int, typecode: str = "i") -> array[int]:
    return array(typecode, [0]) * count


def _exportable(buffer: Any) -> Any:
    """CPython can crash in collecting a cycle that holds a memoryview and an export of it."""
    if not isinstance(buffer, memoryview):
        return buffer
    whole = isinstance(buffer.obj, bytes) and buffer.contiguous and len(buffer.obj) == buffer.nbytes
    return buffer.obj if whole else buffer.tobytes()


def ints(buffer: Any) -> Any:
    """A C view of int32 numbers. That of a memoryview is for reading only."""
    return ffi.from_buffer("int32_t[]", _exportable(buffer))


def longs(buffer: Any) -> Any:
    """A C view of int64 numbers."""
    return ffi.from_buffer("int64_t[]", _exportable(buffer))


def checked(status: int) -> int:
    """The result of a kernel that can fail only on malformed arrays or for want of memory."""
    if status == lib.QV_NO_MEMORY:
        raise MemoryError
    if status < 0:
        cause = "a node has an unknown operation, the wrong number of operands, or one used twice"
        raise InputError("WRGR003", cause, "give each operation distinct wires, one for each port")
    return status


def _weight(op: Op) -> int:
    """The work of hashing, substituting or relabelling a structural operation."""
    rounds = len(op.rounds) if isinstance(op, Repeat) else 0
    return sum(5 + (1 + rounds) * (8 + len(part.ports)) // 8 for part in op.parts)


class Circuit:
    """An immutable list of nodes, times exp(i phase).

    Node n does `table[codes[n]]`. `wires` holds the operands of all nodes, one node after another.
    `spans[n]` is a packed Span, or 0. All three are read-only memoryviews.
    """

    def __init__(
        self,
        table: Iterable[Op] = (),
        codes: Numbers = b"",
        wires: Numbers = b"",
        spans: Numbers | None = None,
        phase: Angle = ZERO,
    ) -> None:
        self.table = tuple(table)
        self.phase = phase.modulo_turn()
        try:
            self.codes = frozen_array(codes)
            self.wires = frozen_array(wires)
            self.spans = frozen_array(bytes(8 * len(self.codes)) if spans is None else spans, "q")
            shapes = ffi.new("qv_shape[]", [(op.qubit_count, op.bit_count) for op in self.table])
        except OverflowError:
            checked(lib.QV_MALFORMED)
        arrays = (len(self.codes), ints(self.codes), len(self.wires), ints(self.wires))
        # The C struct does not keep the arrays that it points to alive.
        self._buffers = (shapes, arrays)
        self._native = ffi.new("qv_circuit *", (len(self.table), shapes, *arrays))
        aligned = len(self.spans) == len(self.codes)
        self.width: int = checked(lib.qv_width(self._native) if aligned else lib.QV_MALFORMED)
        """One more than the highest wire in use."""
        weight = len(self.table) + sum(_weight(op) for op in self.table if op.parts)
        limits.spend(15 + weight + (len(self.wires) >> 4) + (self.width >> 6))

    @classmethod
    def of(cls, instructions: Iterable[Instruction], phase: Angle = ZERO, span: int = 0) -> Self:
        builder = CircuitBuilder()
        for op, wires in instructions:
            builder.add(op, wires, span)
        return cls(builder.table, builder.codes, builder.wires, builder.spans, phase)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Instruction]:
        limits.spend(len(self.table) + 2 * len(self.codes) + (len(self.wires) >> 3))
        arities = [op.qubit_count + op.bit_count for op in self.table]
        table, wires, start = self.table, self.wires, 0
        for code in self.codes:
            end = start + arities[code]
            yield Instruction(table[code], tuple(wires[start:end]))
            start = end

    def __eq__(self, other: object) -> bool:
        """The same nodes in the same order, with the same phase. Spans do not count."""
        if not isinstance(other, Circuit) or (self.phase, len(self)) != (other.phase, len(other)):
            return False
        return self.wires.tobytes() == other.wires.tobytes() and (
            (self.table == other.table and self.codes.tobytes() == other.codes.tobytes())
            or all(
                self.table[a] == other.table[b]
                for a, b in set(zip(self.codes, other.codes, strict=True))
            )
        )

    def __hash__(self) -> int:
        return hash((self.phase, self.wires.tobytes(), frozenset(self.counts)))

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (self.codes.tobytes(), self.wires.tobytes(), self.spans.tobytes())
        return type(self), (self.table, *arrays, self.phase)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} nodes on {self.width} wires>"

    @cached_property
    def counts(self) -> Mapping[Op, int]:
        """How often each operation occurs, leaving out those that do not."""
        by_code = zeros(len(self.table), "q")
        checked(lib.qv_count_codes(self._native, longs(by_code)))
        counts: dict[Op, int] = {}
        for op, count in zip(self.table, by_code, strict=True):
            if count:
                counts[op] = counts.get(op, 0) + count
        return counts

    @property
    def symbols(self) -> frozenset[str]:
        """The names in its angles and its phase."""
        return self.phase.symbols.union(*(a.symbols for op in self.table for a in op.params))

    def matrix(self, width: int | None = None, values: Mapping[str, float] | None = None) -> Any:
        """The numpy unitary of a circuit of standard gates. Wire 0 is the lowest bit."""
        from qvouch.ir.matrix import circuit_matrix

        return circuit_matrix(self, width, values)

    def with_phase(self, phase: Angle) -> Self:
        return type(self)(self.table, self.codes, self.wires, self.spans, phase)

    def map_ops(self, change: Callable[[Op], Op]) -> Self:
        """Changes each operation for one with the same operands."""
        return type(self)(map(change, self.table), self.codes, self.wires, self.spans, self.phase)

    def substitute(self, values: Mapping[str, Angle]) -> Self:
        table = [op.substitute(values) for op in self.table]
        return type(self)(table, self.codes, self.wires, self.spans, self.phase.substitute(values))


class Region(Circuit):
    """A routine's body: a circuit in canonical order, by depth and then lowest operand.

    The table lists each operation once, in order of first use. Lists that differ only in how
    independent nodes are interleaved therefore give the same arrays.
    """

    def __init__(
        self,
        table: Iterable[Op] = (),
        codes: Numbers = b"",
        wires: Numbers = b"",
        spans: Numbers | None = None,
        phase: Angle = ZERO,
    ) -> None:
        given = Circuit(table, codes, wires, spans)
        first_codes: dict[Op, int] = {}
        merged = [first_codes.setdefault(op, code) for code, op in enumerate(given.table)]
        if len(first_codes) < len(merged):
            given = Circuit(given.table, [merged[c] for c in given.codes], given.wires, given.spans)
        codes, wires = zeros(len(given)), zeros(len(given.wires))
        spans, old_codes = zeros(len(given), "q"), zeros(len(given.table))
        outputs = (ints(codes), ints(wires), longs(spans), ints(old_codes))
        used = checked(lib.qv_canonical(given._native, longs(given.spans), *outputs))
        super().__init__([given.table[c] for c in old_codes[:used]], codes, wires, spans, phase)


def region_of(circuit: Circuit) -> Region:
    return Region(circuit.table, circuit.codes, circuit.wires, circuit.spans, circuit.phase)


class CircuitBuilder:
    """Collects nodes one by one. A fast writer may append to the arrays itself, using `code`."""

    def __init__(self, phase: Angle = ZERO) -> None:
        self.table: dict[Op, int] = {}
        self.codes = array("i")
        self.wires = array("i")
        self.spans = array("q")
        self.phase = phase

    def __len__(self) -> int:
        return len(self.codes)

    def code(self, op: Op) -> int:
        return self.table.setdefault(op, len(self.table))

    def add(self, op: Op, wires: Sequence[int], span: int = 0) -> None:
        if len(wires) != op.qubit_count + op.bit_count:
            cause = f"{op.name} takes {op.qubit_count + op.bit_count} operands, not {len(wires)}"
            raise InputError("WRGR003", cause, "give it one wire for each port")
        limits.spend(1 + (len(wires) >> 2))
        try:
            self.wires.extend(array("i", wires))
        except OverflowError:
            checked(lib.QV_MALFORMED)
        self.codes.append(self.code(op))
        self.spans.append(span)

    def extend(self, circuit: Circuit, wires: Sequence[int] | None = None) -> None:
        """Appends a circuit with its phase and spans, putting its wire i on `wires[i]`."""
        limits.spend(3 + len(circuit.table) + (len(circuit.codes) + len(circuit.wires)) // 4)
        codes = [self.code(op) for op in circuit.table]
        self.codes.extend(map(codes.__getitem__, circuit.codes))
        self.wires.extend(circuit.wires if wires is None else map(wires.__getitem__, circuit.wires))
        self.spans.frombytes(circuit.spans.tobytes())
        self.phase += circuit.phase

    def circuit(self) -> Circuit:
        return Circuit(self.table, self.codes, self.wires, self.spans, self.phase)

    def region(self) -> Region:
        return Region(self.table, self.codes, self.wires, self.spans, self.phase)
