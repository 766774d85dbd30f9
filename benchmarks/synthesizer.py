"""Measures the enumerator, discover and test-pass. See docs/benchmarks/synthesizer.md."""

import argparse
import collections
import itertools
import random
import runpy
import sys
import time
import tracemalloc
from pathlib import Path

from qvouch import synth
from qvouch.plugins.registry import Registry
from qvouch.report.text import table
from qvouch.synth.discovery.rules import discover
from qvouch.synth.fuzzing.campaign import run_campaign
from qvouch.synth.fuzzing.subject import Subject
from qvouch.synth.queries import operations

PLANTED = Path(__file__).parents[1] / "tests" / "synth" / "planted_bugs.py"
EIGHT_PARTS = [
    "h(_)",
    "cx(_, _)",
    "rz(pi / 4, 0, shift=_)",
    "c[_] = measure(_)",
    "if c[_]: _",
    "for i in range(2): _",
    "while bounded(c[_], 2): _",
    "_ + 1",
]
BUDGET, BASIC, DEVICE = {"error_budget": 1e-3}, {"gate_set": "h,x,rz,cx"}, {"target": "line"}
# What each built-in pass needs before it does anything.
SETTINGS = {
    **dict.fromkeys(["snap-angles", "resynthesize-1q", "resynthesize-2q", "clifford-t"], BUDGET),
    **dict.fromkeys(["elide-swaps", "route", "schedule"], DEVICE),
    "known-zeros": {"require": "distribution"},
    "reuse-qubits": {"require": "distribution"},
    "drop-diagonals": {"require": "basis"},
    "lower": BASIC,
    "orient": {"target": "heavy-hex-ecr"},
}
OPTIONS = {"schedule": {"delays": "asap"}}


def enumeration(arguments):
    specification = synth.Specification.parse(EIGHT_PARTS, qubits=3, bits=1)
    started = time.process_time()
    enumerator = synth.Enumerator(specification, max_size=12)
    print(f"{enumerator.count():,} programs, counted in {time.process_time() - started:.2f} s")
    places = random.Random(0).sample(range(enumerator.count()), 5000)
    streams = {
        "from the first": (50_000, enumerator.programs()),
        "from number 10^14": (50_000, enumerator.programs(start=10**14)),
        "at random numbers": (5000, map(enumerator.__getitem__, places)),
    }
    rows = []
    for label, (amount, programs) in streams.items():
        started = time.process_time()
        collections.deque(itertools.islice(programs, amount), 0)
        rows.append([label, round(amount / (time.process_time() - started))])
    print(table(["enumerating", "programs a second"], rows))
    tracemalloc.start()
    programs = synth.Enumerator(specification, max_size=12).programs(start=10**9)
    for total in (20_000, 40_000, 60_000):
        collections.deque(itertools.islice(programs, 20_000), 0)
        print(f"peak memory after {total:,} programs: {tracemalloc.get_traced_memory()[1]:,} bytes")
    tracemalloc.stop()


def discovery(arguments):
    started = time.perf_counter()
    found = discover(["x", "h", "rz", "cx"], qubits=3, size=4)
    seconds = time.perf_counter() - started
    print(
        f"discover: {found.circuits:,} circuits, {len(found.rules)} rules, "
        f"{found.implied} implied, {found.unproved} unproved, in {seconds:.1f} s"
    )


def campaigns(subjects, arguments):
    rows = []
    for subject in subjects:
        if arguments.only and subject.name not in arguments.only:
            continue
        started = time.perf_counter()
        report = run_campaign(subject, seed=arguments.seed, seconds=arguments.seconds)
        seconds, failure = f"{time.perf_counter() - started:.1f}", report.failure
        found = [failure.kind, operations(failure.program)] if failure else ["", ""]
        declined = sum(report.declined.values())
        rows.append([subject.name, report.programs, report.fired, declined, seconds, *found])
        print(*rows[-1], file=sys.stderr)
        if failure and not subject.plugins:
            print(report, flush=True)
    header = ["pass", "programs", "fired", "declined", "seconds", "failure", "operations"]
    print(table(header, rows))
    print(f"{sum(bool(row[5]) for row in rows)} of {len(rows)} passes fail")


def planted(arguments, fixed=False):
    bugs = runpy.run_path(str(PLANTED))["BUGS"]
    campaigns([Subject(bug.name, (str(PLANTED),), {"fixed": fixed}, {}) for bug in bugs], arguments)


def built_in(arguments):
    names = sorted(found.name for found in Registry().all("pass") if found.plugin == "built-in")
    subjects = [Subject(name, (), OPTIONS.get(name, {}), SETTINGS.get(name, {})) for name in names]
    campaigns(subjects, arguments)


PARTS = {
    "enumeration": enumeration,
    "discovery": discovery,
    "planted": planted,
    "fixed": lambda arguments: planted(arguments, fixed=True),
    "built-in": built_in,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS)[:3])
    parser.add_argument("--only", nargs="+", metavar="PASS")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float)
    given = parser.parse_args()
    for part in given.parts:
        PARTS[part](given)
