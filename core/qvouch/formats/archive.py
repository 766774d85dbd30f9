"""The zip container of graph files and bundles: JSON documents, and the arrays they point into."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from qvouch import limits
from qvouch.errors import InputError
from qvouch.ir.circuit import frozen_array

MANIFEST = "manifest.json"
FORMAT_VERSION = 1
# Each kind of array has a member of its own, and one of these item types.
POOLS = {"codes": "i", "wires": "i", "spans": "q", "sources": "i", "steps": "i"}
ITEM_BYTES = {"i": 4, "q": 8}
DAMAGED = "the file is damaged; get it again from its source"
_RIGHT_FILE = {
    "graph": "give a .qvg file that qvouch wrote",
    "bundle": "give the .qvr file that optimize wrote beside its output",
}


class ArrayWriter:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._pools = {pool: bytearray() for pool in POOLS}

    def add(self, pool: str, numbers: memoryview) -> int:
        """Appends an array to its pool, and returns its length."""
        self._pools[pool] += numbers
        return len(numbers)

    def members(self) -> dict[str, bytes]:
        """Each pool as byte planes: all lowest bytes, then all second bytes... That packs well."""
        members = {}
        for pool, data in self._pools.items():
            size = ITEM_BYTES[POOLS[pool]]
            if data:
                members[f"{self._prefix}{pool}.bin"] = b"".join(data[i::size] for i in range(size))
        return members


class ArrayReader:
    """Hands out each pool's arrays in the order that they were written, so none is used twice."""

    def __init__(self, members: Mapping[str, bytes], prefix: str) -> None:
        self._pools = {}
        for pool, typecode in POOLS.items():
            planes, size = members.get(f"{prefix}{pool}.bin", b""), ITEM_BYTES[typecode]
            data, count = bytearray(len(planes)), len(planes) // size
            for i in range(size):
                data[i::size] = planes[i * count : (i + 1) * count]
            self._pools[pool] = frozen_array(bytes(data), typecode)

    def take(self, pool: str, count: int) -> memoryview:
        left = self._pools[pool]
        if type(count) is not int or not 0 <= count <= len(left):
            raise ValueError(f"an array reaches past the end of {pool}.bin")
        self._pools[pool] = left[count:]
        return left[:count]

    def finish(self) -> None:
        if any(self._pools.values()):
            raise ValueError("there are arrays that nothing uses")


def _padding(members: Mapping[str, bytes], work: int, packed: int) -> int:
    """A reader allows work by the size of a file, so a repetitive one must not pack too well."""
    for name, data in members.items():
        work += 2 * len(data) if name.endswith("json") else len(data) // 3
    return (work - limits.FILE_WORK.default // 2) // limits.WORK_PER_BYTE.default - packed


def write_archive(
    manifest: Mapping[str, Any], members: Mapping[str, bytes], further_work: int = 0
) -> bytes:
    """`further_work` is what checking the file takes beyond work in proportion to its members."""

    def add(name: str, data: bytes, method: int) -> None:
        # The default date is fixed; the system is not.
        entry = zipfile.ZipInfo(name)
        entry.create_system, entry.external_attr = 3, 0o644 << 16
        archive.writestr(entry, data, method, compresslevel=1)

    buffer = io.BytesIO()
    members = {MANIFEST: (json.dumps(manifest, indent=1) + "\n").encode("ascii"), **members}
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            add(name, data, zipfile.ZIP_DEFLATED)
        if (missing := _padding(members, further_work, buffer.tell())) > 0:
            add("padding", bytes(missing), zipfile.ZIP_STORED)
    return buffer.getvalue()


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two equal keys counts, so there must be none."""
    data = dict(pairs)
    if len(data) < len(pairs):
        raise ValueError("an object has a key twice")
    return data


def read_json(members: Mapping[str, bytes], name: str) -> Any:
    text = members[name]
    # Each of these starts a value, which takes far more memory than its text.
    limits.spend(3 * sum(map(text.count, (b",", b"[", b"{"))))
    return json.loads(text.decode("utf-8-sig"), object_pairs_hook=_unique_keys)


def _unpack(data: bytes, kind: str) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            unpacked = sum(entry.file_size for entry in entries)
            limits.UNPACKED_BYTES.check(unpacked)
            limits.spend(unpacked // 12)
            limits.JSON_BYTES.check(
                sum(e.file_size for e in entries if e.filename.endswith("json"))
            )
            methods = {entry.compress_type for entry in entries}
            if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise ValueError("a member is not stored or deflated")
            # Reading a stated size never inflates more than that.
            members = {e.filename: archive.open(e).read(e.file_size) for e in entries}
            if len(members) < len(entries):
                raise ValueError("two members have the same name")
            return members
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError) as error:
        cause = f"this is not a qvouch {kind}, or not a whole one ({error!s:.200})"
        raise InputError("QVFF001", cause, _RIGHT_FILE[kind]) from None


def read_archive(
    data: bytes, kind: str, features: Iterable[str]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and all members, if this release knows the version and every feature."""
    members = _unpack(data, kind)
    manifest = read_json(members, MANIFEST) if MANIFEST in members else {}
    if manifest.get("format") != f"qvouch-{kind}":
        cause = f"this is not a qvouch {kind}: its format is {manifest.get('format')!r:.60}"
        raise InputError("QVFF001", cause, _RIGHT_FILE[kind])
    remedy = "open it with the release of qvouch that wrote it, or a later one"
    if manifest["format_version"] != FORMAT_VERSION:
        cause = f"format version {manifest['format_version']!r:.60} is unknown to this release"
        raise InputError("QVFF003", cause, remedy)
    unknown = set(manifest["required_features"]) - set(features)
    if unknown:
        cause = f"it requires features unknown to this release: {sorted(unknown)!r:.200}"
        raise InputError("QVFF003", cause, remedy)
    return manifest, members
