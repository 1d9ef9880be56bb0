"""The file: a prefix, a JSON header, little-endian float64 numbers, and their SHA-256."""

import hashlib
import json
import os
import secrets
import shutil
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...plumbing.checks import FilePath, Floats
from .migrations import VERSION

MAGIC = b"\x89BOCPD\r\n"
PREFIX = struct.Struct("<8sQQQ")  # magic, version, bytes of header, count of numbers
MOST_HEADER_BYTES = 2**28  # `bocpd watch` holds up to 10,000 detectors, at 1 kB and more each
MOST_NUMBERS = 2**31  # a filter holds at most 4 GiB, and its meaning takes up to twice as much
_DIGEST_BYTES = 32


def refusal(
    path: FilePath, fault: str, remedy: str = "use another copy, or start afresh"
) -> ValueError:
    return ValueError(f"{os.fspath(path)!r} {fault}: {remedy}")


def write(path: FilePath, header: Any, arrays: Sequence[Floats]) -> None:
    text = json.dumps(header, separators=(",", ":")).encode()
    count = sum(array.size for array in arrays)
    if len(text) > MOST_HEADER_BYTES:
        raise refusal(path, "would have a header over the limit of 256 MiB", "watch fewer series")
    if count > MOST_NUMBERS:
        raise refusal(path, "would be over the limit of 16 GiB", "lower max_hypotheses")
    parts: list[Any] = [PREFIX.pack(MAGIC, VERSION, len(text), count), text]
    parts += [np.ascontiguousarray(array, dtype="<f8").ravel() for array in arrays]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    write_whole(path, [*parts, digest.digest()])


def write_whole(path: FilePath, parts: Iterable[Any]) -> None:
    """The file holds all of these bytes, or stays as it was."""
    target = Path(os.path.realpath(path))  # a link stays a link
    if target.exists() and not target.is_file():
        raise refusal(path, "is a folder or a device", "give the name of a file")
    try:
        _replace(target, parts)
    except OSError as error:  # name the user's file, not the temporary one
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def _replace(target: Path, parts: Iterable[Any]) -> None:
    temporary = target.with_name(f".bocpd-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(OSError):
                shutil.copymode(target, temporary)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # makes the rename durable, where a folder can be synced
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def read(path: FilePath) -> tuple[bytes, Floats]:
    """The header and the numbers. The sizes are checked before anything large is read."""
    with open(os.fspath(path), "rb") as file:
        prefix = file.read(PREFIX.size)
        if not MAGIC.startswith(prefix[: len(MAGIC)]):
            raise refusal(
                path, "is not a saved filter or detector", "give a file that save() wrote"
            )
        if len(prefix) < PREFIX.size:
            raise refusal(path, f"is truncated, at {len(prefix)} bytes")
        _, version, length, count = PREFIX.unpack(prefix)
        if not 1 <= version <= VERSION:
            fault = f"has format version {version}, but this bocpd reads 1 to {VERSION}"
            raise refusal(path, fault, "upgrade bocpd-workbench, unless the file is damaged")
        if length > MOST_HEADER_BYTES or count > MOST_NUMBERS:
            raise refusal(path, "is damaged, as it claims more than the limit on its size")
        size = os.fstat(file.fileno()).st_size
        expected = PREFIX.size + length + 8 * count + _DIGEST_BYTES
        if size != expected:
            fault = "truncated" if size < expected else "damaged"
            raise refusal(path, f"is {fault}, with {size:,} bytes in place of {expected:,}")
        text, payload, stored = file.read(length), file.read(8 * count), file.read(_DIGEST_BYTES)
    digest = hashlib.sha256(prefix + text)
    digest.update(payload)
    if digest.digest() != stored:
        raise refusal(path, "is damaged, as its checksum does not match")
    return text, np.frombuffer(payload, dtype="<f8")
