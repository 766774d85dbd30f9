"""Random programs on basis states: the graph that is read against a direct run of the same text.

Each piece is a text with a function that runs it on the variables in scope, which are lists.
"""

import operator
import os
import random

from qvouch import InputError
from qvouch.formats.qasm import read_qasm

ROUNDS = int(os.environ.get("QVOUCH_FUZZ_ROUNDS", "250")) // 10
OPERATORS = {"&&": operator.and_, "||": operator.or_, "^": operator.xor, "==": operator.eq}
OPERATORS |= {"!=": operator.ne, "<": operator.lt, ">=": operator.ge}


class Generator:
    def __init__(self, rng):
        self.rng, self.subroutines, self.locals = rng, {}, 0

    def place(self, registers, indices):
        name, shift = self.rng.choice(registers), self.rng.randrange(2)
        if not indices or self.rng.random() < 0.4:
            return f"{name}[{shift}]", lambda v: (v[name], shift)
        i = self.rng.choice(indices)
        return self.rng.choice(
            [
                (f"{name}[{i} - {shift}]", lambda v: (v[name], v[i] - shift)),
                (f"{name}[({i} + {shift}) % 2]", lambda v: (v[name], (v[i] + shift) % 2)),
            ]
        )

    def test(self, bits, indices, depth=1):
        rng, kind = self.rng, self.rng.randrange(4 if depth else 2)
        if kind == 0:
            text, place = self.place(bits, indices)
            return text, lambda v: operator.getitem(*place(v))
        if kind == 1:
            name, mark, n = rng.choice(bits), rng.choice(["==", "!=", "<", ">="]), rng.randrange(5)
            return f"({name} {mark} {n})", lambda v: OPERATORS[mark](v[name][0] + 2 * v[name][1], n)
        (a, first), (b, second) = (self.test(bits, indices, depth - 1) for _ in range(2))
        if kind == 2:
            return f"!{a}", lambda v: not first(v)
        mark = rng.choice(["&&", "||", "^", "==", "!="])
        return f"({a} {mark} {b})", lambda v: OPERATORS[mark](first(v), second(v))

    def value(self, bits):
        """The right side of an assignment to two bits."""
        name, other = self.rng.choices(bits, k=2)
        choices = [
            (name, lambda v: v[name]),
            ('"10"', lambda v: [0, 1]),
            ("measure q", lambda v: v["q"]),
            ("measure q[1:-1:0]", lambda v: v["q"][::-1]),
        ]
        for callee, run in self.subroutines.items():
            choices += [
                (f"{callee}(q, {name}, {other})", lambda v, f=run: f(v["q"], v[name], v[other])),
                (f'{callee}(q, "01", {other})', lambda v, f=run: f(v["q"], [1, 0], v[other])),
            ]
        return self.rng.choice(choices)

    def statement(self, bits, indices, depth):
        rng, kind = self.rng, self.rng.randrange(8 if depth else 5)
        (qubit, source), (bit, target) = self.place("q", indices), self.place(bits, indices)
        condition, holds = self.test(bits, indices)
        if kind == 0:
            return f"x {qubit};", lambda v: operator.setitem(*source(v), 1 - measured(source, v))
        if kind == 1:
            text = f"{bit} = measure {qubit};"
            return text, lambda v: operator.setitem(*target(v), measured(source, v))
        if kind == 2:
            return f"{bit} = bool({condition});", lambda v: operator.setitem(*target(v), holds(v))
        if kind == 3:
            name, (text, value) = rng.choice(bits), self.value(bits)
            return f"{name} = {text};", lambda v: operator.setitem(v[name], slice(2), value(v))
        if kind == 4:
            self.locals += 1
            name, (text, value) = f"m{self.locals}", self.value(bits)
            bits.append(name)
            if rng.random() < 0.5:
                return f"bit[2] {name};", lambda v: v.update({name: [0, 0]})
            return f"bit[2] {name} = {text};", lambda v: v.update({name: list(value(v))})
        if kind == 5:
            (a, then), (b, other) = (self.block(list(bits), indices, depth - 1) for _ in range(2))
            text = f"if ({condition}) {{ {a} }} else {{ {b} }}"
            return text, lambda v: (then if holds(v) else other)(v)
        name, (span, values) = f"i{depth}", rng.choice([("0:1", (0, 1)), ("1:-1:0", (1, 0))])
        text, body = self.block(list(bits), [*indices, name], depth - 1)
        text = f"for int {name} in [{span}] {{ {text} }}"
        return text, lambda v: [body({**v, name: n}) for n in values]

    def block(self, bits, indices, depth):
        pieces = [self.statement(bits, indices, depth) for _ in range(self.rng.randint(1, 4))]
        return " ".join(text for text, _ in pieces), lambda v: [run(v) for _, run in pieces]

    def subroutine(self, name):
        bits = ["a", "b"]
        text, body = self.block(bits, [], 1)
        result, value = self.value(bits)

        def run(qubits, first, second):
            variables = {"q": qubits, "a": list(first), "b": list(second)}
            body(variables)
            return value(variables)

        self.subroutines[name] = run
        return f"def {name}(qubit[2] q, bit[2] a, bit[2] b) -> bit[2] {{ {text} return {result}; }}"


def measured(place, variables):
    return operator.getitem(*place(variables))


def run_graph(program, name, wires, state):
    for node in program.routines[name].body:
        op, on = node.op, [wires[wire] for wire in node.wires]
        runs = [(part, part.ports) for part in op.parts]
        if op.name in ("x", "measure", "set_bit"):
            old = state[on[0]]
            state[on[-1]] = op.value if op.name == "set_bit" else old ^ (op.name == "x")
        elif op.name == "conditional":
            number = sum(state[on[bit]] << n for n, bit in enumerate(op.condition.bits))
            compare = {**OPERATORS, ">": operator.gt, "<=": operator.le}[op.condition.comparator]
            runs = runs[:1] if compare(number, op.condition.value) else runs[1:]
        elif op.name == "repeat":
            runs = [(op.parts[0], ports) for ports in op.rounds] or runs * op.count
        for part, ports in runs:
            run_graph(program, part.routine, [on[port] for port in ports], state)


def test_bits_are_copied_cleared_and_scoped_as_the_text_says():
    read = 0
    for seed in range(ROUNDS):
        generator = Generator(random.Random(seed))
        lines = ['include "stdgates.inc"; qubit[2] q; bit[2] c; bit[2] d;']
        lines += [generator.subroutine(name) for name in "fg"]
        body, run = generator.block(["c", "d"], [], 2)
        text = "\n".join([*lines, "c = measure q; x q[0];", body])
        try:
            program = read_qasm(text)
        except InputError as error:
            assert error.code == "QASM004", text
            continue
        read += 1
        for first, second in ((0, 0), (0, 1), (1, 0), (1, 1)):
            wanted = {"q": [1 - first, second], "c": [first, second], "d": [0, 0]}
            run(wanted)
            state = [first, second, *[0] * program.main.bit_count]
            run_graph(program, program.main.name, range(len(state)), state)
            assert state[:6] == wanted["q"] + wanted["c"] + wanted["d"], text
    print(f"{read} of {ROUNDS} programs read")
    assert read > ROUNDS * 0.8
