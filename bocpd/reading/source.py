"""Bytes from a path or a stream, unpacked within the limit, and as text."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

MAX_BYTES = 512 * 2**20
# By preference. A table has too few letters to tell them apart: "Temp °C" would pass for Big5.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
JSON_LINES = re.compile(r'([#/`].*\n)*[\s[]*\{\s*"')  # so that other JSON is refused as such
JSON_LIST = re.compile(r"\s*\[\s*([{\]]|[-+\d.eE,\s]++\]\s*\Z)")
MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)"
    rb"|(?P<zip>PK\x03\x04)|(?P<tar>(?s:.){257}ustar[\0 ][0 ][0\0])|(?P<parquet>PAR1\x15)"
    rb"|(?P<excel>\xd0\xcf\x11\xe0)|(?P<npy>\x93NUMPY)"
)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        remedy = "keep only the columns you need, or split it"
        raise ValueError(f"the content is over the limit of {MAX_BYTES // 2**20} MiB: {remedy}")


def check_width(width: int) -> int:
    if width > 20_000:
        raise ValueError(f"{width} columns are over the limit of 20000: put one step on each row")
    return width


@contextmanager
def opening(form: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ValueError(f"reading {form} needs: pip install 'bocpd-workbench[{form}]'") from error
    except Exception as error:  # each library has errors of its own for a damaged file
        raise ValueError(f"cannot read {form}: " + str(error).partition("\n")[0]) from error


def read_bytes(source: Any, layers: int = 3) -> tuple[bytes, str]:
    """The file inside any compression or archive, and its format, which its first bytes tell."""
    from pandas.io.common import get_handle

    if isinstance(source, str | os.PathLike):
        try:
            with open(source, "rb") as file:
                check_size(os.fstat(file.fileno()).st_size)
                return read_bytes(file)
        except OSError as error:
            raise ValueError(f"cannot read {os.fspath(source)!r}: {error.strerror}") from error
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise TypeError(f"give a path or a binary stream, not a {type(source).__name__}")
    copy = io.BytesIO()
    while chunk := source.read(2**20):
        check_size(copy.tell() + copy.write(chunk))
    form: Any = found.lastgroup if (found := MAGIC.match(data := copy.getvalue())) else "text"
    if form in ("text", "npy", "parquet", "excel") or not layers:
        return data, form
    with opening(form):
        if form == "zip":  # pandas refuses the folders and hidden files that desktops add
            members = (archive := zipfile.ZipFile(copy)).infolist()
            check_size(sum(member.file_size for member in members))
            names = [m.filename for m in members if not re.search(r"/$|(^|/)\.", m.filename)]
            if {"[Content_Types].xml", "mimetype"} & set(names):
                return data, "excel"
            if len(names) != 1:
                raise ValueError(f"it holds {len(names)} files: unpack the one to read")
            return read_bytes(archive.open(names[0]), layers - 1)
        with get_handle(io.BytesIO(data), "rb", compression=form, is_text=False) as opened:
            inner = read_bytes(opened.handle, layers - 1)
        # The reader of zstd takes a file that is cut short for whole.
        frame = form == "zstd" and import_module("zstandard").ZstdDecompressor().decompressobj()
        if frame and not (frame.decompress(data) and frame.eof):
            raise EOFError("it is cut short")
        return inner


def decode(data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding is None:
        found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
        return tidy(str(min(found, key=lambda fit: _ENCODINGS.index(fit.encoding), default="\0")))
    with opening(f"--encoding {encoding}"):
        return tidy(data.decode(encoding))


def tidy(text: str) -> str:
    """The text with a line feed at the end of each line."""
    if "\0" in text:
        remedy = "save it as CSV, or give --encoding (utf-16-le for UTF-16 with no byte-order mark)"
        raise ValueError(f"the input holds NUL, and so is not text: {remedy}")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removesuffix("\x1a")
