"""Bytes from a path or a stream, as text or as an array."""

import io
import os
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

MAX_BYTES = 512 * 2**20
NPY_MAGIC = b"\x93NUMPY"
# A table has too few letters to tell all code pages apart: "Temp °C" would pass for Big5.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]

Source = str | os.PathLike[str] | BinaryIO


def read_bytes(source: Source) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with open(source, "rb") as file:
                _check_size(os.fstat(file.fileno()).st_size)
                return read_bytes(file)
        except OSError as error:
            raise ValueError(f"cannot read {os.fspath(source)!r}: {error.strerror}") from error
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise TypeError(
            "source must be a path or a binary stream such as sys.stdin.buffer, "
            f"not {type(source).__name__}"
        )
    data = io.BytesIO()
    while chunk := source.read(2**20):
        data.write(chunk)
        _check_size(data.tell())
    return data.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"the input is over the limit of {MAX_BYTES // 2**20} MiB: "
            "keep only the columns you need, or split it"
        )


def decode(data: bytes, encoding: str | None) -> str:
    """Return the text, with a line feed at the end of each line."""
    from charset_normalizer import from_bytes

    if encoding is None:
        match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf).best()
        text = "\0" if match is None else str(match)
    else:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {encoding!r} does not fit: {error}") from error
    if "\0" in text:
        raise ValueError(
            "the input is neither text nor .npy: save a workbook as CSV, unpack an archive, "
            "or give --encoding (utf-16-le for UTF-16 with no byte-order mark)"
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def load_array(data: bytes) -> dict[str, np.ndarray]:
    """Return the columns of a .npy file by name."""
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"the .npy file is damaged or holds Python objects: {reason}") from error
    if array.ndim == 2 and len(array) == 1:
        array = array[0]  # a row vector
    fields = array.dtype.names
    if array.ndim not in (1, 2) or array.size == 0 or (fields and array.ndim == 2):
        raise ValueError(f"the array has shape {array.shape}: save (steps,) or (steps, columns)")
    if fields:
        columns = {name: array[name] for name in fields}
    else:
        table = array.reshape(len(array), -1)
        check_width(table.shape[1])
        columns = {f"column {j + 1}": column for j, column in enumerate(table.T)}
    for name, column in columns.items():
        if column.dtype.kind not in "biufMU" or column.ndim != 1:
            raise ValueError(f"{name!r} of the array holds {array.dtype}: save real numbers")
    return columns


def check_width(width: int) -> None:
    if width > 20_000:
        raise ValueError(f"{width} columns are over the limit of 20000: put one step on each row")
