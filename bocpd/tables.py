"""Tables of text, as Markdown, LaTeX or aligned columns. Every cell stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .text import one_line

_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~${}]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # after \\, these would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def markdown(text: str) -> str:
    """Markdown that renders as `text`."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def _latex(text: str) -> str:
    """LaTeX that typesets as `text`."""
    return one_line(text).translate(_LATEX)


@dataclass(frozen=True, repr=False)
class Table:
    """A header, rows of formatted cells, and notes to go underneath.

    Columns that hold only numbers are aligned right.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        for i, row in enumerate(self.rows):
            if len(row) != len(self.header):
                raise ValueError(f"row {i} has {len(row)} cells: give {len(self.header)}")

    def _numeric(self) -> list[bool]:
        return [
            all(re.match(r"[-+]?(\d|inf|$)", row[k]) for row in self.rows)
            for k in range(len(self.header))
        ]

    def to_markdown(self) -> str:
        """A pipe table, with the notes as a list."""
        cells = [list(map(markdown, row)) for row in (self.header, *self.rows)]
        cells.insert(1, ["---:" if right else "---" for right in self._numeric()])
        lines = ["| " + " | ".join(row) + " |" for row in cells]
        notes = [f"- {markdown(note)}" for note in self.notes]
        return "\n".join([*lines, "", *notes]).rstrip()

    def to_latex(self) -> str:
        """A `tabular` that needs no package, with the notes as paragraphs."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        columns = "".join("r" if right else "l" for right in self._numeric())
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows]
        lines += [r"\hline", r"\end{tabular}"]
        return "\n\n".join(["\n".join(lines), *map(_latex, self.notes)])

    def __repr__(self) -> str:
        cells = [list(map(one_line, row)) for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if right else str.ljust for right in self._numeric()]
        lines = [
            "  ".join(pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)).rstrip()
            for row in cells
        ]
        return "\n".join([*lines, "", *map(one_line, self.notes)]).rstrip()

    _repr_markdown_ = to_markdown
