"""The promises of routine graphs, one test for each."""

import json
import os
import subprocess
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracle
import pytest
from attrs import evolve
from building import program, routine, run
from hierarchies import UNITARY, assert_same, names, qasm3, random_program

import qvouch
from qvouch import InputError, Port, Rejected, gates, ops, resources
from qvouch.analysis import attribute, expand, unitary
from qvouch.check.receipt import Bundle
from qvouch.check.verifier import verify
from qvouch.cli.main import run as command
from qvouch.formats.bundle import write_bundle

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "grover.py"
TRAPS = sorted(path.parent.name for path in (ROOT / "tests" / "traps").glob("*/input.qasm"))
LOOP = """gate step a, b { h a; t b; cx a, b; t a; t a; x b; x b; }
for int i in [1:1099511627776] { ctrl @ step q[0], q[1], q[2]; }
"""


def test_two_clean_builds_give_the_same_bytes(tmp_path):
    script = f"import qvouch, sys; qvouch.dump(qvouch.load({str(EXAMPLE)!r}), sys.argv[1])"
    for seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        arguments = [sys.executable, "-c", script, tmp_path / f"{seed}.qvg"]
        subprocess.run(arguments, env=environment, check=True)
    assert (tmp_path / "1.qvg").read_bytes() == (tmp_path / "2.qvg").read_bytes()


def test_every_declaration_enters_the_identity_and_no_name_does():
    plain, other = routine("f", 1, [gates.s(0)]), routine("other", 1, [gates.sdg(0)])
    wide = routine("wide", 2, [gates.cp(gates.pi / 2, 0, 1)])

    def identity(**changes):
        changed = evolve(plain, **changes)
        return program(1, [changed.call().on(0)], callees=[other, wide, changed]).id

    variants = [
        {},
        {"generics": (("n", "1"),)},
        {"generics": (("n", "2"),)},
        {"kind": "coherent"},
        {"effects": frozenset({"fence"})},
        {"ports": (Port("q", mode="owned"),)},
        {"adjoint": "other"},
        {"controlled": "wide"},
    ]
    assert len({identity(**changes) for changes in variants}) == len(variants)
    assert identity(name="g", ports=(Port("a"),), span=7) == identity()


def test_a_controlled_routine_repeated_two_to_the_forty_times_stays_symbolic(tmp_path):
    source = qasm3(LOOP)
    assert resources(source).gates == 7 << 40
    result = qvouch.optimize(source, tmp_path / "out.qasm")
    assert result.after.gates <= 4 << 40 and "repeat" in names(result.program.main)
    qvouch.audit(tmp_path / "out.qvr", source=source, output=tmp_path / "out.qasm")


def test_structural_nodes_keep_their_identity_through_a_graph_file():
    seen = set()
    for seed in range(12):
        source = random_program(seed)
        copy = qvouch.loads(qvouch.dumps(source, format="qvg"))
        assert copy.id == source.id and copy.main.body == source.main.body
        seen |= {op.name for each in copy.routines.values() for op in each.body.table}
    assert seen >= set(UNITARY)
    assert qasm3("gate g a { x a; } inv @ g q[0];").id != qasm3("gate g a { x a; } g q[0];").id


@pytest.mark.parametrize("op", [ops.Measure(), ops.Reset(), ops.TargetBoundary(1, 1)])
def test_nothing_irreversible_hides_in_a_unitary_node(op):
    inner = routine("inner", 1, [op.on(*range(1 + op.bit_count))], bits=1)
    node = ops.Adjoint(1, 1, (inner.invocation(),)).on(0, 1)
    for disguise in (inner, evolve(inner, kind="unitary", effects=frozenset())):
        with pytest.raises(InputError, match="WRGR005"):
            verify(program(1, [node], bits=1, callees=[disguise]))


def test_ownership_refuses_use_after_move_and_aliasing():
    for nodes in ([ops.Discard().on(0), gates.h(0)], [gates.cx(1, 1)]):
        with pytest.raises(InputError, match="WRGR003"):
            verify(program(2, nodes))


def test_the_flat_expansion_matches_the_simulator():
    source = qasm3("gate g a, b { sx a; cx a, b; } for int i in [0:1] { inv @ g q[i], q[i + 1]; }")
    flat = qvouch.Circuit.of(step.op.on(*step.wires) for step in expand(source))
    assert np.allclose(oracle.matrix(flat), unitary(source))


def test_an_exact_receipt_links_its_input_to_its_output():
    source = qasm3("gate g a { h a; } g q[0];")
    result = qvouch.optimize(source, passes="inline", require="exact")
    receipt = result.receipts[0]
    assert (receipt.input_graph_id, receipt.output_graph_id) == (source.id, result.program.id)
    assert (receipt.semantic_relation, receipt.step_counts) == ("ExactEquivalent", {"intrinsic": 1})
    qvouch.audit(write_bundle(result.bundle), source=source, output=result.program, require="exact")


