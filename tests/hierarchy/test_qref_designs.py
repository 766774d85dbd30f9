"""QREF export, import, totals and binding."""

import json
from fractions import Fraction

import pytest
from hierarchies import assert_same, qasm3, random_program

import qvouch
from qvouch import InputError, resources
from qvouch.cli.main import run
from qvouch.interop.qref import bind, estimate
from qvouch.interop.qref.formulas import evaluate
from qvouch.interop.qref.reading import read_qref
from qvouch.interop.qref.writing import write_qref

qref = pytest.importorskip("qref")

DESIGN = """version: v1
program:
  name: top
  input_params: [N, bits]
  ports: [{name: data, direction: input, size: N}, {name: result, direction: output, size: null}]
  children:
    - name: walk
      input_params: [bits]
      repetition: {count: bits, sequence: {type: geometric, ratio: 2}}
      ports: [{name: a, direction: input, size: m}, {name: b, direction: output, size: m}]
      children:
        - name: step
          input_params: [k]
          ports: [{name: q, direction: through, size: n}]
          resources: [{name: T_gates, type: additive, value: "n**2 + k + #q"}]
      connections: [a -> step.q, step.q -> b]
    - name: load
      ports: [{name: q, direction: through, size: n}]
      resources:
        - {name: T_gates, type: additive, value: "4*n*ceil(log2(n))"}
        - {name: success, type: multiplicative, value: 0.9}
  linked_params:
    - {source: bits, targets: [walk.bits]}
    - {source: N, targets: [walk.step.k]}
  connections: [data -> load.q, load.q -> walk.a, walk.b -> result]
"""
SMALL = {"N": 2, "bits": 2}
STEP, LOAD = "t q[0]; cx q[0], q[1]; h q[0];", "h q[1];"


def statuses(top):
    return {each.name: each.status for each in top.walk()}


def test_exports_are_valid_and_state_the_totals():
    for seed in range(12):
        source = random_program(seed, bits=seed % 2)
        text = write_qref(source)
        assert qref.verify_topology(qref.SchemaV1(**json.loads(text))).problems == []
        assert estimate(read_qref(text)).resources["gates"] == resources(source).gates


def test_a_repeat_is_exported_as_a_repetition_and_a_deep_tree_is_folded(monkeypatch):
    monkeypatch.setattr("qvouch.interop.qref.writing.MAX_ITEMS", 1000)
    top = json.loads(write_qref(qasm3("for int i in [1:1099511627776] { t q[0]; }")))["program"]
    assert top["children"][0]["repetition"]["count"] == 1 << 40
    levels = "".join(f"gate g{n + 1} a {{ g{n} a; g{n} a; }}" for n in range(60))
    text = write_qref(qasm3(f"gate g0 a {{ t a; }} {levels} g60 q[0];"))
    assert len(text) < 500_000 and str(1 << 60) in text


def test_an_export_comes_back_only_as_a_design():
    source = qasm3("h q[0];")
    design = qvouch.loads(qvouch.dumps(source, format="qref"), format="qref")
    assert design.main.body is None and design.main.design.status == "Assumed"
    with pytest.raises(InputError, match="design-only"):
        qvouch.dumps(design, format="qasm3")
    assert qvouch.loads(qvouch.dumps(design, format="qvg")).id == design.id


@pytest.mark.parametrize(
    ("sequence", "repeats"),
    [
        ("{type: constant, multiplier: 3}", 15),
        ("{type: arithmetic, initial_term: 2, difference: 3}", 40),
        ("{type: geometric, ratio: 2}", 31),
        ("{type: closed_form, sum: 'T*(T+1)', num_terms_symbol: T}", 30),
        ("{type: custom, term_expression: 'i**2+1'}", 35),
    ],
)
def test_totals(sequence, repeats):
    design = read_qref(DESIGN.replace("{type: geometric, ratio: 2}", sequence))
    totals = estimate(design, parameters={"N": 8, "bits": 5}).resources
    assert totals == {"T_gates": 96 + 80 * repeats, "success": Fraction(9, 10)}


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2^70 + 1", 2**70 + 1),
        ("-2**2 + 7 // 2 + 7 % 4", 2),
        ("ceil(log2(2**60 + 1)) + floor(log2(2**60 - 1))", 120),
        ("ceiling(log(125, 5)) * sqrt(9/4)", Fraction(9, 2)),
        ("Max(lambda, 1e-3, #in) + a.b", 14),
    ],
)
def test_formulas_are_exact(formula, value):
    assert evaluate(formula, lambda name: Fraction(7)) == value


