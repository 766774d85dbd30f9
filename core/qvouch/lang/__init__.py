"""Quantum programs in Python, with linear qubits and one function for each gate."""

from qvouch.ir.angle import PI
from qvouch.lang.annotations import angle, bit, owned, qubit
from qvouch.lang.definition import Operation, StandardGate, adjoint, power, routine
from qvouch.lang.operations import (
    ancilla,
    barrier,
    boundary,
    bounded,
    box,
    compute,
    continuation,
    control,
    delay,
    discard,
    gphase,
    measure,
    measure_in_place,
    number,
    prepare,
    qubits,
    reset,
)

__all__ = [
    "Operation",
    "adjoint",
    "ancilla",
    "angle",
    "barrier",
    "bit",
    "boundary",
    "bounded",
    "box",
    "c3sqrtx",
    "c3x",
    "c4x",
    "ccx",
    "ch",
    "compute",
    "continuation",
    "control",
    "cp",
    "crx",
    "cry",
    "crz",
    "cswap",
    "csx",
    "cu",
    "cu1",
    "cu3",
    "cx",
    "cy",
    "cz",
    "delay",
    "discard",
    "ecr",
    "gphase",
    "h",
    "id",
    "measure",
    "measure_in_place",
    "number",
    "owned",
    "p",
    "pi",
    "power",
    "prepare",
    "qubit",
    "qubits",
    "rc3x",
    "rccx",
    "reset",
    "routine",
    "rx",
    "rxx",
    "ry",
    "rz",
    "rzz",
    "s",
    "sdg",
    "swap",
    "sx",
    "sxdg",
    "t",
    "tdg",
    "u",
    "u0",
    "u1",
    "u2",
    "u3",
    "x",
    "y",
    "z",
]

pi = PI

id = StandardGate("id")
u0 = StandardGate("u0")
x = StandardGate("x")
y = StandardGate("y")
z = StandardGate("z")
h = StandardGate("h")
s = StandardGate("s")
sdg = StandardGate("sdg")
t = StandardGate("t")
tdg = StandardGate("tdg")
sx = StandardGate("sx")
sxdg = StandardGate("sxdg")
rx = StandardGate("rx")
ry = StandardGate("ry")
rz = StandardGate("rz")
p = StandardGate("p")
u1 = StandardGate("u1")
u2 = StandardGate("u2")
u3 = StandardGate("u3")
u = StandardGate("u")
cx = StandardGate("cx")
cy = StandardGate("cy")
cz = StandardGate("cz")
ch = StandardGate("ch")
csx = StandardGate("csx")
swap = StandardGate("swap")
ecr = StandardGate("ecr")
crx = StandardGate("crx")
cry = StandardGate("cry")
crz = StandardGate("crz")
cp = StandardGate("cp")
cu1 = StandardGate("cu1")
cu3 = StandardGate("cu3")
cu = StandardGate("cu")
rxx = StandardGate("rxx")
rzz = StandardGate("rzz")
ccx = StandardGate("ccx")
cswap = StandardGate("cswap")
rccx = StandardGate("rccx")
rc3x = StandardGate("rc3x")
c3x = StandardGate("c3x")
c3sqrtx = StandardGate("c3sqrtx")
c4x = StandardGate("c4x")
