"""Follows all of docs/adding-a-model.md in a temporary copy, and then runs the tests there.

python tests/new_pair.py [PYTEST ARGUMENTS]
"""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from trees import ROOT, build, copy_sources, python, require

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def place(path: Path, text: str) -> None:
    """A new file; or one line more in the registry, in alphabetical order."""
    if path.exists():
        (line,), lines = text.splitlines(), path.read_text().splitlines()
        alike = [old for old in lines if old.split()[:1] == line.split()[:1]]
        lines.insert(lines.index(alike[0]) + sum(old < line for old in alike), line)
        text = "\n".join([*lines, ""])
    path.write_text(text)


def run(tree: Path, command: str) -> None:
    print(f"$ {command}", flush=True)
    if command == "pip install -e .":  # which would point this environment at the copy
        return build(tree)
    program, *arguments = shlex.split(command)
    module = [] if program == "python" else ["-m", program]
    print(*require(python(tree, *module, *arguments)).splitlines()[-1:])


def main() -> None:
    blocks = BLOCK.findall((ROOT / "docs/adding-a-model.md").read_text(encoding="utf-8"))
    files = {title: text for _, title, text in blocks if title}
    new = [title for title in files if not (ROOT / title).exists()]
    if (len(new), len(files)) != (3, 4):
        sys.exit(f"a pair is three files and one registry line, but the page has {list(files)}")
    with tempfile.TemporaryDirectory() as folder:
        copy_sources(tree := Path(folder).resolve())
        for title, text in files.items():
            place(tree / title, text)
        for command in "".join(text for kind, _, text in blocks if kind == "sh").splitlines():
            run(tree, shlex.join([command, *sys.argv[1:]]) if command == "pytest" else command)


if __name__ == "__main__":
    main()