@pytest.mark.parametrize(
    "formula",
    ["1/0", "log(0)", "(-1)**0.5", "9**9**9", "1e999999999", "open('x')", "a[0]", "2 +", "(" * 999],
)
def test_bad_formulas_are_refused(formula):
    with pytest.raises(InputError):
        evaluate(formula, lambda name: Fraction(1))


def test_binding_raises_the_status_step_by_step():
    design, step, load = read_qref(DESIGN), qasm3(STEP, 2), qasm3(LOAD, 2)
    assert set(statuses(estimate(design, parameters=SMALL)).values()) == {"Assumed"}
    top = estimate(design, parameters=SMALL, implementations={"step": step})
    assert [*statuses(top).values()] == ["Assumed", "Assumed", "Certified", "Certified"]
    assert top.resources["T_gates"] == 8 + 3
    partial = bind(design, {"step": step}, parameters=SMALL)
    assert partial.routines["load"].body is None
    with pytest.raises(InputError, match="load is design-only"):
        qvouch.dumps(partial, format="qasm3")
    whole = bind(design, {"walk.step": step, "load": load}, parameters=SMALL)
    # Nothing counts `success`, so its formula is not certified.
    assert whole.routines["load"].design.status == "BoundToImplementation"
    assert_same(qasm3(LOAD + STEP * 3, 2), whole)
    costly = estimate(design, parameters=SMALL, implementations={"step": qasm3("t q[0];" * 9, 2)})
    assert statuses(costly)["step"] == "BoundToImplementation"


def test_a_routine_without_formulas_is_unbound():
    design = read_qref('{"version": "v1", "program": {"name": "box"}}')
    assert design.main.design.status == estimate(design).status == "Unbound"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("v1", "v2", "QREF001.*version"),
        ("name: top", "name: [top", r"d\.yaml:\d+: error QREF001"),
        ("name: load", "name: walk", "QREF001"),
        ("4*n*", "4*z*", "needs a value for z"),
        ("size: m}, {name: b", "size: 3}, {name: b", "has size 3, and 2 qubits"),
        ("data -> load.q", "walk.b -> load.q", "cycle"),
        ("count: bits", "count: bits/3", "not a whole number"),
        ("input_params: [N, bits]", "meta: &loop {again: *loop}", "WRGR007"),
    ],
)
def test_a_faulty_design_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        estimate(read_qref(DESIGN.replace(old, new, 1), "d.yaml"), parameters=SMALL)


def test_a_value_that_no_formula_takes_is_reported():
    with pytest.warns(UserWarning, match="given for k"):
        estimate(read_qref(DESIGN), parameters={**SMALL, "k": 9})


def test_an_implementation_must_fit():
    with pytest.raises(InputError, match="takes 3 qubits"):
        bind(read_qref(DESIGN), {"step": qasm3(STEP)}, parameters=SMALL)
    with pytest.raises(InputError, match="no routine 'stpe'"):
        bind(read_qref(DESIGN), {"stpe": qasm3(STEP, 2)}, parameters=SMALL)


def test_the_commands(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.YAML").write_bytes(b"\xef\xbb\xbf" + DESIGN.replace("\n", "\r\n").encode())
    qvouch.dump(qasm3(STEP, 2), "step.qasm")
    given = ["d.YAML", "--set", "N=2", "--set", "bits=40", "--bind", "step=step.qasm"]
    assert run(["stats", *given, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["resources"]["T_gates"] == 8 + 2**40 - 1
    assert run(["bind", *given, "-o", "out.qvg"]) == 0
    assert run(["bind", *given, "-o", "out.qasm"]) == 2
    assert "design-only" in capsys.readouterr().err and not (tmp_path / "out.qasm").exists()
    assert run(["bind", *given, "--bind", "load=step.qasm", "-o", "out.qasm"]) == 0
    assert resources(qvouch.load("out.qasm")).t_count == 2**40
