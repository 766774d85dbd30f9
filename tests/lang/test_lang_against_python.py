"""Random programs mean what Python itself makes of them, run eagerly on Qiskit's state vectors."""

import math
import os
import random
import sys
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
from qiskit.circuit import library

from qvouch import InputError
from qvouch.analysis import distribution
from qvouch.lang.writer import write_python

HELPERS = """
@routine
def turn(theta: float, q: qubit, times: int = 1):
    for i in range(times):
        ry(theta / (i + 1), q)

@routine
def probe(q: qubit, flip: bool) -> int:
    work = qubit()
    cx(q, work)
    if measure(work) != flip:
        return 2
    ry(0.4, q)
    return 1 + flip

@routine
def exchange(first: qubit @ owned, second: qubit @ owned) -> tuple[qubit, qubit]:
    cx(first, second)
    return second, first

@routine
def main() -> tuple[bool, bool, bool, bool, bool, bool]:
    a, b, qs = ry(1, qubit()), ry(2, qubit()), [ry(0.7, qubit()), qubit()]
    m, n, k, theta, seen = False, measure_in_place(ry(0.9, a)), 1, 0.5, [False, True]
"""
ENDING = """\
    ry(theta + k, b)
    discard(qs[0])
    return m, n, seen[0] != seen[1], measure(a), measure(b), measure(qs[1])
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.measurements = 0

    def qubits(self, indices):
        i = self.pick([*indices, "0"])
        return self.random.sample(["a", "b", f"qs[{i} % 2]", f"qs[({i} + 1) % 2]"], 3)

    def angle(self, indices):
        i = self.pick([*indices, "k", "1"])
        return self.pick(["theta", "0.8", f"pi / 2 ** {i}", f"{i} * 0.3 + m", f"{i} // 2 - theta"])

    def outcome(self, q):
        self.measurements += 1
        return f"measure_in_place({q})" if self.measurements < 4 else "n"

    def test(self, indices):
        i, q = self.pick([*indices, "k"]), self.qubits(indices)[0]
        tests = ["m", "not n", "m ^ n", "m and n", f"{i} % 2 == 1", "0 < k + m < 3", "any(seen)"]
        tests += ["number([m, n]) > 1", "seen[0]"]
        return self.pick(tests) if self.random.random() < 0.8 else f"m or {self.outcome(q)}"

    def simple(self, indices):
        (p, q, r), angle = self.qubits(indices), self.angle(indices)
        i = self.pick([*indices, "1"])
        return self.pick(
            [
                lambda: f"ry({angle}, {p})",
                lambda: f"{p}, {q} = cx(ry({angle}, {p}), {q})",
                lambda: f"turn({angle}, {p}, times={i} % 3)",
                lambda: f"{p}, {q}, {r} = {q}, {r}, {p}",
                lambda: f"{p}, {q} = exchange({p}, {q})",
                lambda: f"{self.pick('mn')} = {self.outcome(p)}",
                lambda: f"seen[{i} % 2] = {self.test(indices)}",
                lambda: "m, n = n, m",
                lambda: f"m = {self.test(indices)}",
                lambda: f"k = (k + {self.pick([i, 'm'])}) % 3",
                lambda: f"k = {i} % 3",
                lambda: f"theta = {angle} if {self.test(indices)} else 0.2",
                lambda: f"theta = {i} / 3",
                lambda: f"k = probe({p}, m) % 3" if self.outcome(p) != "n" else "pass",
                lambda: f"fresh = h(qubit()); cx(fresh, {q}); discard({p}); {p} = fresh",
                lambda: "for one in qs: ry(0.6, one)",
                lambda: f"with control({p}): {q}, {r} = cx({q}, {r})",
            ]
        )()

    def block(self, depth, indices):
        lines = []
        for _ in range(self.random.randint(1, 4 - depth)):
            kind = self.random.random() if depth < 3 else 1
            if kind < 0.15:
                lines += [f"if {self.test(indices)}:", *self.block(depth + 1, indices)]
                lines += ["else:", *self.block(depth + 1, indices)] if kind < 0.08 else []
            elif kind < 0.35:
                bounds = self.pick(["2", "3", "1, 3", "2, 0, -1", *indices])
                index = "ijl"[len(indices)]
                lines += [f"for {index} in range({bounds}):"]
                lines += self.block(depth + 1, [*indices, index])
            elif kind < 0.45:
                lines += [f"while bounded({self.test(indices)}, 2):"]
                lines += self.block(depth + 1, indices)
            else:
                lines.append(self.simple(indices))
        return [f"    {line}" for line in lines]


class Run:
    """One execution by Python, along given outcomes. Any further outcome is the first possible."""

    def __init__(self, outcomes, pending):
        self.state, self.controls, self.rounds = np.ones((), complex), [], Counter()
        self.outcomes, self.position, self.pending = list(outcomes), 0, pending
        self.free = []

    def qubit(self):
        if self.free:
            wire = self.free.pop()
            return self.gate(library.XGate(), wire) if self.measure_in_place(wire) else wire
        self.state = np.stack([self.state, np.zeros_like(self.state)], axis=-1)
        return self.state.ndim - 1

    def gate(self, gate, *wires):
        gate = gate.control(1, annotated=False) if self.controls else gate
        axes = [*self.controls, *wires][::-1]
        moved = np.moveaxis(self.state, axes, range(len(axes)))
        result = (gate.to_matrix() @ moved.reshape(1 << len(axes), -1)).reshape(moved.shape)
        self.state = np.moveaxis(result, range(len(axes)), axes)
        return wires if len(wires) > 1 else wires[0]

    def measure_in_place(self, wire):
        if self.position == len(self.outcomes):
            possible = [v for v in (0, 1) if np.linalg.norm(self.state.take(v, wire)) > 1e-9]
            self.pending += [[*self.outcomes, value] for value in possible[1:]]
            self.outcomes.append(possible[0])
        outcome, self.position = self.outcomes[self.position], self.position + 1
        np.moveaxis(self.state, wire, 0)[1 - outcome] = 0
        return bool(outcome)

    def measure(self, wire):
        self.free.append(wire)
        return self.measure_in_place(wire)

    def bounded(self, condition, rounds):
        line = sys._getframe(1).f_lineno
        self.rounds[line] = self.rounds[line] + 1 if condition and self.rounds[line] < rounds else 0
        return self.rounds[line] > 0

    @contextmanager
    def control(self, wire):
        self.controls.append(wire)
        yield
        self.controls.pop()

    def names(self):
        methods = ("qubit", "measure", "measure_in_place", "bounded", "control")
        return {name: getattr(self, name) for name in methods} | {
            "routine": lambda function: function,
            "discard": self.free.append,
            "number": lambda bits: sum(bit << i for i, bit in enumerate(bits)),
            "pi": math.pi,
            "h": lambda q: self.gate(library.HGate(), q),
            "cx": lambda c, t: self.gate(library.CXGate(), c, t),
            "ry": lambda theta, q: self.gate(library.RYGate(theta), q),
        }


def by_python(text):
    code = compile(f"from __future__ import annotations\n{text}", "program", "exec")
    chances, pending, runs = Counter(), [[]], 0
    while pending:
        if (runs := runs + 1) > 300:
            return None
        run = Run(pending.pop(), pending)
        scope = run.names()
        exec(code, scope)
        result = scope["main"]()
        chances[tuple(map(int, result))] += np.linalg.norm(run.state) ** 2
    return chances


def by_qvouch(program):
    chances = Counter()
    for bits, chance in distribution(program).items():
        chances[tuple(map(int, bits[::-1][:6]))] += chance
    return chances


def test_random_programs(build):
    count, compared = int(os.environ.get("QVOUCH_TEST_PROGRAMS", 40)), 0
    for seed in range(count):
        text = HELPERS + "\n".join(Writer(seed).block(0, [])) + "\n" + ENDING
        try:
            program = build(text)
        except InputError as error:
            assert "runs for more than" in error.cause, f"{text}\n{error}"
            continue
        if (expected := by_python(text)) is None:
            continue
        for compiled in (program, build(write_python(program))):
            found = by_qvouch(compiled)
            for key in expected.keys() | found.keys():
                assert found[key] == pytest.approx(expected[key], abs=1e-9), f"{seed}\n{text}"
        compared += 1
    assert compared > count / 2
