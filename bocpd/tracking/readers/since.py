"""From the name of a commit to its place in a history."""

from ..history import History
from .git import resolve


def row_since(history: History, commit: str) -> int:
    """The first row that is not older than `commit`: a name, a prefix, or a tag or branch."""
    rows = {name: i for i, between in enumerate(history.unmeasured) for name in between}
    rows |= {name: i for i, name in enumerate(history.commits)}
    if commit in rows:
        return rows[commit]
    full = (history.repository and resolve(history.repository, commit)) or commit
    found = [name for name in rows if name.startswith(full)]
    if len(found) != 1:
        fault = "fits several commits" if found else "is no commit of the history"
        raise ValueError(f"since {commit!r} {fault}: give one such as {history.commits[-1]!r}")
    return rows[found[0]]
