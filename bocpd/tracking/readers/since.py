"""From the name of a commit to its place in a history."""

from ...reading.cells import HASH
from ..history import History
from . import git


def row_since(history: History, commit: str) -> int:
    """The first row that is not older than `commit`: a name, a prefix, or a tag or branch.

    It is the number of rows if all are older.
    """
    rows = {name: i for i, between in enumerate(history.unmeasured) for name in between}
    rows |= {name: i for i, name in enumerate(history.commits)}
    if (commit := str(commit).strip()) in rows:
        return rows[commit]
    repository = history.repository
    if repository and (full := git.resolve(repository, [commit]).get(commit)):
        measured = git.resolve(repository, history.commits)
        rows |= {measured[name]: rows[name] for name in measured}
        if full in rows:
            return rows[full]
        older = (git.ask(repository, "rev-list", full) or "").split()
        return 1 + max((rows[name] for name in {*older} & {*measured.values()}), default=-1)
    short = commit.lower()
    hashes = filter(HASH.fullmatch, rows if len(short) >= 4 else ())
    found = [name for name in hashes if name.startswith(short) or short.startswith(name)]
    if len(found) == 1:
        return rows[found[0]]
    fault = "fits several commits" if found else "is no commit of the history"
    remedy = f"give one such as {history.commits[-1]!r}" + ", or --repository" * (not repository)
    raise ValueError(f"--since {commit!r} {fault}: {remedy}")
