"""Fuzzes the readers of graph files and bundles. QVOUCH_FUZZ_ROUNDS asks for a longer run."""

import copy
import os
import random
from pathlib import Path

import forging
import pytest
import specimens

import qvouch
from qvouch.formats.bundle import write_bundle
from qvouch.formats.graph import read_graph, write_graph

ROUNDS = int(os.environ.get("QVOUCH_FUZZ_ROUNDS", "150"))
GOLDEN = sorted((Path(__file__).parents[1] / "release" / "golden").glob("*/*.qvr"))
ODD_VALUES = [
    *(
        None,
        True,
        False,
        0,
        1,
        -1,
        2,
        7,
        1 << 31,
        1 << 63,
        -(1 << 200),
        10**3000,
        0.5,
        float("nan"),
    ),
    *("", "main", "0", "-1", "1/0", "1e999999999", "9" * 5000, "\ud800", "../x", [], {}, [[]], [0]),
]


def places(data):
    """Each container in some JSON data, with each of its keys."""
    keys = range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
    for key in keys:
        yield data, key
        yield from places(data[key])


def damage(members, rng):
    name = rng.choice(sorted(members))
    if isinstance(members[name], bytes):
        data = bytearray(members[name])
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.choice(
            [b"", b"\1", b"\2", rng.randbytes(1)]
        )
        members[name] = bytes(data)
        return
    found = list(places(members[name]))
    (holder, key), (other, other_key) = rng.choice(found), rng.choice(found)
    choice = rng.random()
    if choice < 0.15:
        del holder[key]
    elif choice < 0.3 and isinstance(holder, dict):
        holder[str(other_key)] = copy.deepcopy(other[other_key])
    elif choice < 0.55:
        alike = [h[k] for h, k in found if type(h[k]) is type(holder[key])]
        holder[key] = copy.deepcopy(rng.choice(alike))
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))


def damaged_copies(data, seed, rounds=ROUNDS):
    rng, members = random.Random(seed), forging.unpack(data)
    for _ in range(rounds):
        if rng.random() < 0.1:
            at = rng.randrange(len(data))
            yield data[:at] + rng.choice([b"", rng.randbytes(1) + data[at + 1 :]])
            continue
        changed = copy.deepcopy(members)
        damage(changed, rng)
        try:
            yield forging.rehash(changed)
        except (LookupError, TypeError, AttributeError):  # it has no chain to hash
            yield forging.pack(changed)


def test_a_damaged_graph_is_refused_or_is_the_same_graph():
    source, refused = specimens.every_node(), 0
    for data in damaged_copies(write_graph(source), 0):
        try:
            assert read_graph(data).id == source.id
        except qvouch.QvouchError as error:
            refused += bool(str(error).encode())
    assert refused > ROUNDS / 2


@pytest.mark.parametrize("seed", [0, 1])
def test_a_damaged_bundle_is_refused_or_proves_the_same(seed):
    bundle, refused = specimens.every_evidence(), 0
    for data in damaged_copies(write_bundle(bundle), seed):
        try:
            result = qvouch.audit(data, error_budget=1e-3)
        except qvouch.QvouchError as error:
            refused += bool(str(error).encode())
            continue
        assert result.input_graph_id == bundle.source.id
        assert result.output_graph_id in [receipt.output_graph_id for receipt in bundle.receipts]
    assert refused > ROUNDS / 2


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_damage_to_any_kind_of_step_is_refused_or_changes_nothing(path):
    anything = {"require": "resource-only", "error_budget": 1, "allow_unverified": True}
    whole, refused = qvouch.audit(path, **anything), 0
    for data in damaged_copies(path.read_bytes(), path.stem, ROUNDS // 5):
        try:
            result = qvouch.audit(data, **anything)
        except qvouch.QvouchError as error:
            refused += bool(str(error).encode())
            continue
        reached = [whole.input_graph_id, *(receipt.output_graph_id for receipt in whole.receipts)]
        assert result.input_graph_id == whole.input_graph_id
        assert result.output_graph_id in reached
    assert refused
