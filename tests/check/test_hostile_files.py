"""A file's work is bounded as a whole, whatever it is spent on."""

import forging
import hostile
import pytest
import specimens
from building import program, routine

import qvouch
from qvouch import InputError, limits
from qvouch import gates as g
from qvouch.formats.bundle import read_bundle, write_bundle
from qvouch.formats.graph import read_graph, write_graph
from qvouch.report.history import History

UNITS = 100_000


@pytest.fixture
def small_allowance(set_limit):
    set_limit(limits.FILE_WORK, UNITS)
    set_limit(limits.WORK_PER_BYTE, 0)


@pytest.mark.parametrize("case", hostile.CASES)
def test_vast_work_is_refused(case, small_allowance):
    with pytest.raises(InputError, match=r"FILE_WORK|LIMIT_WIRES"):
        qvouch.audit(case(0.02))


def test_a_history_is_bounded_too(small_allowance):
    bundle = read_bundle(hostile.long_replacement(0.02))
    with pytest.raises(InputError, match="FILE_WORK"):
        History(bundle)


def test_deep_nesting_is_no_crash():
    with pytest.raises(qvouch.QvouchError):
        qvouch.audit(hostile.deep_inversion(1))


def test_each_byte_adds_to_the_allowance(set_limit):
    data = write_graph(specimens.every_node())
    set_limit(limits.FILE_WORK, 0)
    assert read_graph(data).id == specimens.every_node().id
    set_limit(limits.WORK_PER_BYTE, 0)
    with pytest.raises(InputError, match="FILE_WORK"):
        read_graph(data)


@pytest.mark.parametrize("kind", ["arrays", "receipts"])
def test_a_repetitive_honest_bundle_is_padded_to_earn_its_work(kind, monkeypatch):
    monkeypatch.setattr(limits, "FILE_WORK", limits.FILE_WORK._replace(default=UNITS // 5))
    inner = [routine(f"r{n}", 1, [g.x(0)]) for n in range(1 if kind == "arrays" else 300)]
    calls = [each.call().on(0) for each in inner]
    source = program(1, [g.h(0)] * 300_000 * (kind == "arrays") + calls, callees=inner)
    tidy = qvouch.program_pass("tidy")(lambda editor: editor.apply("erase-declarations"))
    result = qvouch.optimize(source, passes=[tidy] * (6 if kind == "receipts" else 1))
    data = write_bundle(result.bundle)
    assert qvouch.audit(data).output_graph_id == result.program.id
    members = forging.unpack(data)
    del members["padding"]
    with pytest.raises(InputError, match="FILE_WORK"):
        qvouch.audit(forging.pack(members))


def test_only_work_for_a_file_is_counted(set_limit):
    bundle = specimens.every_evidence()
    read = read_bundle(write_bundle(bundle))
    set_limit(limits.FILE_WORK, 0)
    set_limit(limits.WORK_PER_BYTE, 0)
    with pytest.raises(InputError, match="FILE_WORK"):
        qvouch.audit(read, error_budget=1e-3)
    assert qvouch.audit(bundle, error_budget=1e-3).ok
