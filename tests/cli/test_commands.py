import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import structlog
from commands import PLUGIN, circuit, enter, files, qvouch, write
from oracle import distance, load_qasm2
from qiskit.quantum_info import Operator

from qvouch import __version__
from qvouch.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def process(line, **options):
    command = [sys.executable, "-X", "importtime", "-m", "qvouch", *line.split()]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)
    lines = done.stderr.splitlines()
    modules = {line.split("|")[-1].strip() for line in lines if line.startswith("import time")}
    return done.returncode, modules, [line for line in lines if not line.startswith("import time")]


def test_optimize_then_audit():
    circuit("in.qasm", "ccx q[0],q[1],q[2]; t q[0]; cz q[0],q[2]; s q[1];", qubits=3)
    result = qvouch("optimize in.qasm -o out.qasm --gate-set h,x,rz,cx --json").json
    before, after = (load_qasm2(Path(name).read_text()) for name in ("in.qasm", "out.qasm"))
    assert set(after.count_ops()) <= {"h", "x", "rz", "cx"}
    assert result["after"]["gates"] == after.size()
    assert distance(Operator(before).data, Operator(after).data, up_to_phase=True) < 1e-9
    audit = qvouch("audit out.qvr --source in.qasm --output out.qasm --json").json
    for key in ("ok", "relation", "error_bound", "verified", "input_graph_id", "output_graph_id"):
        assert audit[key] == result[key]
    assert audit["source_bound"] and audit["output_bound"]
    assert not qvouch("audit out.qvr --json").json["output_bound"]
    assert qvouch("audit out.qvr --output in.qasm --json", exits=1).json["code"] == "WTRN007"
    qvouch("audit out.qvr --require exact", exits=1)


def test_the_gate_set_holds_whatever_the_pipeline():
    qvouch("optimize adder.qasm -o out.qasm --passes cancel --gate-set rz,sx,cz")
    assert set(load_qasm2(Path("out.qasm").read_text()).count_ops()) <= {"rz", "sx", "cz"}


def test_a_wrong_pass_is_refused_at_its_line_and_nothing_is_written():
    qvouch("optimize in.qasm -o out.qasm --passes cancel")
    before = files()
    failure = qvouch("optimize in.qasm -o out.qasm --plugin plugin.py --passes wrong --json", 1)
    assert "the wrong edit" in PLUGIN.lstrip().splitlines()[failure.json["line"] - 1]
    assert files() == before


def test_the_output_may_replace_the_input():
    shutil.copy("in.qasm", "kept.qasm")
    qvouch("optimize in.qasm -o in.qasm --passes cancel")
    qvouch("audit in.qvr --source kept.qasm --output in.qasm")


def test_a_resource_estimate_is_never_written_as_an_executable():
    line = "optimize in.qasm --plugin plugin.py --passes estimate --require resource-only -o"
    before = files()
    assert "ResourceOnly" in qvouch(f"{line} out.qasm", exits=1).err
    assert files() == before
    assert qvouch(f"{line} out.qvg --json").json["relation"] == "ResourceOnly"
    qvouch("show out.qvr --at 1 -o out.qasm", exits=1)
    qvouch("show out.qvr --at 0 -o out.qasm")


def test_convert_goes_round_the_formats():
    first = qvouch("convert adder.qasm -o a.QVG --json").json["input_graph_id"]
    qvouch("convert a.QVG -o b.qasm --format qasm3 --receipts b.qvr")
    qvouch("audit b.qvr --source adder.qasm --output b.qasm")
    assert Path("b.qasm").read_text().startswith("OPENQASM 3")
    assert qvouch("convert b.qasm -o c.qasm --format qasm2 --json").json["output_graph_id"] == first
    assert not Path("c.qvr").exists()