def test_missing_stale_and_weaker_evidence_is_rejected():
    source = qasm3("gate g a { h a; } g q[0]; gphase(1);")
    (receipt, *_) = qvouch.optimize(source, passes="inline").receipts
    with pytest.raises(Rejected, match="WTRN00"):
        qvouch.audit(write_bundle(Bundle(source, (evolve(receipt, evidence=()),))))
    with pytest.raises(Rejected, match="WTRN001"):
        qvouch.audit(write_bundle(Bundle(qasm3("gate g a { x a; } g q[0];"), (receipt,))))
    weaker = qvouch.optimize(source, passes="inline", format="qasm2")
    with pytest.raises(Rejected, match="WTRN004"):
        qvouch.audit(write_bundle(weaker.bundle), require="exact")


def drop_rotations(editor):
    for node in editor.nodes("rz"):
        editor.replace([node], [])


def test_an_error_in_a_repeat_is_charged_for_every_round():
    # Dropping rz(d) costs d / 2.
    source = qasm3("for int i in [1:1000000000] { h q[0]; rz(2e-12) q[0]; }")
    error = run(source, drop_rotations, budget="1.1e-3").receipt.guarantee.error
    assert Fraction("1e-3") * Fraction("0.999") <= error <= Fraction("1.01e-3")
    with pytest.raises(Rejected, match="WTRN005"):
        run(source, drop_rotations, budget="9e-4")
    with pytest.raises(Rejected):
        run(source, drop_rotations, require="exact")


def test_a_global_phase_step_below_a_control_is_refused_until_the_callee_is_cloned():
    source = qasm3("gate g a { p(1) a; } gate f a { g a; } ctrl @ f q[0], q[1]; g q[2];")

    def drop_phase(name):
        def step(editor):
            with editor.edit(name) as inner:
                inner.replace(list(inner.nodes()), [gates.rz(1, 0)], evidence="frame")
            editor.apply("drop-phase", routines=(name,))

        return step

    @qvouch.program_pass("clone-first")
    def clone_first(editor):
        with editor.edit(editor.program.main.name) as inner:
            (call,) = inner.apply("clone", list(inner.nodes("call")))
        drop_phase(call.op.parts[0].routine)(editor)

    with pytest.raises(Rejected, match="WTRN004"):
        run(source, qvouch.program_pass("shared")(drop_phase("g")))
    assert_same(source, run(source, clone_first).program, "global-phase")


def test_costs_are_attributed_to_source_routines():
    shares = {share.name: share for share in attribute(qvouch.load(EXAMPLE), "declaration")}
    assert shares["search"].place.startswith("grover.py:")
    assert shares["search"].inclusive["toffoli"] == shares["compare"].exclusive["toffoli"] > 0
    assert shares["search"].exclusive["toffoli"] == 0


def test_a_lowered_gate_is_traced_to_its_source_line(tmp_path, capsys):
    source = qasm3("gate g a, b {\ncz a, b;\n}\nh q[2];\ninv @ g q[0], q[1];")
    qvouch.optimize(source, tmp_path / "out.qasm", passes="inline", gate_set="h,cx")
    lines = (tmp_path / "out.qasm").read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if text.startswith("cx"))
    assert command(["trace", str(tmp_path / "out.qvr"), "--line", str(line)]) == 0
    assert "<string>:5" in capsys.readouterr().out


def test_a_flat_program_loads_as_one_routine():
    source = qvouch.loads('OPENQASM 2.0; include "qelib1.inc"; qreg q[1]; h q[0];')
    assert len(qvouch.loads(qvouch.dumps(source, format="qvg")).routines) == 1


def test_qref_is_no_round_trip():
    first, second = (json.loads(qvouch.dumps(qasm3(f"{g} q[0];"), format="qref")) for g in "hx")
    assert first["program"].pop("meta") != second["program"].pop("meta")
    assert first == second


def test_the_manual_lists_every_rule_and_structural_pass():
    from qvouch.check.intrinsics import PROGRAM_RULES, WINDOW_RULES
    from qvouch_passes.structure import PASSES

    page = (ROOT / "docs" / "hierarchy.md").read_text("utf-8")
    listed = [*WINDOW_RULES, *PROGRAM_RULES, *(each.name for each in PASSES)]
    assert [name for name in listed if f"| `{name}`" not in page] == []


def test_every_trap_keeps_its_meaning_and_most_shrink(traps):
    shrunk = []
    for name in (name for name in TRAPS if name != "vendor-include"):
        with warnings.catch_warnings(action="ignore"):
            source = qvouch.load(traps / name / "input.qasm", loop_bound=4)
            plain = traps / name / "plain.qasm"
            meaning = qvouch.load(plain, loop_bound=4) if plain.exists() else source
        result = qvouch.optimize(source)
        values = {param: 0.3 + place for place, param in enumerate(source.main.params)}
        assert_same(meaning, result.program, "global-phase", values)
        shrunk.append(result.after.gates < result.before.gates)
    assert sum(shrunk) > len(shrunk) / 2
