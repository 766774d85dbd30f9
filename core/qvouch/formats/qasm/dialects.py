"""What the gate names of each version mean."""

from qvouch.ir.gate_table import CONTROLLED_NAMES, GATES, base_and_controls
from qvouch.ir.ops import Gate, Op

_STDGATES = "p x y z h s sdg t tdg sx rx ry rz cx cy cz cp crx cry crz ch swap ccx cswap cu id"

# Names in the text, and the standard gates that they stand for.
BUILT_IN = {2: {"U": "u3", "CX": "cx"}, 3: {"U": "u"}}
LIBRARIES = {
    "qelib1.inc": {name: name for name in GATES if name != "ecr"},
    "stdgates.inc": {name: name for name in [*_STDGATES.split(), "u1", "u2", "u3"]}
    | {"CX": "cx", "phase": "p", "cphase": "cp"},
}
LIBRARY_OF = {2: "qelib1.inc", 3: "stdgates.inc"}

# Standard gates that a version's library lacks, and that modifiers spell.
MODIFIED = {
    "sxdg": "inv @ sx",
    "csx": "ctrl @ sx",
    "c3x": "ctrl(3) @ x",
    "c4x": "ctrl(4) @ x",
    "c3sqrtx": "ctrl(3) @ sx",
}

# The others are written with these definitions, which are exact, phase included. Only such a line,
# letter for letter and over the library's own gates, reads as the standard gate.
_ECR = "gate ecr a, b { h b; cx a, b; rz(pi/2) b; cx a, b; h b; x a; }"
DEFINITIONS = {
    2: {"ecr": _ECR},
    3: {
        "ecr": _ECR,
        "u0": "gate u0(n) a { id a; }",
        "cu1": "gate cu1(lam) a, b { cp(lam) a, b; }",
        "cu3": "gate cu3(a0, a1, a2) a, b { cu(a0, a1, a2, 0) a, b; }",
        "rzz": "gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }",
        "rxx": "gate rxx(theta) a, b { cx a, b; rx(theta) a; cx a, b; }",
        "rccx": "gate rccx a, b, c { h c; t c; cx b, c; tdg c; cx a, c; t c; cx b, c; "
        "tdg c; h c; }",
        "rc3x": "gate rc3x a, b, c, d { h d; t d; cx c, d; tdg d; h d; cx a, d; t d; cx b, d; "
        "tdg d; cx a, d; t d; cx b, d; tdg d; h d; t d; cx c, d; tdg d; h d; }",
    },
}

# Version 3 gives these another global phase than the gate table does. It exceeds the table's by
# half the sum of the angles at these positions, with these signs.
EULER_GATES = {"u": {0: 1}, "u2": {0: -1, 1: -1}, "u3": {1: -1, 2: -1}}


def controlled_gate(op: Op, states: tuple[bool, ...]) -> Gate | None:
    """The standard gate, if any, that control modifiers make of an operation."""
    if not isinstance(op, Gate) or op.name in EULER_GATES or not all(states):
        return None
    base, controls = base_and_controls(op.name)
    name = CONTROLLED_NAMES.get(("p" if base == "u1" else base, controls + len(states)))
    return None if name is None else Gate(name, op.params)


def inverse_gate(op: Op) -> Gate | None:
    """The standard gate, if any, that `inv @` makes of an operation."""
    if not isinstance(op, Gate) or op.name in EULER_GATES:
        return None
    gates = op.inverse()
    return gates[0] if len(gates) == 1 else None
