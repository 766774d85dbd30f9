"""Canonical encodings and the SHA-256 identities made from them."""

import hashlib
import json
from collections.abc import Mapping
from enum import Enum
from fractions import Fraction
from typing import Any

import attrs

from qvouch import limits
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Region
from qvouch.ir.ops import Gate, Op, Structural
from qvouch.ir.routine import Routine


def plain(value: Any) -> Any:
    """JSON data for a value. Fields at their defaults are left out, so new ones change no id."""
    # Gates and their angles are most of what is hashed, so they come first.
    if type(value) is Gate:
        params = {"params": [plain(angle) for angle in value.params]} if value.params else {}
        return {"name": value.name, **params}
    if isinstance(value, Angle):
        numbers = {"pi": value.pi, "rational": value.rational}
        terms = {"terms": plain(value.terms)} if value.terms else {}
        return {key: str(number) for key, number in numbers.items() if number} | terms
    if isinstance(value, Enum):
        return value.name.lower().replace("_", "-")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    fields = {"name": value.name} if isinstance(value, Op) else {}
    for field in attrs.fields(type(value)):
        if getattr(value, field.name) != field.default:
            fields[field.name] = plain(getattr(value, field.name))
    return fields


def canonical_json(data: Any) -> bytes:
    return json.dumps(data, sort_keys=True, separators=(",", ":")).encode("ascii")


def digest(domain: str, value: Any, *arrays: memoryview) -> str:
    text = canonical_json(plain(value))
    limits.spend(20 + len(text) // 8)
    hasher = hashlib.sha256(f"qvouch {domain}\n".encode("ascii") + text)
    for array in arrays:
        hasher.update(array)
    return hasher.hexdigest()


def _body_id(routine: Routine, body: Region, ids: Mapping[str, str]) -> str:
    callees = [ids[name] for name in routine.references]
    # Hashing a large body is the cost of an id, and most passes leave most bodies alone.
    known: tuple[Any, str] | None = vars(routine).get("_body_id")
    if known is not None and known[0] == callees:
        return known[1]
    if routine.params:
        body = body.substitute({p: Angle.symbol(f"#{i}") for i, p in enumerate(routine.params)})
    if callees:
        body = body.map_ops(lambda op: op.renamed(ids) if isinstance(op, Structural) else op)
    result = digest("body", [body.table, body.phase, len(body)], body.codes, body.wires)
    vars(routine)["_body_id"] = (callees, result)
    return result


def routine_id(routine: Routine, ids: Mapping[str, str]) -> str:
    """Covers what a caller can observe. Names of ports, parameters and routines are left out,
    except that an opaque routine is known only by its name."""
    runs: list[list[Any]] = []
    for port in routine.wire_ports:
        if runs and runs[-1][:2] == [port.type, port.mode]:
            runs[-1][2] += port.width
        elif port.width:
            runs.append([port.type, port.mode, port.width])
    design = routine.design
    description = {
        "kind": routine.kind,
        "ports": runs,
        "params": len(routine.params),
        "effects": routine.effects,
        "generics": routine.generics,
        "adjoint": None if routine.adjoint is None else ids[routine.adjoint],
        "controlled": None if routine.controlled is None else ids[routine.controlled],
        "design": None if design is None else [design.status, design.specification],
        "opaque": routine.name if routine.body is None else None,
        "body": None if routine.body is None else _body_id(routine, routine.body, ids),
    }
    return digest("routine", description)
