"""The script that shows what each tuned number of the defaults is worth."""

import sys
from importlib import import_module

import numpy as np
import pytest
from trees import ROOT

from bocpd.answers.defaults import constants as tuned

with pytest.MonkeyPatch.context() as patch:
    patch.setattr(sys, "path", [*sys.path, str(ROOT)])
    if not (ROOT / "benchmarks").is_dir():
        pytest.skip("needs a checkout", allow_module_level=True)
    script, ordinary = (import_module(f"benchmarks.tuning.{n}") for n in ("constants", "ordinary"))


@pytest.mark.parametrize("name", ordinary.KINDS)
def test_a_series_is_seeded_and_has_changes_only_if_asked(name):
    x, truth = ordinary.draw(name, 0, True)
    assert len(truth) == (2 if name == "outage" else 1)
    assert ordinary.draw(name, 0, False)[1] == []
    np.testing.assert_array_equal(x, ordinary.draw(name, 0, True)[0])


@pytest.mark.parametrize(
    ("found", "right"), [([105], True), ([106], False), ([], False), ([100, 101], False)]
)
def test_a_right_answer_has_each_change_once(found, right):
    assert ordinary.is_right(found, [100], 5) == right


@pytest.mark.parametrize("name", script.NAMES)
def test_each_constant_moves_both_ways_and_keeps_its_type(name):
    (lower, higher), value = script.neighbours(name), getattr(tuned, name)
    assert lower < value < higher
    assert type(lower) is type(higher) is type(value)


def test_the_table_shows_the_harm_of_a_bad_value(monkeypatch, capsys):
    floor = tuned.FLOOR
    monkeypatch.setattr(
        ordinary, "KINDS", {name: ordinary.KINDS[name] for name in ("bend", "outage")}
    )
    monkeypatch.setattr(script, "neighbours", lambda name: [floor, 100])
    script.main(["floor", "--seeds", "2"])
    cells = [cell.strip() for cell in capsys.readouterr().out.splitlines()[-1].split("|")[1:-1]]
    assert cells[:6] == ["FLOOR", f"{floor:g}", f"{floor:g}", "0", "0", ""]
    assert float(cells[7]) < 0
    assert floor == tuned.FLOOR


@pytest.mark.parametrize("arguments", [["--seeds", "0"], ["nothing"]])
def test_bad_arguments_are_refused(arguments, capsys):
    with pytest.raises(SystemExit):
        script.main(arguments)
    assert arguments[-1].upper() in capsys.readouterr().err
