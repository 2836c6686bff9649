"""The statistical routines against SciPy's, on seeded data."""

import ctypes
import subprocess
from ctypes import POINTER, Structure, c_double, c_size_t

import numpy as np
import pytest
from harness import ROOT

stats = pytest.importorskip("scipy.stats")
SIZES = [2, 3, 10, 57, 400]


class Series(Structure):
    _fields_ = (("items", POINTER(c_double)), ("count", c_size_t), ("capacity", c_size_t))


def doubles(*names):
    return type("Doubles", (Structure,), {"_fields_": [(name, c_double) for name in names]})


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    """call(name, *arguments, gives): an array goes as pointer and count, a list as a series."""
    path = tmp_path_factory.mktemp("stats") / "stats.so"
    sources = [ROOT / f"analyzers/stats/{name}.c" for name in ("summary", "change", "shape")]
    options = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}", "-o", path]
    subprocess.run(["cc", *options, *sources, ROOT / "base/memory.c", "-lm"], check=True)
    library = ctypes.CDLL(str(path))

    def convert(argument):
        if isinstance(argument, np.ndarray):
            return [argument.ctypes.data_as(POINTER(c_double)), c_size_t(len(argument))]
        if isinstance(argument, list):
            return [ctypes.byref(Series((c_double * len(argument))(*argument), len(argument)))]
        return [c_double(argument)]

    def run(name, *arguments, gives=c_double):
        function = getattr(library, name)
        function.restype = gives
        return function(*(word for argument in arguments for word in convert(argument)))

    return run


def sample(size, seed=0):
    return np.random.default_rng([size, seed]).lognormal(14, 0.1 * (1 + seed), size)


@pytest.mark.parametrize("size", SIZES)
def test_summaries(call, size):
    values = sample(size)
    assert call("stats_mean", values) == pytest.approx(stats.tmean(values))
    assert call("stats_deviation", values) == pytest.approx(stats.tstd(values))
    for percent in (0, 25, 50, 90, 99, 100):
        assert call("stats_quantile", values, percent / 100) == pytest.approx(
            stats.scoreatpercentile(values, percent)
        )


@pytest.mark.parametrize("size", [10, 57, 400])
def test_the_centre_is_where_wilcoxons_test_sees_no_shift(call, size):
    values = sample(size)
    ranks = stats.wilcoxon(
        values - call("stats_centre", values), alternative="greater", zero_method="zsplit"
    ).statistic
    assert ranks == pytest.approx(size * (size + 1) / 4, abs=1)


@pytest.mark.parametrize("freedom", [1, 2, 2.5, 4, 9, 37.3, 500, 5000])
@pytest.mark.parametrize("probability", [0.6, 0.96, 0.9995, 0.99998])
def test_students_t(call, probability, freedom):
    expected = stats.t.ppf(probability, freedom)
    assert call("stats_t_quantile", probability, freedom) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("size", SIZES[1:])
def test_welchs_interval(call, size):
    new, old = sample(size), sample(12, seed=1)
    ours = call(
        "change_from_launches",
        list(new),
        list(old),
        0,
        0.01,
        gives=doubles("estimate", "low", "high"),
    )
    test = stats.ttest_ind(np.log(new), np.log(old), equal_var=False)
    assert ours.low == pytest.approx(np.expm1(test.confidence_interval(0.98).low), abs=1e-4)
    assert ours.high == pytest.approx(np.expm1(test.confidence_interval(0.92).high), abs=1e-4)


@pytest.mark.parametrize("size", SIZES[2:])
@pytest.mark.parametrize("digits", [0, -5], ids=["distinct", "tied"])
def test_kendalls_trend(call, size, digits):
    values = np.round(sample(size) + 500 * np.arange(size), digits)
    ours = call("shape_trend", values, gives=doubles("tau", "p"))
    theirs = stats.kendalltau(np.arange(size), values, method="asymptotic")
    assert (ours.tau, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))
