"""What the filter accepts as data, and how it refuses the rest."""

import array
import collections
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

import bocpd

GAUSSIAN = bocpd.GaussianNIG(0, 1, 1, 1)
POISSON = bocpd.PoissonGamma(1, 1)
VECTORS = bocpd.MultivariateNIW([0, 0], 1, 3, 1)
BITS = [1, 0, 0, 1, 1, 1, 0, 1]
DTYPES = [*"?efdg", *np.typecodes["AllInteger"], ">f8", ">i4", "O"]


def new(model, backend="c"):
    return bocpd.BOCPD(model, bocpd.ConstantHazard(10), backend=backend)


def _read_only(values):
    return np.frombuffer(np.array(values, dtype=float).tobytes())


def _unaligned(values):
    return np.frombuffer(b"\0" + np.array(values, dtype=float).tobytes(), offset=1)


CONTAINERS = {
    "tuple": tuple,
    "deque": collections.deque,
    "array.array": lambda v: array.array("i", v),
    "strided": lambda v: np.repeat(np.array(v, dtype=float), 3)[::3],
    "reversed": lambda v: np.array(v[::-1], dtype=float)[::-1],
    "column": lambda v: np.c_[v, v].astype(float)[:, 1],
    "read-only": _read_only,
    "unaligned": _unaligned,
    "masked": np.ma.array,
    "decimals": lambda v: [Decimal(x) for x in v],
    "fractions": lambda v: [Fraction(x) for x in v],
    "dated": lambda v: pd.Series(v, index=pd.date_range("2020", periods=len(v))),
    "index": pd.Index,
    **{f"numpy {t}": lambda v, t=t: np.array(v, dtype=t) for t in DTYPES},
    **{
        f"pandas {t}": lambda v, t=t: pd.Series(v, dtype=t)
        for t in ("float32", "Int64", "UInt8", "Float64", "boolean", "object", "category")
    },
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_gives_the_same_bits(kind):
    for model in GAUSSIAN, POISSON, bocpd.BernoulliBeta(1, 1):
        expected = new(model).batch_update([float(x) for x in BITS])
        assert_array_equal(new(model).batch_update(CONTAINERS[kind](BITS)), expected)
        update = new(model).update
        assert_array_equal([update(x) for x in CONTAINERS[kind](BITS)], expected)


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 3],
        [1, pd.NA, 3],
        [1, np.ma.masked, 3],
        np.array([1, None, 3]),
        np.ma.array([1, -7, 3], mask=[0, 1, 0]),
        np.ma.masked_invalid([1, np.inf, 3]),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, None, 3], dtype="Float64"),
        pd.Series([1, pd.NA, 3], dtype=object),
    ],
)
def test_every_kind_of_missing_step(data, backend):
    expected = new(POISSON, backend).batch_update([1, np.nan, 3])
    assert expected[1] == pytest.approx(0.1, abs=1e-15)
    assert_array_equal(new(POISSON, backend).batch_update(data), expected)
    update = new(POISSON, backend).update
    assert_array_equal([update(x) for x in data], expected)


def test_rows_in_every_container():
    rows = np.array([[1, 2], [np.nan, 4], [5, 6], [0, 1]])
    expected = new(VECTORS).batch_update(rows)
    for data in (
        rows.tolist(),
        list(rows),
        np.asfortranarray(rows),
        np.ma.masked_invalid(rows),
        pd.DataFrame(rows),
        pd.DataFrame(rows).astype("Int64"),
        [(1, 2), (None, None), (5, 6), (0, 1)],
    ):
        assert_array_equal(new(VECTORS).batch_update(data), expected)
    update = new(VECTORS).update
    assert_array_equal([update(x) for x in ([1, 2], None, (5, 6), pd.Series([0, 1]))], expected)


def test_masked_rows_in_a_list_stay_missing():
    rows = np.ma.array([[1, 2], [99, 4], [5, 6]], mask=[[0, 0], [1, 0], [0, 0]])
    assert_array_equal(new(VECTORS).batch_update(list(rows)), new(VECTORS).batch_update(rows))


def test_an_empty_batch_changes_nothing(random_model, backend):
    f = new(random_model, backend)
    assert f.batch_update([]).shape == (0,)
    assert f.steps == 0


def test_the_data_is_neither_changed_nor_kept(backend):
    data, f = np.array([1.0, 2, np.nan, 4]), new(bocpd.AutoregressiveNIG(0, 1, 1, 1), backend)
    f.batch_update(data)
    assert_array_equal(data, [1, 2, np.nan, 4])
    data[:] = 100
    assert f.update(5) == new(f.model, backend).batch_update([1, 2, np.nan, 4, 5])[-1]


