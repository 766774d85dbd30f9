"""Forges steps of every kind, in bundles whose ids and hashes are all correct, and holds the
auditor's verdict against an independent simulator.

For a long run, with counts: QVOUCH_FORGERIES=4000 pytest -s tests/soundness
"""

import os
import random
from collections import Counter
from fractions import Fraction
from itertools import count
from unittest import mock

import pytest
import reference
from attrs import evolve
from honest import CASES, honest_step
from mutation import changed

import qvouch
from qvouch.check import workspace
from qvouch.check.claims import Verdict
from qvouch.check.derivation import Derivation
from qvouch.check.guarantee import Level
from qvouch.check.intrinsics import PROGRAM_RULES, WINDOW_RULES
from qvouch.check.placement import PLACEMENT_RULES
from qvouch.check.receipt import Bundle, issue
from qvouch.check.replay import replay
from qvouch.check.verifier import verify
from qvouch.formats.bundle import read_bundle, write_bundle

FORGERIES = int(os.environ.get("QVOUCH_FORGERIES", "25"))
# Runs that start far apart share no case, so a long one can be made in parts.
FIRST_SEED = int(os.environ.get("QVOUCH_FIRST_SEED", "0"))
FORGERIES_OF_EACH_STEP = 6 if FORGERIES < 1000 else 20
REAL_DECIDE = workspace.decide


def credulous(claim, window, table):
    try:
        return REAL_DECIDE(claim, window, table)
    except qvouch.Rejected:
        if any(p.routine not in table.routines for op in claim.after.table for p in op.parts):
            raise
        level = Level.GLOBAL_PHASE if claim.evidence == "frame" and not claim.exact else Level.EXACT
        return Verdict(level, max(claim.error, Fraction(0)))


def reissued(source, receipt):
    """The receipt and output that a checker which believed every claim would give."""
    derivation = Derivation(source)
    with mock.patch.object(workspace, "decide", credulous):
        derivation.replay(receipt.evidence)
    made = issue(derivation, receipt.name, receipt.transformation_id, receipt.policy)
    return evolve(made, evidence=receipt.evidence), derivation.program


def forged(source, receipt, rng):
    """A changed source, proof or guarantee, and the output if the steps can be carried out."""
    what = rng.choices(["source", "evidence", "guarantee"], [3, 6, 1])[0]
    if what == "source":
        source = changed(source, rng)
        verify(source)
    elif what == "evidence":
        receipt = evolve(receipt, evidence=changed(receipt.evidence, rng))
    try:
        receipt, output = reissued(source, receipt)
    except qvouch.QvouchError:
        return source, evolve(receipt, input_graph_id=source.id), None
    if what == "guarantee":
        guarantee = changed(receipt.guarantee, rng)
        receipt = evolve(receipt, guarantee=guarantee, semantic_relation=guarantee.relation)
    return source, receipt, output


def audited_output(data):
    try:
        ((_, output),) = replay(read_bundle(data))
    except qvouch.QvouchError:
        return None
    return output


def judge(source, receipt, output, data):
    accepted = audited_output(data)
    if accepted is None and output is None:
        return "refused: cannot be carried out"
    try:
        true = reference.holds(source, accepted or output, receipt.guarantee)
    except reference.TooLarge:
        return "too large to simulate"
    if accepted is None:
        return "refused: true, but not proved" if true else "refused: wrong"
    return "accepted: true" if true else "WRONGLY ACCEPTED"


@pytest.mark.parametrize("kind", CASES)
def test_no_forgery_is_wrongly_accepted(kind):
    verdicts = Counter()
    for seed in count(FIRST_SEED):
        assert seed - FIRST_SEED < 50 * FORGERIES, "too few programs allow this kind of step"
        if verdicts.total() >= FORGERIES:
            break
        step, rng = honest_step(kind, seed), random.Random(seed)
        if step is None:
            continue
        seen = {write_bundle(Bundle(step[0], step[1:]))}
        assert judge(*step, None, *seen) in ("accepted: true", "too large to simulate"), seed
        for _ in range(FORGERIES_OF_EACH_STEP):
            try:
                source, receipt, output = forged(*step, rng)
                data = write_bundle(Bundle(source, (receipt,)))
            except qvouch.InputError:  # the change made something that no file can hold
                continue
            if data not in seen:
                seen.add(data)
                verdicts[judge(source, receipt, output, data)] += 1
                assert not verdicts["WRONGLY ACCEPTED"], seed
    print(f"\n{kind}: {dict(sorted(verdicts.items()))}")
    assert verdicts["accepted: true"] < verdicts.total()


def test_every_rule_is_forged():
    assert {*WINDOW_RULES, *PROGRAM_RULES, *PLACEMENT_RULES} <= CASES.keys()
