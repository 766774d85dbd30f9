"""The fast paths for plain statements, mostly in C."""

import re
from array import array
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from typing import Any

from qvouch._text import ffi, lib
from qvouch.formats.qasm.blocks import Node
from qvouch.formats.qasm.lexer import Lexer
from qvouch.formats.qasm.values import Wires
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.ops import Gate, Measure, Op

_BATCH = 1 << 14
_HEAD = re.compile(rb"(\w+) ?\(([^();\n]*)\)")
_BRANCH = re.compile(rb"[^;{}]*+(?:;|\{[^{}]*+\})")
_DECIMAL = rb"[0-9]{1,30}(?:\.[0-9]{0,30})?(?:e[-+]?[0-9]{1,2})?"
_NUMBER = re.compile(rb"-?%b" % _DECIMAL)
_WITH_PI = re.compile(
    rb"(-?)(?:(%b)\*)?pi(?:/([1-9][0-9]{0,29}))?(?: ([-+]) (%b))?" % ((_DECIMAL,) * 2)
)


def _decimal(text: bytes) -> Fraction:
    return Fraction(*Decimal(text.decode()).as_integer_ratio())


def _plain_angle(text: bytes) -> Angle | None:
    """An angle as the writer spells a constant: `0.25`, or `-3*pi/4 + 1.5e-3`."""
    if _NUMBER.fullmatch(text):
        return Angle(rational=_decimal(text))
    if match := _WITH_PI.fullmatch(text):
        minus, factor, divisor, sign, rest = match.groups(b"")
        pi = _decimal(minus + (factor or b"1")) / int(divisor or 1)
        return Angle(pi, _decimal(sign + rest) if rest else 0)
    return None


class Scanner:
    """Reads statements whose head and registers the general reader has met before.

    A head may also be a known standard gate with new angles, if those are plain constants. An
    `if` is recalled only as a whole.
    """

    def __init__(self) -> None:
        words = lib.qv_words_new()
        if not words:
            raise MemoryError
        self._words = ffi.gc(words, lib.qv_words_free)
        self._gates: dict[bytes, Gate] = {}
        self._angles: dict[bytes, Angle] = {}
        self._branches: dict[bytes, Node] = {}
        self._codes, self._wires = ffi.new("int32_t[]", _BATCH), ffi.new("int32_t[]", 4 * _BATCH)
        self._spans = ffi.new("int64_t[]", _BATCH)
        arrays = {"codes": self._codes, "wires": self._wires, "spans": self._spans}
        self._scan = ffi.new("qv_scan *", {"node_room": _BATCH, "wire_room": 4 * _BATCH, **arrays})

    def forget(self) -> None:
        lib.qv_words_clear(self._words)
        self._gates.clear()
        self._angles.clear()
        self._branches.clear()

    def learn_head(self, text: bytes, op: Op, builder: CircuitBuilder, *, pi_is_free: bool) -> None:
        lib.qv_learn_head(self._words, text, len(text), builder.code(op), op.qubit_count)
        head = _HEAD.fullmatch(text)
        if head and isinstance(op, Gate) and pi_is_free and b"/*" not in text:
            texts = [argument.strip() for argument in head[2].split(b",")]
            if len(texts) == len(op.params):
                self._gates[head[1]] = op
                self._angles.update(zip(texts, op.params, strict=True))

    def _new_head(self, data: bytes, position: int, builder: CircuitBuilder) -> bool:
        head = _HEAD.match(data, position)
        if head is None or (known := self._gates.get(head[1])) is None:
            return False
        angles = []
        for argument in head[2].split(b","):
            text = argument.strip()
            angle = self._angles[text] if text in self._angles else _plain_angle(text)
            if angle is None:
                return False
            angles.append(angle)
        if len(angles) != len(known.params):
            return False
        code = builder.code(Gate(known.name, angles))
        lib.qv_learn_head(self._words, head[0], len(head[0]), code, known.qubit_count)
        return True

    def learn_register(self, name: str, register: Wires) -> None:
        if isinstance(register.items, range) and register.items.step == 1:
            text, size = name.encode(), -1 if register.single else len(register.items)
            first = register.items.start
            lib.qv_learn_register(self._words, text, len(text), first, size, register.quantum)

    def learn_measure(self, builder: CircuitBuilder, *, assigns: bool) -> None:
        lib.qv_learn_measure(self._words, builder.code(Measure()), assigns)

    def learn_branch(self, text: bytes, node: Node) -> None:
        """The whole text of an `if` that makes this one node, and does nothing else."""
        self._branches[text] = node

    def _read_branch(self, lexer: Lexer, builder: CircuitBuilder) -> tuple[int, int]:
        text = _BRANCH.match(lexer.data, lexer.start)
        if text is None or (node := self._branches.get(text[0])) is None:
            return 0, 0
        start, line, span = lexer.start, lexer.line, lexer.span
        lexer.seek(text.end(), line + text[0].count(b"\n"))
        if lexer.text == "else":
            lexer.seek(start, line)
            return 0, 0
        builder.add(node.op, node.wires, span)
        return 1, len(node.wires)

    def read(self, lexer: Lexer, builder: CircuitBuilder) -> tuple[int, int]:
        """Moves some statements from the lexer to the builder. Returns the nodes and operands."""
        if lexer.text == "if":
            return self._read_branch(lexer, builder)
        scan = self._scan
        scan.position, scan.span = lexer.start, lexer.span
        scan.node_count = scan.wire_count = 0
        data, stuck = lexer.data, -1
        while True:
            lib.qv_scan_gates(self._words, data, len(data), scan)
            if scan.position == stuck or not self._new_head(data, scan.position, builder):
                break
            stuck = scan.position
        nodes, operands = scan.node_count, scan.wire_count
        if nodes:
            builder.codes.frombytes(ffi.buffer(self._codes, 4 * nodes))
            builder.wires.frombytes(ffi.buffer(self._wires, 4 * operands))
            builder.spans.frombytes(ffi.buffer(self._spans, 8 * nodes))
            lexer.seek(scan.position, scan.span - lexer.first_span)
        return nodes, operands


