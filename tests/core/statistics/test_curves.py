from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_gpufarm.core.statistics.curves import averages, band, thin
from jupyter_gpufarm.core.versions import compare


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.floats(-1e9, 1e9), min_size=1, max_size=200))
def test_thinning_keeps_the_ends_the_extremes_and_a_gap(values):
    points = list(enumerate(values))
    thinned = thin(points, most=10)
    kept = {value for _, value in thinned}
    finite = [value for value in values if value is not None]
    assert len(thinned) <= 17
    assert (thinned[0], thinned[-1]) == (points[0], points[-1])
    assert {min(finite, default=None), max(finite, default=None)} <= kept
    assert (None in kept) == (None in values)


def test_a_curve_that_grows_keeps_its_points():
    points = [(step, step * 7919 % 1009) for step in range(5000)]
    assert thin(points[:4900])[:-3] == thin(points)[: len(thin(points[:4900])) - 3]


def test_a_band_has_a_gap_where_one_seed_diverged():
    found = band([[(0, 1.0), (1, 2.0), (2, 5.0)], [(0, 3.0), (1, None)]])
    assert (found.mean, found.low, found.high) == ([2, None, 5], [1, None, 5], [3, None, 5])
    assert found.n == [2, 2, 1]


def test_averages_leave_out_what_is_not_known():
    assert averages([0, 100, None, 50, None, None], 3) == [50, 50, None]
    assert averages([], 3) == []


def test_only_a_missing_package_or_another_minor_version_is_a_warning():
    launched = {"torch": "2.13.0+cpu", "numpy": "2.1.0", "xarray": "2026.1.0", "timm": "1.0"}
    found = {"torch": "2.13.0+cu129", "numpy": "2.1.3", "xarray": "2025.4.0", "timm": None}
    missing, far, near = compare(launched, found)
    assert (missing.level, far.level, near.level) == ("warning", "warning", "info")
    assert "pip=['timm==1.0']" in missing.text
    assert "xarray 2025.4.0 (launched with 2026.1.0)" in far.text
    assert near.text == "The workers have numpy 2.1.3 (launched with 2.1.0)."
