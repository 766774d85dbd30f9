"""Times the compilation of 10,000 lines of `qvouch.lang`, beside Qiskit building the same circuit.

python benchmarks/language.py [--lines N] [--repeats N]
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

QVOUCH = "import qvouch; qvouch.load({path!r})"
WIDTH = 8


def statement(generator: random.Random, structured: bool, earlier: int) -> list[tuple[str, str]]:
    """Lines for qvouch, each with the line that does the same in Qiskit."""
    a, b, c = (f"q[{index}]" for index in generator.sample(range(WIDTH), 3))
    angle = f"pi * {generator.randrange(1, 64)} / 64"
    choices = [
        [(f"h({a})", f"qc.h({a})")],
        [(f"{a} = t({a})", f"qc.t({a})")],
        [(f"cx({a}, {b})", f"qc.cx({a}, {b})")],
        [(f"{a}, {b} = cz({a}, {b})", f"qc.cz({a}, {b})")],
        [(f"ccx({a}, {b}, {c})", f"qc.ccx({a}, {b}, {c})")],
        [(f"rz({angle}, {a})", f"qc.rz({angle}, {a})")],
    ]
    if structured:
        loop = f"for i in range({WIDTH - 1}):"
        gate = "cp(pi / 2**i, q[i], q[i + 1])"
        test = f"with qc.if_test((qc.measure({a}, 0).cargs[0][0], 1)):"
        choices += [
            [(loop, loop), (f"    {gate}", f"    qc.{gate}")],
            [(f"if measure_in_place({a}):", test), (f"    x({b})", f"    qc.x({b})")],
            [(f"with control({a}):", "if True:"), (f"    h({b})", f"    qc.ch({a}, {b})")],
        ]
    if structured and earlier:
        choices.append([("part0(q)", "part0(qc, q)")])
    return generator.choice(choices)


def programs(lines: int, size: int, structured: bool) -> tuple[str, str]:
    """Routines of about `size` lines, and a `main` that calls each."""
    generator = random.Random(0)
    rows = [("from qvouch.lang import *", "from math import pi; from qiskit import QuantumCircuit")]
    count = 0
    while len(rows) + count < lines:
        rows += [
            ("@routine", ""),
            (f"def part{count}(q: qubit[{WIDTH}]):", f"def part{count}(qc, q):"),
        ]
        end = min(len(rows) + size, lines)
        while len(rows) < end:
            new = statement(generator, structured, count)
            rows += [(f"    {ours}", f"    {theirs}") for ours, theirs in new]
        count += 1
    rows += [
        ("@routine", ""),
        (f"def main(q: qubit[{WIDTH}]):", f"qc = QuantumCircuit({WIDTH}, 1)"),
    ]
    rows += [(f"    part{n}(q)", f"part{n}(qc, qc.qubits)") for n in range(count)]
    ours, theirs = ("\n".join(side) + "\n" for side in zip(*rows, strict=True))
    return ours, theirs


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    shapes = {
        "one routine of gates": (options.lines, False),
        "routines of 10 gates": (10, False),
        "routines of 50 lines with loops, branches and calls": (50, True),
    }
    print("| program | lines | qvouch | Qiskit |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.py"), Path(folder, "theirs.py")
        for name, shape in shapes.items():
            for path, text in zip((ours, theirs), programs(options.lines, *shape), strict=True):
                path.write_text(text)
            commands = (["-c", QVOUCH.format(path=str(ours))], [str(theirs)])
            times = [min(cpu_seconds(*c) for _ in range(options.repeats)) for c in commands]
            lines = len(ours.read_text().splitlines())
            print(f"| {name} | {lines:,} | {times[0]:.2f} s | {times[1]:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
