"""Chains in which each step looks right alone, and the whole is wrong."""

from fractions import Fraction

import pytest
from building import program, routine
from hostile import SMALL, bundle, claim, edit, whole

import qvouch
from qvouch import Angle, Port, Rejected, ops
from qvouch import gates as g
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Define, Transform
from qvouch.check.receipt import Bundle, issue
from qvouch.ir.identity import plain

CLEAN = routine("clean", 2, [g.z(1)])
WRAPPER = routine("wrapper", 2, [CLEAN.call().on(0, 1)], callees=[CLEAN])
SOIL = edit([claim("numeric", [g.x(0)], error=Fraction(2))], [0, 0, 0], "clean")


def lender(callee):
    scope = ops.AncillaScope(1, 0, (ops.Invocation(callee.name, (), [0, ops.ANCILLA]),))
    return routine("lender", 1, [scope.on(0)], callees=[callee])


@pytest.mark.parametrize("callee", [CLEAN, WRAPPER])
def test_a_scope_that_nothing_runs_yet_cannot_be_made_dirty(callee):
    derivation = Derivation(SMALL)
    derivation.replay([Define(CLEAN), Define(WRAPPER), SOIL, Define(routine("x", 1, [g.x(0)]))])
    assert derivation.guarantee.error == 0

    derivation = Derivation(SMALL)
    assert not derivation.table.is_scoped("clean")
    with pytest.raises(Rejected, match="ancilla scope"):
        derivation.replay([Define(CLEAN), Define(WRAPPER), Define(lender(callee)), SOIL])


def renamed(source, *steps):
    receipts, current = [], source
    for ports, params in steps:
        derivation = Derivation(current)
        arguments = {"ports": plain(ports), "params": list(params)}
        derivation.transform(Transform("rename-registers", (), arguments))
        receipts.append(issue(derivation, "test", "", {}))
        current = derivation.program
    return Bundle(source, tuple(receipts))


@pytest.mark.parametrize(
    ("registers", "params"), [("qp" + "cd", "ab"), ("pq" + "dc", "ab"), ("pq" + "cd", "ba")]
)
def test_two_renamings_cannot_exchange_names(registers, params):
    def ports(names):
        return [Port(name, type="qubit" if n < 2 else "bit") for n, name in enumerate(names)]

    nodes = [g.rx(Angle.symbol("a"), 0), g.rz(Angle.symbol("b"), 1), ops.Measure().on(0, 2)]
    plain_names = program(2, nodes, bits=2, params="ab")
    there_and_back = renamed(plain_names, (ports("rstu"), "ab"), (ports("pqcd"), "ab"))
    source = qvouch.audit(there_and_back).program
    assert qvouch.audit(renamed(source, (ports("rstu"), "xy"), (ports("pqcd"), "ab"))).ok
    with pytest.raises(Rejected, match="another order"):
        qvouch.audit(renamed(source, (ports("rstu"), "xy"), (ports(registers), params)))


def test_a_vast_negative_error_is_refused():
    step = whole(SMALL, "frame", [g.x(0)], error=Fraction(-(10**400)))
    with pytest.raises(Rejected, match="WTRN005"):
        qvouch.audit(bundle(SMALL, step))
