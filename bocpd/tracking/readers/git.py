"""What a git repository knows of a history's commits."""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

_REMOTE = re.compile(r"(?:(https?)://|ssh://)?(?:[^/]*@)?([\w-]+(?:\.[\w-]+)+)(:\d+(?=/))?[:/](.+)")


def ask(repository: Path, *arguments: str, given: Iterable[str] = ()) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    command, lines = ["git", "-C", str(repository), *arguments], "".join(f"{x}\n" for x in given)
    try:
        done = subprocess.run(command, input=lines.encode(errors="replace"), capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def resolve(repository: Path, names: Iterable[str]) -> dict[str, str]:
    """The full hash of each prefix, tag or branch that the repository has."""
    names = [name for name in names if name.isprintable() and not re.fullmatch(r"\d{,6}", name)]
    asked = (f"{name}^{{commit}}" for name in names)
    lines = (ask(repository, "cat-file", "--batch-check", given=asked) or "").splitlines()
    found = (re.fullmatch(r"(\w+) commit \d+", line) for line in lines)
    return {name: line[1] for name, line in zip(names, found, strict=False) if line}


def lineage(repository: Path, commits: Sequence[str]) -> dict[str, float]:
    """The commits and all their ancestors, oldest first, with their dates.

    A merged branch stands just before its merge. A commit that HEAD does not contain stands just
    after the commit that it grew from, whose code is most like its own.
    """
    head = [*resolve(repository, ["HEAD"]).values()]
    listed = ask(
        repository, "rev-list", "--timestamp", "--parents", "--stdin", given=[*head, *commits]
    )
    if listed is None:
        raise ValueError(f"git cannot list the commits of {repository}: run git fsck there")
    lines = [line.split() for line in listed.splitlines()]
    dates, parents = {line[1]: float(line[0]) for line in lines}, {x[1]: x[2:] for x in lines}
    keys: dict[str, tuple[int, ...]] = {}
    for turn, tip in enumerate([*head, *sorted(commits, key=dates.__getitem__)[::-1]]):
        new: dict[str, None] = {}
        root: tuple[int, ...] = ()
        stack = [tip]
        while stack:  # depth first, by the first parent
            if (commit := stack[-1]) in keys or commit in new:
                root = max(root, keys.get(stack.pop(), ()))
            elif waiting := parents.pop(commit, None):
                stack += waiting[::-1]
            else:
                new[stack.pop()] = None
        keys |= {commit: (*root, -turn, k) for k, commit in enumerate(new)}
    return {commit: dates[commit] for commit in sorted(keys, key=keys.__getitem__)}


def commit_url(repository: Path) -> str | None:
    """Where the origin shows a commit, without any password in its address."""
    found = _REMOTE.fullmatch((ask(repository, "config", "remote.origin.url") or "").strip())
    if not found:
        return None
    scheme, host, port, path = found.groups("")
    page = "commits" if host == "bitbucket.org" else "commit"
    path = path.strip("/").removesuffix(".git")
    return f"{scheme or 'https'}://{host}{port * bool(scheme)}/{path}/{page}/"
