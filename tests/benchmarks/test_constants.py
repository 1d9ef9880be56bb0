"""The script that shows what each tuned number of the defaults is worth."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

import numpy as np
import pytest
from trees import ROOT

from bocpd.answers.defaults import constants as tuned

with pytest.MonkeyPatch.context() as patch:
    patch.setattr(sys, "path", [*sys.path, str(ROOT)])
    if not (ROOT / "benchmarks").is_dir():
        pytest.skip("needs a checkout", allow_module_level=True)
    script, literals, ordinary = (
        import_module(f"benchmarks.tuning.{name}") for name in ("constants", "literals", "ordinary")
    )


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


def test_named_and_unnamed_numbers_are_found():
    found = {(own.name, own.value) for own in literals.literals()}
    assert {(f"constants.{k}", v) for k, v in vars(tuned).items() if k.isupper()} < found
    assert ("accounts._roams", 1.5) in found
    assert ("scale.choose_scale", 3) not in found  # the size of an array


def test_each_number_moves_both_ways_and_keeps_its_type():
    for own in literals.literals():
        lower, higher = own.neighbours()
        assert lower < own.value < higher
        assert type(lower) is type(higher) is type(own.value)


def test_a_moved_number_holds_only_for_the_while():
    (far,) = (own for own in literals.literals() if own.name == "constants.FAR")
    with literals.moved(far, 77.0):
        assert import_module(tuned.__name__).FAR == 77
    assert import_module(tuned.__name__) is tuned
    assert far.value == tuned.FAR


def test_the_table_shows_the_harm_of_a_bad_value(monkeypatch, capsys):
    monkeypatch.setattr(literals.Literal, "neighbours", lambda own: [own.value, 100])
    monkeypatch.setattr(script, "ProcessPoolExecutor", partial(ThreadPoolExecutor, 1))
    script.main(["FLOOR", "--kinds", "bend", "outage"])
    cells = [cell.strip() for cell in capsys.readouterr().out.splitlines()[-1].split("|")[1:-1]]
    assert cells[2:7] == [f"{tuned.FLOOR:g}", f"{tuned.FLOOR:g}", "0", "0", ""]
    assert float(cells[8]) < 0


@pytest.mark.parametrize("arguments", [["--seeds", "0"], ["nothing"]])
def test_bad_arguments_are_refused(arguments, capsys):
    with pytest.raises(SystemExit):
        script.main(arguments)
    assert arguments[-1] in capsys.readouterr().err