class Printer:
    """Prints a circuit's nodes in order, stopping at each whose head is empty."""

    def __init__(
        self, circuit: Circuit, heads: Sequence[str], names: Sequence[str], spaced: bool
    ) -> None:
        self._circuit = circuit
        self._arities = array("i", [op.qubit_count + op.bit_count for op in circuit.table])
        # The C struct does not keep the buffers that it points to alive.
        self._buffers: list[Any] = []
        fields = {
            "codes": self._view("int32_t[]", circuit.codes),
            "wires": self._view("int32_t[]", circuit.wires),
            "node_count": len(circuit),
            "wire_count": len(circuit.wires),
            "arities": self._view("int32_t[]", self._arities),
            "heads": self._strings(heads),
            "names": self._strings(names),
            "spaced": spaced,
        }
        self._print = ffi.new("qv_print *", fields)
        self._out = ffi.new("char[]", min(64 * len(circuit), 1 << 20) + 1024)

    def _view(self, kind: str, buffer: Any) -> Any:
        self._buffers.append(ffi.from_buffer(kind, buffer))
        return self._buffers[-1]

    def _strings(self, strings: Sequence[str]) -> tuple[Any, Any, int]:
        encoded = [string.encode() for string in strings]
        ends = array("q", accumulate(map(len, encoded), initial=0))
        return self._view("char[]", b"".join(encoded)), self._view("int64_t[]", ends), len(encoded)

    @property
    def node(self) -> int:
        """The next node to print."""
        return int(self._print.node)

    def plain(self) -> str:
        """The lines of as many nodes as can be printed at once, perhaps none."""
        size = lib.qv_print_gates(self._print, self._out, len(self._out))
        return str(ffi.buffer(self._out, size), "utf-8")

    def take(self) -> tuple[int, list[int]]:
        """Passes over the next node, and returns its code and wires."""
        code, start = self._circuit.codes[self.node], self._print.wire
        self._print.node += 1
        self._print.wire += self._arities[code]
        return code, self._circuit.wires[start : self._print.wire].tolist()
