"""Tables of text, as Markdown, LaTeX or aligned columns. Every cell stays text."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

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
_NUMBER = re.compile(r"[-+]?(\d|inf|$)")
_UNEVEN = re.compile(r" \((\+[\d.]+), (-[\d.]+)\)")
_MINUS = re.compile(r"^-")


def with_math(text: str, escape: Callable[[str], str], math: bool) -> str:
    """`escape(text)`, but with `math` for any `$...$`, which stays as it is."""
    parts = re.split(r"(\$[^$]+\$)", one_line(text)) if math else [one_line(text)]
    return "".join(part if i % 2 else escape(part) for i, part in enumerate(parts))


def markdown(text: str) -> str:
    """Markdown that renders as `text`."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def _code_cell(text: str) -> str:
    """GitHub finds links, mentions and emoji, as in std::thread::spawn, everywhere but in code."""
    text = one_line(text).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}" if text.strip() else ""


def _latex(text: str) -> str:
    """LaTeX that typesets as `text`."""
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def _latex_number(cell: str) -> str:
    """With a true minus sign, and an uneven interval above and below the line."""
    return _UNEVEN.sub(r"$^{\1}_{\2}$", _MINUS.sub("$-$", cell))


@dataclass(frozen=True, repr=False)
class Table:
    """A header, rows of formatted cells, and notes to go underneath.

    Columns that hold only numbers are aligned right.

    Attributes:
        best: The row and column of each cell to set in bold, or as plain text to star.
        code: The columns of identifiers, which Markdown sets as code.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    best: Collection[tuple[int, int]] = ()
    code: Collection[int] = ()

    def __post_init__(self) -> None:
        for i, row in enumerate(self.rows):
            if len(row) != len(self.header):
                raise ValueError(f"row {i} has {len(row)} cells: give {len(self.header)}")

    def _numeric(self) -> list[bool]:
        return [all(_NUMBER.match(row[k]) for row in self.rows) for k in range(len(self.header))]

    def _cells(self, write: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows, with the best cells put into `bold`."""
        cells = [list(map(write, row)) for row in (self.header, *self.rows)]
        for i, k in self.best:
            cells[i + 1][k] = bold % cells[i + 1][k]
        return cells

    def to_markdown(self, *, math: bool = False) -> str:
        """A pipe table, with the notes as a list. With `math`, any `$...$` is left as it is."""
        write = partial(with_math, escape=markdown, math=math)
        cells = self._cells(write, "**%s**")
        for k in self.code:
            for written, row in zip(cells[1:], self.rows, strict=True):
                written[k] = _code_cell(row[k])
        cells.insert(1, ["---:" if right else "---" for right in self._numeric()])
        lines = ["| " + " | ".join(row) + " |" for row in cells]
        return "\n".join([*lines, "", *(f"- {write(note)}" for note in self.notes)]).rstrip()

    def to_latex(self, *, math: bool = False, caption: str = "", label: str = "") -> str:
        """A `tabular` for the booktabs package, with the notes as paragraphs.

        Args:
            math: Typeset any `$...$` as mathematics. Otherwise everything is text.
            caption: Makes it a floating `table`, whose caption ends with the notes.
            label: For that table's `\\label`.
        """
        if label and not (caption and re.fullmatch(r"[\w:./-]+", label, re.ASCII)):
            raise ValueError(f"label is {label!r}: give a key such as 'tab:f1', and a caption")

        def write(text: str) -> str:
            latex = with_math(text, _latex, math)
            return _latex_number(latex) if _NUMBER.match(text) else latex

        cells = self._cells(write, r"\textbf{\boldmath %s}")
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        columns = "".join("r" if right else "l" for right in self._numeric())
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
        tabular = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
        if not caption:
            return "\n\n".join([tabular, *map(write, self.notes)])
        stop = "." * (bool(self.notes) and not re.search(r"[.!?:]\W*$", caption))
        words = " ".join(map(write, (caption.rstrip() + stop, *self.notes)))
        top = [r"\begin{table}", r"\centering", rf"\caption{{{words}}}\smallskip"]
        top += [rf"\label{{{label}}}"] * bool(label)
        return "\n".join([*top, tabular, r"\end{table}"])

    def __repr__(self) -> str:
        cells = self._cells(one_line, "*%s")
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if right else str.ljust for right in self._numeric()]
        lines = [
            "  ".join(pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)).rstrip()
            for row in cells
        ]
        return "\n".join([*lines, "", *map(one_line, self.notes)]).rstrip()

    _repr_markdown_ = to_markdown
