"""Circuit quality and speed, beside the peers that are installed.

    python benchmarks/peers.py [--all | TABLE ...] [--each] [--repeats 3]

Prints the tables of docs/benchmarks/peers.md. Every qvouch run is a whole process that checks each
step and writes its bundle, and every bundle is audited. Outputs are counted without qvouch.
"""

import argparse
import csv
import importlib.util
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import peer_runs

SHARED = Path(__file__).resolve().parents[2] / "shared"
CIRCUITS = SHARED / "circuits"
NAM_GATES = "h,x,rz,cx"
QVOUCH = (sys.executable, "-m", "qvouch")
TZAP = shutil.which(
    "tzap", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
)
TEN_GATES = (
    "h q[0]; cx q[0],q[1]; t q[1]; cx q[0],q[1]; h q[2]; "
    "cx q[1],q[2]; tdg q[2]; cx q[1],q[2]; t q[1]; t q[1];"
)


class Counts(NamedTuple):
    gates: int
    two_qubit: int
    t_count: int


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def timed(*command: object, repeats: int = 1) -> Usage:
    """The fastest of some runs of a process, which must succeed."""
    usages = []
    for _ in range(repeats):
        # A child's peak memory starts at its parent's, so the parent is a small process.
        launcher = [sys.executable, peer_runs.__file__, "time", *map(str, command)]
        done = subprocess.run(launcher, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        usages.append(Usage(*map(float, done.stdout.split())))
    return min(usages)


def count(circuit: Any) -> Counts:
    """Of a Qiskit circuit. A T gate is any Z rotation by an odd multiple of pi/4."""
    gates = two_qubit = t_count = 0
    for item in circuit.data:
        if item.is_control_flow():
            inner = count(item.operation.blocks[0])
            gates, two_qubit = gates + inner.gates, two_qubit + inner.two_qubit
            t_count += inner.t_count
        elif item.name not in ("measure", "reset", "barrier"):
            gates += 1
            two_qubit += len(item.qubits) == 2
            if item.name in ("rz", "p", "u1"):
                t_count += abs(float(item.params[0]) * 4 / math.pi % 2 - 1) < 1e-6
            t_count += item.name in ("t", "tdg")
    return Counts(gates, two_qubit, t_count)


def baseline(table: str) -> list[dict[str, str]]:
    with (SHARED / "baselines" / f"{table}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def installed(*peers: str) -> list[str]:
    return [peer for peer in peers if (TZAP if peer == "tzap" else importlib.util.find_spec(peer))]


class Bench:
    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        self.folder, self.output = folder, folder / "out.qasm"
        self.each, self.repeats, self.all_peers = arguments.each, arguments.repeats, arguments.all

    def warm_up(self) -> None:
        """Gives every tool compiled bytecode, as an installation by pip would have."""
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(self.folder / "bytecode"))
        source = CIRCUITS / "arithmetic" / "tof_3.qasm"
        self.optimize(source, "--gate-set", NAM_GATES, "--error-budget", "1e-9")
        self.audit(source, "--error-budget", "1e-9")
        for peer in installed("tzap", "qiskit", *(("pytket", "pyzx") if self.all_peers else ())):
            self.peer(peer, source)

    def counts(self) -> Counts:
        return count(peer_runs.load_in_qiskit(self.output))

    def counts_by_line(self) -> Counts:
        """For a long file on one register, with a gate on each line: Qiskit reads one of each."""
        with self.output.open(encoding="utf-8") as file:
            lines = Counter(line.strip() for line in file)
        header = [line for line in lines if line.startswith(("OPENQASM", "include", "qreg"))]
        kinds: dict[str, list[str]] = {}
        for line in lines:
            if line.endswith(";") and line not in header:
                kinds.setdefault(line.partition("[")[0], []).append(line)
        sample, rows = self.folder / "sample.qasm", []
        for alike in kinds.values():
            sample.write_text("\n".join([*header, alike[0]]), encoding="utf-8")
            uses = sum(lines[line] for line in alike)
            rows.append([uses * each for each in count(peer_runs.load_in_qiskit(sample))])
        return Counts(*map(sum, zip(*rows, strict=True)))

    def optimize(self, source: Path, *options: str, repeats: int = 1) -> Usage:
        return timed(*QVOUCH, "optimize", source, "-o", self.output, *options, repeats=repeats)

    def audit(self, source: Path, *options: str, repeats: int = 1) -> Usage:
        files = (self.output.with_suffix(".qvr"), "--source", source, "--output", self.output)
        return timed(*QVOUCH, "audit", *files, *options, repeats=repeats)

    def peer(self, name: str, source: Path, gate_set: str = NAM_GATES, repeats: int = 1) -> Usage:
        if name == "tzap":
            options = ("-O3", "--decompose-ccx", "--decompose-cz")
            return timed(TZAP, source, "-o", self.output, *options, repeats=repeats)
        script = (sys.executable, peer_runs.__file__, name, source, self.output, gate_set)
        return timed(*script, repeats=repeats)

    def _arithmetic_row(self, tool: str) -> list[object]:
        """`tool` is a peer or a preset."""
        ratios, seconds = [], []
        for row in baseline("arithmetic"):
            if row["tool"] != "naive":
                continue
            source = CIRCUITS / "arithmetic" / f"{row['circuit']}.qasm"
            if tool in ("default", "thorough"):
                usage = self.optimize(source, "--pipeline", tool, "--gate-set", NAM_GATES)
                self.audit(source)
            else:
                usage = self.peer(tool, source)
            circuit = peer_runs.load_in_qiskit(self.output)
            found = count(circuit)
            # PyZX writes cz, which is three gates of this set.
            found = found._replace(gates=found.gates + 2 * circuit.count_ops().get("cz", 0))
            naive = (int(row[column]) for column in ("total", "two_qubit", "t_count"))
            ratios.append([mine / theirs for mine, theirs in zip(found, naive, strict=True)])
            seconds.append(usage.seconds)
            if self.each:
                times = f"{usage.seconds:.2f} s, CPU {usage.cpu_seconds:.2f} s"
                print(tool, source.stem, *found, times, file=sys.stderr)
        means = (f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True))
        return [tool, *means, f"{sum(seconds) / len(seconds):.2f}", f"{max(seconds):.2f}"]

    def _arithmetic(self, tools: Sequence[str]) -> None:
        header = ("tool", "gates", "two-qubit", "T", "mean time, s", "longest, s")
        print_table("Arithmetic suite", header, map(self._arithmetic_row, tools))

    def arithmetic(self) -> None:
        slow_peers = ("qiskit", "pytket", "pyzx") if self.all_peers else ()
        self._arithmetic(["default", *installed("tzap", *slow_peers)])

    def thorough(self) -> None:
        self._arithmetic(["thorough"])

    def t_count(self) -> None:
        known: dict[str, int] = {}
        for row in baseline("published"):
            if row["tool"].endswith("noHgadgets"):
                known[row["circuit"]] = min(int(row["t_count"]), known.get(row["circuit"], 1 << 30))

        def measure(name: str) -> Sequence[object]:
            source = CIRCUITS / "arithmetic" / f"{name}.qasm"
            usage = self.optimize(source, "--pipeline", "t-count", "--gate-set", NAM_GATES)
            self.audit(source)
            found = self.counts().t_count
            return name, found, known[name], f"{found / known[name]:.2f}", f"{usage.seconds:.1f}"

        names = [*(f"gf2^{size}_mult" for size in range(4, 11)), "mod5_4"]
        header = ("circuit", "T", "best known", "ratio", "time, s")
        print_table("T-count", header, map(measure, names))

    def qasmbench(self) -> None:
        gate_set, budget = ["u3", "cx"], ("--error-budget", "1e-9")
        results: list[tuple[Counts, Counts, Counts]] = []
        for name in dict.fromkeys(row["circuit"] for row in baseline("qasmbench")):
            source = CIRCUITS / "qasmbench" / f"{name}.qasm"
            usage = self.optimize(source, "--gate-set", ",".join(gate_set), *budget)
            self.audit(source, *budget)
            circuit = peer_runs.load_in_qiskit(source)
            plain, theirs = (count(peer_runs.transpiled(circuit, gate_set, n)) for n in (0, 3))
            results.append((plain, self.counts(), theirs))
            if self.each:
                pairs = (f"{counts.gates}/{counts.two_qubit}" for counts in results[-1])
                print(name, *pairs, f"{usage.seconds:.2f} s", file=sys.stderr)

        def row(tool: str, own: int, other: int) -> Sequence[object]:
            # A circuit that ends with no two-qubit gate counts as one, or the mean would be 0.
            entangled = [counts for counts in results if counts[0].two_qubit]
            gates = geometric_mean(c[own].gates / c[0].gates for c in results)
            links = geometric_mean(max(c[own].two_qubit, 1) / c[0].two_qubit for c in entangled)
            wins = sum(c[own].two_qubit < c[other].two_qubit for c in results)
            return (
                tool,
                f"{gates:.3f}",
                f"{links:.3f}",
                sum(c[own].two_qubit for c in results),
                wins,
            )

        header = ("tool", "gates", "two-qubit", "two-qubit, summed", "files with fewer two-qubit")
        print_table("QASMBench", header, [row("default", 1, 2), row("qiskit", 2, 1)])

    def _large_rows(self, source: Path, peers: Sequence[str], repeats: int) -> list[list[object]]:
        def row(tool: str, counts: Iterable[object], usage: Usage) -> list[object]:
            times = f"{usage.seconds:.2f}", f"{usage.cpu_seconds:.2f}", round(usage.megabytes)
            return [source.stem, tool, *counts, *times]

        usage = self.optimize(source, "--gate-set", NAM_GATES, repeats=repeats)
        rows = [row("default", self.counts_by_line(), usage)]
        rows.append(row("audit", ("", "", ""), self.audit(source, repeats=repeats)))
        for peer in peers:
            usage = self.peer(peer, source, repeats=1 if peer == "qiskit" else repeats)
            rows.append(row(peer, self.counts_by_line(), usage))
        return rows

    def _print_large(self, title: str, rows: Iterable[Sequence[object]]) -> None:
        header = ("circuit", "tool", "gates", "two-qubit", "T", "time, s", "CPU, s", "peak MB")
        print_table(title, header, rows)

    def large(self) -> None:
        sources = [CIRCUITS / "large" / f"{name}.qasm" for name in ("hwb12", "gf2^128_mult")]
        peers = installed("tzap", "qiskit")
        rows = (row for source in sources for row in self._large_rows(source, peers, self.repeats))
        self._print_large("Large circuits", rows)

    def scale(self) -> None:
        source, longer = CIRCUITS / "large" / "hwb12.qasm", self.folder / "hwb12 ten times.qasm"
        header, declaration, body = source.read_text(encoding="utf-8").partition("qreg qubits[20];")
        longer.write_text(header + declaration + body * 10, encoding="utf-8")
        rows = self._large_rows(source, (), self.repeats) + self._large_rows(longer, (), 1)
        self._print_large("Scaling", rows)

    def rotations(self) -> None:
        source, generator = self.folder / "rotations.qasm", random.Random(0)
        lines = ["OPENQASM 2.0;", 'include "qelib1.inc";', "qreg q[20];"]
        for _ in range(100):
            for qubit in range(20):
                lines += [f"{g}({generator.uniform(-3, 3)}) q[{qubit}];" for g in ("ry", "rz")]
            lines += [f"cx q[{qubit}],q[{qubit + 1}];" for qubit in range(19)]
        source.write_text("\n".join(lines), encoding="utf-8")

        def row(tool: str, gate_set: str) -> Sequence[object]:
            if tool == "default":
                usage = self.optimize(source, "--gate-set", gate_set, repeats=self.repeats)
                self.audit(source)
            else:
                usage = self.peer(tool, source, gate_set, self.repeats)
            return gate_set, tool, self.counts().gates, f"{usage.seconds:.2f}"

        rows = (row(tool, s) for s in ("u3,cx", "rz,sx,x,cx") for tool in ("default", "qiskit"))
        print_table("Distinct angles", ("gate set", "tool", "gates", "time, s"), rows)

    def start_up(self) -> None:
        source, repeats = self.folder / "ten.qasm", 3 * self.repeats
        header = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[3];\n'
        source.write_text(header + TEN_GATES.replace("; ", ";\n") + "\n", encoding="utf-8")
        usages = {
            "python -c pass": timed(sys.executable, "-c", "pass", repeats=repeats),
            "default": self.optimize(source, repeats=repeats),
            "audit": self.audit(source, repeats=repeats),
            **{p: self.peer(p, source, repeats=self.repeats) for p in installed("tzap", "qiskit")},
        }
        rows = [(tool, f"{u.seconds:.3f}", f"{u.cpu_seconds:.3f}") for tool, u in usages.items()]
        print_table("A file of ten gates", ("tool", "time, s", "CPU, s"), rows)


QUICK_TABLES = ("arithmetic", "large", "start-up")
TABLES: dict[str, Callable[[Bench], None]] = {
    "arithmetic": Bench.arithmetic,
    "thorough": Bench.thorough,
    "t-count": Bench.t_count,
    "qasmbench": Bench.qasmbench,
    "large": Bench.large,
    "scale": Bench.scale,
    "rotations": Bench.rotations,
    "start-up": Bench.start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--all", action="store_true", help="every table, with the slow peers too")
    parser.add_argument(
        "--each", action="store_true", help="print each circuit's figures to stderr"
    )
    parser.add_argument("--repeats", type=int, default=3, help="timed runs; the fastest counts")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}; choose from {', '.join(TABLES)}")
    if not CIRCUITS.is_dir():
        print(f"skipped: the public circuits are not in {CIRCUITS}")
        return
    if not installed("qiskit"):
        sys.exit("outputs are counted with Qiskit: pip install 'qvouch[benchmarks]'")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments)
        bench.warm_up()
        for table in arguments.tables or (TABLES if arguments.all else QUICK_TABLES):
            TABLES[table](bench)


if __name__ == "__main__":
    main()
