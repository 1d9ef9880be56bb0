"""Rows from a pipe, as they arrive. A file's rules apply, to the lines that have come so far."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import SAMPLE, Column
from .layout import TextTable
from .options import Options, show
from .rows import split_rows
from .source import JSON_LINES, JSON_LIST, opening, tidy
from .steps import Converter, Steps

LONGEST_LINE = 2**17
_PATIENCE = 10  # lines after which a layout that is still unclear is refused


class StreamReader:
    """Reads one step a line. `habits` is that of `Converter`."""

    def __init__(self, options: Options, habits: dict[str, Any]) -> None:
        self.options, self.habits = options, habits
        self.line, self.top = 1, list[Column]()  # the next line to read, and the first rows
        self.layout: TextTable | None = None  # which JSON lines do without

    def batches(self, chunks: Iterable[bytes]) -> Iterator[list[Steps]]:
        """The steps that each chunk completes. A bad line raises after the steps before it."""
        with opening(f"--encoding {(encoding := self.options.encoding or 'utf-8')}"):
            b"1".decode(encoding, "replace")  # refuses codecs that are not for text
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        decode, rest = io.IncrementalNewlineDecoder(decoder, True).decode, ""
        for data in chunks:
            text, end, rest = (rest + decode(data)).rpartition("\n")
            held = yield from self._take(text + end, False)
            if len(rest) > LONGEST_LINE:
                raise ValueError(f"a line is over {LONGEST_LINE:,} characters: put a step on each")
            rest = held + rest
        yield from self._take((rest + decode(b"", True)).removesuffix("\n") + "\n", True)

    def _take(self, text: str, final: bool) -> Any:
        """Yield the steps of whole lines. Return the lines whose meaning later ones will show."""
        text = text if self.top else self._begin(text, final)
        if not (self.top and text):
            return text
        try:
            table, held = self._table(text, final)
            batch = self.convert(table, whole=False) if table else []
        except ValueError:  # find the bad line by halves
            if not (half := text.rfind("\n", 0, len(text) // 2) + 1 or text[:-1].find("\n") + 1):
                raise
            left = yield from self._take(text[:half], False)
            if len(left) == half:
                raise
            return (yield from self._take(left + text[half:], final))
        if table and len(self.top[0].cells) < SAMPLE:  # a slow stream shows its series in time
            cells = [np.append(a.cells, b.cells) for a, b in zip(self.top, table, strict=True)]
            self.top = [replace(table[j], cells=x, lines=x) for j, x in enumerate(cells)]
            self.convert.check_long(self.top)
        self.line += text.count("\n") - held
        yield batch
        return "\n".join(text.rsplit("\n", held + 1)[-held - 1 :])

    def _table(self, text: str, final: bool) -> tuple[list[Column], int]:
        """The columns of whole lines, and how many lines at their end may be a footer."""
        text = tidy(text)[:-1]
        if self.layout is None:
            from .formats import json_columns

            return json_columns(text, self.line, [c.name for c in self.top]) if text else [], 0
        rows = split_rows(text, self.line, self.layout.body.delimiter)
        table = self.layout.columns(rows.take(slice(end := self.layout.find_end(rows, final))))
        return table * bool(len(table[0].cells)), len(rows) - end

    def _begin(self, text: str, final: bool) -> str:
        """Settle the layout, if the lines allow it, and then return those below any header."""
        most = SAMPLE + (skipped := self.options.skip_rows or 0)
        head = tidy("\n".join(lines := text.split("\n", most)[:-1]))
        if JSON_LIST.match(head):
            raise ValueError("a stream cannot be one JSON list: put a step on each line")
        filled = [line for line in lines[skipped:] if line.strip() and line[0] != "#"]
        late = final or len(filled) >= _PATIENCE or len(lines) == most
        try:
            if JSON_LINES.match(head):
                table, hint = self._table(head + "\n", False)[0], "."
            else:
                rows = (layout := TextTable(head, self.options)).body
                end, hint = layout.find_end(rows, False), rows.delimiter.strip(".,")
                if not end or (not late and "text" in layout.typed(rows[end - 1])):
                    raise ValueError("the input has a header but no data rows")
                table = layout.columns(rows.take(slice(end)), checked=False)
                self.layout, self.line = layout, int(rows.lines[0])
            self.convert = Converter(table, self.options, hint, self.habits)
        except ValueError:
            if late and (filled[1:] or not final or any(line[0].isdigit() for line in filled)):
                raise
            if final and filled:
                self.options.warn("no data rows came after", show(filled[0]))
            return text
        guessed = table[1:] and not self.options.columns and 0 in self.convert.numbers
        if guessed and not late and len(table[0].cells) < 3:
            return text  # three rows show whether the first column is one of times
        self.top = [column.take(slice(0)) for column in table]
        return text.split("\n", self.line - 1)[-1]
