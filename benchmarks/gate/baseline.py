"""Which commit to compare with: the last one that changed benchmarks/baseline.

A hash in that file would name a commit that a squash or a rebase replaces.
"""

from pathlib import Path

from .builds import ROOT
from .tools import GateError, git

FILE = "benchmarks/baseline"
_UNSHALLOW = "this clone is shallow, so run `git fetch --unshallow`"


def resolve(revision: str | None = None, repository: Path = ROOT) -> str:
    """The commit that `revision` names, or else the baseline."""
    shallow = git(repository, "rev-parse", "--is-shallow-repository") == "true"
    if revision is not None:
        name = f"{revision}^{{commit}}"
        try:
            return git(repository, "rev-parse", "--verify", "--end-of-options", name)
        except GateError:
            remedy = _UNSHALLOW if shallow else "fetch it, or name another"
            raise GateError(f"the baseline {revision!r} is not a commit here: {remedy}") from None
    # At a merge git follows the parent that supplied the file, so later commits are still gated.
    found = git(repository, "rev-list", "-1", "--parents", "HEAD", "--", FILE).split()
    if not found:
        raise GateError(f"there is no baseline: commit a line in {FILE}")
    commit, *parents = found
    if shallow and not parents:  # where the history is cut off, every file seems to be new
        raise GateError(f"the last change to {FILE} is out of sight: {_UNSHALLOW}")
    return commit


def move_is_uncommitted(repository: Path = ROOT) -> bool:
    """Whether the file has an edit that does not count yet."""
    return bool(git(repository, "status", "--porcelain", "--", FILE))
