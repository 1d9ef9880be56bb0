"""Small git repositories, with commits at chosen dates."""

import os
import shutil
import subprocess

import pytest

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


class Repository:
    def __init__(self, folder, *options):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main", *options)

    def git(self, *arguments, day=1):
        settings = "user.name=test", "user.email=test@example.org", "commit.gpgsign=false"
        options = [word for setting in settings for word in ("-c", setting)]
        environment = os.environ | {"GIT_COMMITTER_DATE": f"2024-01-{day:02}T00:00:00Z"}
        command = ["git", *options, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
        assert not done.returncode, done.stderr
        return done.stdout.decode().strip()

    def commit(self, text, file=None, day=1):
        (self.folder / (file or text)).write_text(text)
        self.git("add", ".")
        self.git("commit", "-m", text, day=day)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        target = self.folder.with_name("".join(["clone", *options]))
        self.git("clone", "--single-branch", *options, self.folder.as_uri(), target)
        return target
