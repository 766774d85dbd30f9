import signal
from pathlib import Path

import pytest
from attrs import evolve
from commands import enter, files

import qvouch
from qvouch import gates
from qvouch.formats.registry import QASM2
from qvouch.pipeline.result import publish


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


@qvouch.rewrite("search")
def search(editor):
    assert not editor.interrupted
    signal.raise_signal(signal.SIGINT)
    assert editor.interrupted
    editor.replace(list(editor.nodes("x"))[:2], [], evidence="frame")


@qvouch.rewrite("impatient")
def impatient(editor):
    assert not editor.interrupted
    signal.raise_signal(signal.SIGINT)
    signal.raise_signal(signal.SIGINT)


@qvouch.rewrite("deaf")
def deaf(editor):
    signal.raise_signal(signal.SIGINT)


@pytest.fixture
def keyboard():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def test_a_result_can_be_audited_printed_and_saved():
    source = qvouch.load("in.qasm")
    result = qvouch.optimize(source, passes=[("cancel", {"reach": 4})])
    assert (result.before.gates, result.after.gates, result.verified) == (6, 2, True)
    assert qvouch.audit(result.bundle, source=source, output=result.program).ok
    assert qvouch.loads(qvouch.dumps(result.program)).id == result.program.id
    assert qvouch.loads(qvouch.dumps(result.program, format="qvg")).id == result.program.id
    for name in ("saved.qasm", "saved.qvg"):
        result.save(name)
        assert qvouch.audit("saved.qvr", source="in.qasm", output=name).output_bound


def test_passes_may_be_objects_and_a_mistyped_option_is_refused():
    @qvouch.rewrite("double")
    def double(editor):
        for node in list(editor.nodes("h")):
            editor.replace([node], [gates.h(*node.qubits)] * 3, evidence="frame")

    assert qvouch.optimize("in.qasm", passes=[double]).after.gates == 8
    assert qvouch.optimize("in.qasm", passes="double", plugins=[double]).after.gates == 8
    with pytest.raises(qvouch.InputError, match="did you mean 'reach'"):
        qvouch.optimize("in.qasm", passes=[("cancel", {"reech": 4})])


def test_ctrl_c_keeps_the_best_so_far_and_still_meets_the_gate_set(keyboard):
    result = qvouch.optimize("in.qasm", "o.qasm", passes=[search, "cancel"], gate_set="h,x,cz")
    assert result.interrupted
    assert [receipt.name for receipt in result.receipts][:2] == ["search", "lower"]
    assert result.after.by_kind["x"] == 2 and "cx" not in result.after.by_kind
    qvouch.audit("o.qvr", output="o.qasm")


@pytest.mark.parametrize("pass_", [deaf, impatient])
def test_ctrl_c_otherwise_writes_nothing(keyboard, pass_):
    before = files()
    with pytest.raises(KeyboardInterrupt):
        qvouch.optimize("in.qasm", "o.qasm", passes=[pass_])
    assert files() == before


def test_a_writer_that_loses_a_gate_is_caught_before_anything_is_written():
    result, before = qvouch.optimize("in.qasm", passes=[]), files()
    careless = evolve(QASM2, write=lambda program: QASM2.write(program).replace("h q[0];", ""))
    with pytest.raises(qvouch.Rejected, match="reads back as another graph"):
        publish(result, careless, "o.qasm", None)
    assert files() == before


def test_the_bundle_is_in_place_before_the_output(monkeypatch):
    moved, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: (moved.append(b.name), replace(a, b)))
    qvouch.optimize("in.qasm", "o.qasm", passes=[])
    assert moved == ["o.qvr", "o.qasm"]
