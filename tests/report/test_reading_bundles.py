import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import z3
from commands import HEADER, circuit, enter, qvouch, write
from oracle import distance, load_qasm2
from qiskit.quantum_info import Operator

from qvouch import load, optimize
from qvouch.check.derivation import Derivation
from qvouch.check.receipt import Bundle, issue
from qvouch.formats.bundle import write_bundle
from qvouch.report.trace import Lines

NESTED = f"""{HEADER}gate inner a {{
t a;
}}
gate outer a, b {{
inner a;
cx a, b;
inner b;
}}
qreg q[3];
outer q[0], q[1];
h q[2];
h q[2];
outer q[1], q[2];
"""
KINDS = ("added", "removed", "changed", "renamed")
RULES = """
[[rule]]
name = "xx\\n(assert false)"
before = "x q; x q;"
after = ""

[[rule]]
name = "cz"
before = "h t; cx c, t;"
after = "cz c, t; h t;"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def output_lines():
    return dict(enumerate(Path("out.qasm").read_text().splitlines(), 1))


def back(line):
    return qvouch(f"trace out.qvr --line {line} --json").json


def forward(line):
    return qvouch(f"trace out.qvr --source-line {line} --json").json


def test_show_lists_the_chain_and_says_that_it_checked_nothing():
    result = qvouch("optimize in.qasm -o out.qasm --plugin plugin.py --passes pad,one-pair --json")
    shown = qvouch("show out.qvr --json").json
    assert [(r["pass"], r["resource_delta"]["gates"]) for r in shown["receipts"]][:2] == [
        ("pad", 2),
        ("one-pair", -2),
    ]
    assert shown["output_graph_id"] == result.json["output_graph_id"]
    for line in ("show {}", "show {} --pass 1", "trace {} --line 4", "trace {}", "diff {}"):
        assert "NOT CHECKED" in qvouch(line.format("out.qvr")).out
        assert qvouch(line.format("out.qvr --json")).json["checked"] is False
    for line in ("--pass 0", "--pass 9", "--at 9 -o x.qasm", "--at 1", "-o x.qasm"):
        qvouch(f"show out.qvr {line}", exits=2)


def test_steps_are_drawn_once_for_all_their_uses():
    write("rules.toml", RULES)
    circuit("in.qasm", "x q[0]; x q[0]; h q[1]; cx q[0],q[1]; x q[0]; x q[0];")
    qvouch("optimize in.qasm -o out.qasm --passes rules.toml")
    first, *_ = qvouch("show out.qvr --pass 1 --json").json["steps"]
    assert (first["before"], first["after"], first["uses"]) == ("x w0; x w0;", "(nothing)", 2)
    assert "-[x]-[x]-  =>  ---" in qvouch("show out.qvr --pass 1").out


def test_each_stage_can_be_written_and_means_the_same():
    write("in.qasm", NESTED)
    qvouch("optimize in.qasm -o out.qasm --passes inline,cancel --gate-set rz,sx,cx")
    receipts = qvouch("show out.qvr --json").json["receipts"]
    source = Operator(load_qasm2(NESTED)).data
    for at, receipt in enumerate(receipts, 1):
        qvouch(f"show out.qvr --at {at} -o stage.qvg")
        assert load("stage.qvg").id == receipt["output_graph_id"]
        qvouch(f"show out.qvr --at {at} -o stage.qasm")
        stage = Operator(load_qasm2(Path("stage.qasm").read_text())).data
        assert distance(source, stage, up_to_phase=True) < 1e-9
    assert Path("stage.qasm").read_text() == Path("out.qasm").read_text()


def test_an_inlined_gate_has_its_own_line_and_its_call_path():
    write("in.qasm", NESTED)
    qvouch("optimize in.qasm -o out.qasm --passes inline --gate-set h,rz,cx")
    found = {}
    for number, text in output_lines().items():
        if text.startswith("rz"):
            traced = back(number)
            assert (traced["text"], traced["source"]["line"]) == (text, 4)
            assert traced["routine"] == "inner" and traced["steps"][0]["pass"] == "lower"
            found[tuple(call["line"] for call in traced["call_path"])] = text.split()[-1]
    assert found == {(12, 7): "q[0];", (12, 9): "q[1];", (15, 7): "q[1];", (15, 9): "q[2];"}


def test_a_gate_in_a_routine_that_remains_has_its_callers():
    write("in.qasm", NESTED)
    qvouch("optimize in.qasm -o out.qasm --passes cancel")
    traced = back(next(n for n, text in output_lines().items() if text.strip() == "t a;"))
    assert [call["line"] for call in traced["call_path"]] == [12, 7]
    assert traced["other_callers"] == 2


def test_a_source_line_is_followed_forward():
    write("in.qasm", NESTED)
    qvouch("optimize in.qasm -o out.qasm --passes inline,cancel --gate-set h,rz,cx")
    assert [found["text"] for found in forward(8)["lines"]] == ["cx q[0],q[1];", "cx q[1],q[2];"]
    assert "cx q[1],q[2];" in [found["text"] for found in forward("in.qasm:15")["lines"]]
    assert "cx q[0],q[1];" not in [found["text"] for found in forward(15)["lines"]]
    assert [found["text"] for found in forward(9)["lines"]][-1].endswith("q[2];")
    cancelled = forward(13)
    assert cancelled["lines"] == [] and cancelled["steps"][-1]["pass"] == "cancel"
    assert forward(11)["nodes"] == 0
    for line in ("--source-line 99", "--source-line other.qasm:1", "--line 0", "--line 999"):
        qvouch(f"trace out.qvr {line}", exits=2)


def test_a_gate_that_survives_a_whole_window_step_names_its_own_line():
    angles = {f"0.{n}1": 4 + 4 * n for n in range(5)}
    body = " ".join(f"rz({angle}) q[0]; h q[0]; t q[1]; cx q[1],q[0];" for angle in angles)
    circuit("in.qasm", body)
    qvouch("optimize in.qasm -o out.qasm --passes merge-rotations")
    assert any("frame" in r["evidence"] for r in qvouch("show out.qvr --json").json["receipts"])
    lines = qvouch("trace out.qvr --json").json["lines"]
    assert [entry["text"] for entry in lines] == list(output_lines().values())
    assert all(entry["source"] or entry["reason"] for entry in lines)
    own = {m[1]: e["source"]["line"] for e in lines if (m := re.match(r"rz.(0.+)\)", e["text"]))}
    assert own == angles


@pytest.mark.parametrize("ending", ["", "\n"])
def test_lines_are_found_across_blocks(monkeypatch, ending):
    monkeypatch.setattr(Lines, "BLOCK", 7)
    expected = ["x" * (n * n % 23) for n in range(1, 41)]
    lines = Lines("\n".join(expected) + ending)
    assert [lines[n] for n in range(1, len(lines) + 1)] == expected


def test_lines_are_those_of_the_version_that_was_written():
    qvouch("optimize adder.qasm -o out.qasm --passes cancel --format qasm3")
    assert back(1)["text"] == output_lines()[1] == "OPENQASM 3.0;"


def test_diff_tells_added_removed_changed_and_renamed():
    gates = "gate same a {{h a;}} gate {} a {{s a;}} gate edited a {{{}}} gate {} a {{{} a;}}"
    for name, parts in {"a": ("old", "t a;", "gone", "x"), "b": ("new", "", "come", "y")}.items():
        calls = " ".join(f"{called} q[0];" for called in ("same", parts[0], "edited", parts[2]))
        circuit(f"{name}.qasm", f"{gates.format(*parts)} {calls}")
    found = qvouch("diff a.qasm b.qasm --json").json
    names = {kind: [entry["name"] for entry in found[kind]] for kind in found.keys() & KINDS}
    assert names == dict(zip(KINDS, (["come"], ["gone"], ["edited", "main"], ["new"]), strict=True))
    assert (
        found["changed"][0]["resource_delta"]["t_count"] == found["resource_delta"]["t_count"] == -1
    )
    assert qvouch("diff a.qasm a.qasm --json").json["identical"]


def test_exported_obligations_are_unsatisfiable_and_not_vacuous():
    write("rules.toml", RULES)
    circuit("in.qasm", "x q[0]; x q[0]; h q[1]; cx q[0],q[1]; h q[1];")
    qvouch("optimize in.qasm -o out.qasm --passes rules.toml")
    files = qvouch("audit out.qvr --export-smt smt/deep --json").json["smt_files"]
    assert sorted(Path(file).suffixes[0] for file in files) == [".order"] * 2 + [".rule"] * 2
    for file in files:
        solver = z3.Solver()
        solver.from_file(file)
        assert len(solver.assertions()) == 1 and solver.check() == z3.unsat
        if shutil.which("cvc5"):
            assert subprocess.check_output(["cvc5", file], text=True).strip() == "unsat"


def test_a_bundle_that_meets_another_program_is_explained_from_both_sides():
    write("rules.toml", RULES)
    circuit("a.qasm", "h q[0];")
    circuit("b.qasm", "x q[1]; x q[1]; h q[0];")
    a, b = load("a.qasm"), load("b.qasm")
    forward, backward = Derivation(a), Derivation(b)
    backward.replay(optimize(b, passes="rules.toml").receipts[0].evidence)
    forward.meet(backward)
    Path("m.qvr").write_bytes(write_bundle(Bundle(a, (issue(forward, "certify", "", {}),))))
    assert len(qvouch("audit m.qvr --output b.qasm --export-smt smt --json").json["smt_files"]) == 2
    meeting, step = qvouch("show m.qvr --pass 1 --json").json["steps"]
    assert (meeting["graph_id"], step["places"]) == (b.id, ["b.qasm:4", "b.qasm:5"])
    assert qvouch("diff m.qvr --json").json["resource_delta"]["gates"] == 2
    assert "not derived" in qvouch("trace m.qvr --line 4", exits=2).err
    qvouch("report m.qvr -o page.html")
    page = Path("page.html").read_text("utf-8")
    data = json.loads(re.search('application/json">(.*)</script>', page)[1])
    assert [file["name"] for file in data["files"]] == ["a.qasm", "b.qasm"]
    assert data["output"]["routines"][0]["nodes"][0]["place"] == [1, 6]