def test_a_while_loop_needs_a_bound_which_becomes_an_assumption():
    loop = "qubit q; bit c; c = measure q; while (c) { h q; c = measure q; }"
    write("w.qasm", f'OPENQASM 3.0; include "stdgates.inc"; {loop}')
    assert "--loop-bound" in qvouch("optimize w.qasm -o o.qasm --passes cancel", exits=2).err
    assert "within 5" in qvouch("optimize w.qasm -o o.qasm --passes cancel --loop-bound 5").out
    assert "within 5" in qvouch("audit o.qvr --source w.qasm --output o.qasm").out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("optimise in.qasm", "did you mean 'optimize'"),
        ("optimize", "required"),
        ("optimize in.qasm", "-o OUT"),
        ("optimize in.qasm -o o.qasm --sead 1", "--seed"),
        ("optimize in.qasm -o o.qasm --seed one", "one"),
        ("optimize in.qasm -o o.qasm --error-budget nan", "nan"),
        ("optimize in.qasm -o o.qasm --gate-set ''", "empty"),
        ("optimize in.qasm -o o.qasm --format qasm", "qasm3"),
        ("optimize in.qasm -o o.qasm --pipeline defualt", "'default'"),
        ("optimize in.qasm -o o.qasm --pipeline missing.toml", "missing.toml"),
        ("optimize in.qasm -o o.qasm --pipeline default --passes cancel", "both"),
        ("optimize in.qasm -o o.qasm --plugin missing.py", "missing.py"),
        ("optimize missing.qasm -o o.qasm", "missing.qasm"),
        ("optimize in.qasm -o missing/o.qasm", "no folder"),
        ("optimize in.qasm -o .", "is a folder"),
        ("optimize in.qasm -o o.qvr", "same file"),
        ("optimize in.qasm -o plugin.py", ".py"),
        ("optimize in.qasm -o o.qasm --receipts in.qasm", "over the input"),
        ("convert in.qasm -o o.qvg --receipts in.qasm", "over the input"),
        ("audit in.qasm", "in.qasm"),
        ("audit missing.qvr", "missing.qvr"),
        ("show in.qasm", "in.qasm"),
        ("report in.qasm -o page.html", "in.qasm"),
        ("passes cancle", "'cancel'"),
        ("optimize in.qasm out.qasm", "IN -o OUT"),
        ("optimize in.qasm -o o.qasm --gate-set h cx", "a,b,c"),
        ("optimize in.qasm -o o.qasm --preset thorough", "'--pipeline'"),
        ("optimize in.qasm -o o.qasm --passes cancel --passes inline", "twice"),
        ("audit o.qvr --require exact --require basis", "twice"),
        ("optimize in.qasm -o o.qasm --jobs 2", "without --out-dir"),
        ("plan in.qasm --receipts o.qvr", "without -o"),
        ("show o.qvr --limit 3", "without --pass"),
        ("show o.qvr --format qasm3", "without --at"),
        ("show o.qvr --at 0 -o o.qvr", "over the bundle"),
        ("stats in.qasm --set n=3", "without a QREF design"),
        ("convert in.qasm -o /dev/stdout", "share stdout"),
        ("convert in.qasm -o new/", "is a folder"),
        ("convert in.qasm -o -", "share stdout"),
        ("new-plugin missing/mine", "no folder"),
        ("test-pass cancel -o missing/o.qasm", "no folder"),
    ],
)
def test_bad_usage_is_one_json_object_and_changes_nothing(line, words):
    before = files()
    failure = qvouch(f"{line} --json", exits=2).json
    assert failure["ok"] is False and failure["code"] in failure["message"]
    assert words in failure["message"]
    assert files() == before


def test_an_error_names_the_input_as_it_was_given():
    circuit("deep/bad.qasm", "h q[0]; h q[7];")
    assert qvouch("optimize deep/bad.qasm -o o.qasm", exits=2).err.startswith("deep/bad.qasm:5")


def test_an_internal_fault_is_a_message_and_never_a_verdict(monkeypatch):
    monkeypatch.setattr("qvouch.cli.audit.audit", lambda *_, **__: [][0])
    assert qvouch("audit x.qvr --json", exits=3).json["code"] == "CLI004"


