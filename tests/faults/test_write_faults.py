"""A full disk, Ctrl-C or a kill at every point where a command writes."""

import io
import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from commands import circuit, enter, files, qvouch, write

from qvouch.cli.main import run
from qvouch.pipeline import batch

DESIGN = '{"version": "v1", "program": {"name": "top"}}'
RULES = '[[rule]]\nbefore = "x q; x q;"\nafter = ""\n[[rule]]\nbefore = "h q; h q;"\nafter = ""'
WRITERS = [
    "optimize in.qasm -o out.qasm --passes cancel",
    "optimize in.qasm -o fresh.qasm --passes cancel",
    "optimize out.qasm -o out.qasm --passes pad --plugin plugin.py",
    "plan in.qasm -o out.qasm --passes cancel --passes inline",
    "convert in.qasm -o out.qasm",
    "convert in.qasm -o out.qasm --receipts out.qvr",
    "certify in.qasm in.qasm --receipts out.qvr",
    "show out.qvr --at 0 -o old.txt",
    "report out.qvr -o old.txt",
    "bind design.json --bind top=in.qasm -o old.txt",
    "discover --gate-set h,x --qubits 1 --size 2 -o old.txt",
    "new-plugin brand-new",
    "audit out.qvr --export-smt smt",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)
    write("design.json", DESIGN)
    write("rules.toml", RULES)
    write("old.txt", "old")
    circuit("earlier.qasm", "x q[0]; x q[0]; h q[1]; h q[1]; z q[0];")
    qvouch("optimize earlier.qasm -o out.qasm --passes rules.toml")


def visible():
    return {name: data for name, data in files().items() if ".qvouch-" not in name}


def restore(state):
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, data in state.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def run_with(line, at_each_point):
    """Calls back before and after each opening for writing, sync and move, and in mid-write."""

    def surrounded(function):
        def call(*arguments):
            at_each_point()
            function(*arguments)
            at_each_point()

        return call

    def opened(path, mode="r", *arguments, **keywords):
        if "r" in mode:
            return real_open(path, mode, *arguments, **keywords)
        at_each_point()
        file = real_open(path, mode, *arguments, **keywords)

        def in_halves(data, write=file.write):
            write(data[: len(data) // 2])
            file.flush()
            at_each_point()
            write(data[len(data) // 2 :])

        file.write = in_halves
        return file

    real_open = io.open
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(io, "open", opened)
        for name in ("fsync", "replace", "rename"):
            patch.setattr(os, name, surrounded(getattr(os, name)))
        return run(line.split())


def failing_at(point, fault):
    points = count()

    def at_each_point():
        if next(points) == point:
            raise fault

    return at_each_point


@pytest.mark.parametrize("line", WRITERS)
def test_a_fault_leaves_all_the_old_files_or_all_the_new_ones(line):
    old, moments = files(), []
    assert run_with(line, lambda: moments.append(visible())) == 0
    new = files()
    assert new != old and new == visible() and len(moments) >= 6

    # What a kill would leave.
    for moment in moments:
        assert moment.keys() >= old.keys()
        assert all(data in (old.get(name), new[name]) for name, data in moment.items())
        for name in ("out", "fresh"):
            if moment.get(f"{name}.qasm") != old.get(f"{name}.qasm"):
                assert moment[f"{name}.qvr"] == new[f"{name}.qvr"]

    for fault, status in ((OSError(28, "No space left on device"), 2), (KeyboardInterrupt(), 130)):
        for point in range(len(moments)):
            restore(old)
            assert run_with(line, failing_at(point, fault)) == status
            assert files() == (new if point == len(moments) - 1 else old), point


def test_a_batch_that_failed_anywhere_is_mended_by_running_it_again(monkeypatch):
    def here(work, tasks, **_):
        return ((number, work(task)) for number, task in enumerate(tasks))

    monkeypatch.setattr(batch, "run_tasks", here)
    line = "optimize in.qasm --out-dir results --passes cancel"
    qvouch(line.replace("cancel", "inline"))
    old, moments = files(), []
    assert run_with(line, lambda: moments.append(visible())) == 0
    new = files()
    for moment in moments:
        restore(moment)
        qvouch(line)
        assert files() == new != old
