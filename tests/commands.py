"""Runs the command line in the tests' own process, in a folder that holds flow.csv."""

import json
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from bocpd.cli import run

VALUES = (np.random.default_rng(0).normal(size=450) + np.repeat([10, 22, 13], 150)).round(2)
FLOW = pd.Series(VALUES, pd.date_range("2024-01-01", periods=450, name="date"), name="flow")
LINES = [f"{value}\n" for value in VALUES]
_DB = (np.random.default_rng(1).normal(size=450) + np.repeat([100, 90], [200, 250])).round(2)
WIDE = pd.DataFrame({"web": FLOW, "db": _DB})
LONG = WIDE.rename_axis(columns="host").stack().rename("value").reset_index()
PRIOR = "gaussian(mu0=10, kappa0=0.01, alpha0=2, beta0=2)"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    def alarms(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FLOW.to_csv("flow.csv")

    def call(command, *more, stdin=""):
        (tmp_path / "stdin").write_bytes(stdin if isinstance(stdin, bytes) else stdin.encode())
        with open("stdin") as file:
            monkeypatch.setattr(sys, "stdin", file)
            return Outcome(run([*command.split(), *more]), *capsys.readouterr())

    return call