def test_control_characters_in_a_name_do_not_reach_the_terminal():
    write("plugin.py", PLUGIN.replace('"pad"', '"pad\\x1b[2J\\nAccepted"'))
    write("p.toml", '[[step]]\npass = "pad\\u001b[2J\\nAccepted"')
    qvouch("optimize in.qasm -o o.qasm --plugin plugin.py --pipeline p.toml")
    for line in ("show o.qvr", "show o.qvr --pass 1", "trace o.qvr --source-line 4"):
        shown = qvouch(line).out
        assert "\x1b" not in shown and "\nAccepted" not in shown and "Accepted" in shown


@pytest.mark.parametrize("name", main.COMMANDS)
def test_every_command_has_help_and_json(name):
    assert "--json" in qvouch(f"{name} --help").out


def test_help_takes_a_command():
    assert qvouch("help audit").out == qvouch("audit --help").out


def test_a_preset_prints_as_a_pipeline_file():
    write("mine.toml", qvouch("passes default").out)
    line = "optimize in.qasm -o o.qasm --json --pipeline"
    assert qvouch(f"{line} mine.toml").json == qvouch(f"{line} default").json


def test_whole_toffolis_get_advice():
    assert "--gate-set" in qvouch("optimize adder.qasm -o o.qasm --passes cancel").out
    assert "--gate-set" not in qvouch("optimize in.qasm -o o.qasm --passes cancel").out


def test_a_json_key_has_one_type_in_every_command():
    lines = [
        "optimize in.qasm -o o.qasm --passes cancel",
        "plan in.qasm -o p.qasm --passes cancel",
        "convert in.qasm -o c.qvg --receipts c.qvr",
        "certify in.qasm o.qasm --receipts e.qvr",
        *("audit o.qvr", "show o.qvr", "show o.qvr --pass 1", "trace o.qvr --line 4"),
        *("diff o.qvr", "report o.qvr -o page.html", "stats in.qasm"),
    ]
    types = {}
    for line in lines:
        for key, value in qvouch(f"{line} --json").json.items():
            assert value is None or types.setdefault(key, type(value)) is type(value), (line, key)


def test_a_program_on_stdout_is_not_followed_by_the_summary():
    qvouch("optimize in.qasm -o o.qasm --passes cancel")
    with Path("piped.qasm").open("w") as file:
        line = "optimize in.qasm -o - --receipts p.qvr --passes cancel"
        code, _, complaints = process(line, stdout=file)
    assert code == 0 and complaints[-1].startswith("Wrote")
    assert Path("piped.qasm").read_text() == Path("o.qasm").read_text()


def test_a_source_is_not_replaced_by_a_lossy_copy():
    qvouch("convert in.qasm -o prog.py --format python")
    before = files()
    assert "FILE003" in qvouch("convert prog.py -o prog.py --format python", exits=2).err
    assert files() == before


def test_version():
    assert qvouch("--version").out == f"qvouch {__version__}\n"


def test_events_are_json_lines():
    try:
        done = qvouch("optimize in.qasm -o o.qasm --passes cancel --log json")
    finally:
        structlog.reset_defaults()
    events = [json.loads(line) for line in done.err.splitlines()]
    assert [event["event"] for event in events[:2]] == ["pass started", "pass finished"]
    assert (events[1]["name"], events[1]["gates"]) == ("cancel", 2)


def test_a_small_run_imports_nothing_heavy_and_an_audit_no_plugin():
    code, modules, _ = process("optimize in.qasm -o out.qasm --gate-set h,x,rz,cx")
    assert code == 0
    heavy = {"rich", "structlog", "cattrs", "numpy", "z3", "igraph", "jinja2"}
    assert not modules & heavy
    code, modules, _ = process("audit out.qvr --source in.qasm --output out.qasm")
    assert code == 0 and "qvouch.check.replay" in modules
    assert not [name for name in modules if "plug" in name or name.startswith("qvouch_passes")]


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    code, _, complaints = process("--help", stdout=writing)
    os.close(writing)
    assert (code, complaints) == (141, [])