BAD_VALUES = [
    (GAUSSIAN, np.inf, ValueError, "inf"),
    (GAUSSIAN, -np.inf, ValueError, "-inf"),
    (GAUSSIAN, 1e200, ValueError, "1e+200"),
    (GAUSSIAN, 10**400, ValueError, ""),
    (GAUSSIAN, Fraction(10**400), ValueError, ""),
    (GAUSSIAN, Decimal("1e400"), ValueError, ""),
    (GAUSSIAN, "1.5", TypeError, "'1.5'"),
    (GAUSSIAN, "x", ValueError, "'x'"),
    (GAUSSIAN, b"1", TypeError, "b'1'"),
    (GAUSSIAN, 1 + 2j, TypeError, "(1+2j)"),
    (GAUSSIAN, np.complex128(1), TypeError, "1+0j"),
    (POISSON, 2.5, ValueError, "2.5"),
    (POISSON, -1, ValueError, "-1"),
    (POISSON, 2**63, ValueError, "9.22"),
    (bocpd.BernoulliBeta(1, 1), 2, ValueError, "2"),
    (bocpd.BernoulliBeta(1, 1), 0.5, ValueError, "0.5"),
    (bocpd.BinomialBeta(1, 1, 10), 11, ValueError, "11"),
    (bocpd.GammaGamma(1, 1), -0.1, ValueError, "-0.1"),
    (bocpd.GammaGamma(1, 1, 2), 0, ValueError, "0"),
    (bocpd.AutoregressiveNIG(0, 1, 1, 1), np.inf, ValueError, "inf"),
]


@pytest.mark.parametrize(
    ("model", "value", "error", "shown"), BAD_VALUES, ids=lambda v: str(v)[:12]
)
@pytest.mark.parametrize("alarms", [False, True])
def test_a_bad_value_is_named_and_changes_nothing(model, value, error, shown, alarms, backend):
    f = bocpd.OnlineChangeDetector(new(model, backend)) if alarms else new(model, backend)
    f.batch_update([1, 1, 1])
    before = f.__getstate__()["state"]
    with pytest.raises(error, match=re.escape(shown) + r".* position 2\b"):
        f.batch_update([1, 1, value, 1])
    with pytest.raises(error, match=re.escape(shown) + r".* position 3\b"):
        f.update(value)
    assert_equal(f.__getstate__()["state"], before)
    f.update(1)
    assert f.steps == 4


@pytest.mark.parametrize(
    ("model", "data", "error", "message"),
    [
        (GAUSSIAN, np.ones((3, 2)), ValueError, r"\(3, 2\).*MultivariateNIW"),
        (GAUSSIAN, np.ones((2, 2, 2)), ValueError, r"\(2, 2, 2\)"),
        (GAUSSIAN, 1.0, ValueError, r"shape \(steps,\)"),
        (GAUSSIAN, [[1, 2], [3]], ValueError, "equal length"),
        (GAUSSIAN, "123", TypeError, "'123'"),
        (GAUSSIAN, {1: 2}, TypeError, "dict"),
        (GAUSSIAN, {1, 2}, TypeError, "set"),
        (GAUSSIAN, np.array(["1", "2"]), TypeError, "position 0"),
        (GAUSSIAN, np.array([1, 2], dtype="m8[s]"), TypeError, "divide durations"),
        (GAUSSIAN, pd.Series(pd.date_range("2020", periods=2)), TypeError, "dates"),
        (VECTORS, np.ones(4), ValueError, r"\(steps, 2\), not \(4,\)"),
        (VECTORS, np.ones((2, 3)), ValueError, r"\(steps, 2\), not \(2, 3\)"),
        (VECTORS, [[1, 2], [3, np.inf]], ValueError, "position 1, column 1"),
        (VECTORS, [np.ones((2, 2)), np.ones((2, 3))], ValueError, "shape"),
    ],
)
def test_a_bad_batch_is_refused(model, data, error, message):
    f = new(model)
    with pytest.raises(error, match=message):
        f.batch_update(data)
    assert f.steps == 0


@pytest.mark.parametrize(("model", "x"), [(GAUSSIAN, [1, 2]), (VECTORS, 1.0), (VECTORS, [1, 2, 3])])
def test_a_step_of_the_wrong_shape_is_refused(model, x, backend):
    for f in new(model, backend), bocpd.OnlineChangeDetector(new(model, backend)):
        with pytest.raises(ValueError, match="position 0, not shape"):
            f.update(x)
        assert f.steps == 0


@pytest.mark.parametrize(("shape", "why"), [(2, "zero is 0"), (0.5, "zero is infinite")])
def test_a_zero_duration_is_refused_with_the_reason(shape, why):
    with pytest.raises(ValueError, match=why):
        new(bocpd.GammaGamma(1, 1, shape)).update(0)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"model": bocpd.GaussianNIG}, TypeError),
        ({"hazard": 100}, TypeError),
        ({"backend": "gpu"}, ValueError),
        ({"max_hypotheses": 1}, ValueError),
        ({"max_hypotheses": 2.5}, TypeError),
        ({"max_hypotheses": True}, TypeError),
    ],
)
def test_a_bad_argument_is_named(change, error):
    with pytest.raises(error, match=next(iter(change))):
        bocpd.BOCPD(**{"model": GAUSSIAN, "hazard": bocpd.ConstantHazard(10)} | change)
