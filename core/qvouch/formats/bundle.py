"""Bundles (.qvr): a source graph and a hash-chained list of receipts. They hold data only."""

import hashlib
from collections.abc import Mapping
from typing import Any, get_args

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import EvidenceKind
from qvouch.check.guarantee import Guarantee
from qvouch.check.receipt import Bundle, Receipt
from qvouch.errors import Rejected
from qvouch.formats.archive import (
    FORMAT_VERSION,
    ArrayReader,
    ArrayWriter,
    read_archive,
    read_json,
    write_archive,
)
from qvouch.formats.graph import GRAPH_FEATURES, features_of, graph_from, graph_members
from qvouch.formats.sections import MEET_FEATURE, SectionWriter, read_evidence
from qvouch.ir.identity import canonical_json, plain

SOURCE = "source/"
ALTERED = "the bundle was altered after it was written; do not rely on it"
# Fields that a receipt's entry in the manifest holds as they are.
_FIELDS = {
    "name": str,
    "input_graph_id": str,
    "transformation_id": str,
    "policy_id": str,
    "policy": dict[str, Any],
    "assumptions": tuple[str, ...],
    "output_graph_id": str,
    "semantic_relation": str,
    "guarantee": Guarantee,
    "resource_delta": dict[str, int],
    "tool_identity": str,
}


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hashes(members: Mapping[str, bytes]) -> dict[str, str]:
    return {name: _sha256(data) for name, data in members.items()}


def _entry(
    receipt: Receipt, prefix: str, members: Mapping[str, bytes], previous: str
) -> dict[str, Any]:
    sources = f"{prefix}sources.bin"
    entry = {field: plain(getattr(receipt, field)) for field in _FIELDS} | {
        "proof_or_validation_evidence": {"steps": receipt.step_counts, "files": _hashes(members)},
        "source_mapping": sources if sources in members else None,
        "previous": previous,
    }
    return entry | {"hash": _sha256(canonical_json(entry))}


def _chain_summary(bundle: Bundle) -> dict[str, Any]:
    total = Guarantee()
    for receipt in bundle.receipts:
        total = total.then(receipt.guarantee)
    return {
        "relation": total.relation,
        "error_bound": total.error_bound,
        "verified": total.verified,
    }


def write_bundle(bundle: Bundle) -> bytes:
    members = graph_members(bundle.source, SOURCE)
    source = {"graph_id": bundle.source.id, "files": _hashes(members)}
    features = features_of(bundle.source.routines.values())
    entries, previous = [], _sha256(canonical_json(source))
    for number, receipt in enumerate(bundle.receipts, 1):
        prefix, own = f"receipts/{number}/", {}
        if receipt.evidence:
            writer = SectionWriter(ArrayWriter(prefix))
            own[f"{prefix}evidence.json"] = canonical_json(writer.evidence(receipt.evidence))
            own |= writer.arrays.members()
            features |= writer.features
        entries.append(_entry(receipt, prefix, own, previous))
        previous = entries[-1]["hash"]
        members |= own
    manifest = {
        "format": "qvouch-bundle",
        "format_version": FORMAT_VERSION,
        "required_features": sorted(features),
        "chain": _chain_summary(bundle) | {"hash": previous},
        "source": source,
        "receipts": entries,
    }
    # The whole program is gone through again after each receipt that changes it.
    size = 600 * len(bundle.source.routines) + bundle.source.main.qubit_count // 2
    size += len(members[f"{SOURCE}graph.json"]) // 4
    return write_archive(manifest, members, size * sum(bool(r.evidence) for r in bundle.receipts))


def _known_features() -> set[str]:
    from qvouch.check.intrinsics import PROGRAM_RULES, WINDOW_RULES
    from qvouch.check.placement import PLACEMENT_RULES

    rules = (f"rule:{name}" for name in (*WINDOW_RULES, *PROGRAM_RULES, *PLACEMENT_RULES))
    kinds = (f"evidence:{kind}" for kind in get_args(EvidenceKind))
    return {*GRAPH_FEATURES, MEET_FEATURE, *rules, *kinds}


def _listed(members: Mapping[str, bytes], hashes: Mapping[str, str]) -> dict[str, bytes]:
    for name, stated in hashes.items():
        limits.spend(len(members.get(name, b"")) >> 8)
        if name not in members or _sha256(members[name]) != stated:
            raise Rejected(
                "WTRN003", f"{name!r:.80} is missing or does not match its hash", ALTERED
            )
    return {name: members[name] for name in hashes}


def _receipt(entry: Mapping[str, Any], prefix: str, members: Mapping[str, bytes]) -> Receipt:
    from qvouch.ir.decoding import structure

    stated = entry["proof_or_validation_evidence"]
    own, name = _listed(members, stated["files"]), f"{prefix}evidence.json"
    return Receipt(
        evidence=read_evidence(read_json(own, name), ArrayReader(own, prefix)) if own else (),
        step_counts=structure(stated["steps"], dict[str, int]),
        **{field: structure(entry[field], kind) for field, kind in _FIELDS.items()},
    )


def _bundle(manifest: Mapping[str, Any], members: Mapping[str, bytes]) -> Bundle:
    limits.RECEIPTS.check(len(manifest["receipts"]))
    source = graph_from(_listed(members, manifest["source"]["files"]), SOURCE)
    receipts, previous = [], _sha256(canonical_json(manifest["source"]))
    for number, entry in enumerate(manifest["receipts"], 1):
        own_hash = _sha256(canonical_json({key: entry[key] for key in entry if key != "hash"}))
        if (entry["previous"], entry["hash"]) != (previous, own_hash):
            raise Rejected("WTRN001", f"the hash chain is broken at receipt {number}", ALTERED)
        receipts.append(_receipt(entry, f"receipts/{number}/", members))
        previous = own_hash
    bundle = Bundle(source, tuple(receipts))
    if manifest["chain"]["hash"] != previous:
        raise Rejected("WTRN001", "the hash chain does not end where the manifest says", ALTERED)
    if manifest["chain"] != _chain_summary(bundle) | {"hash": previous}:
        raise Rejected("WTRN002", "the manifest states another relation than its receipts", ALTERED)
    return bundle


def read_bundle(data: bytes) -> Bundle:
    """Checks the form and the hashes, which anyone can recompute. A replay checks the proofs."""
    with limits.spending(limits.Allowance(len(data))):
        return evolve(_checked_bundle(data), file_bytes=len(data))


def _checked_bundle(data: bytes) -> Bundle:
    from qvouch.check.verifier import verify
    from qvouch.ir.decoding import MALFORMED, malformed

    try:
        manifest, members = read_archive(data, "bundle", _known_features())
        bundle, stated_id = _bundle(manifest, members), manifest["source"]["graph_id"]
    except MALFORMED as error:
        raise malformed(error) from None
    verify(bundle.source)
    if bundle.source.id != stated_id:
        raise Rejected("WTRN001", "the source graph does not have its stated id", ALTERED)
    return bundle
