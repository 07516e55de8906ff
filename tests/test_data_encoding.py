"""Scaling, missing cells and categories."""

import numpy as np
import pandas as pd
import pytest
from data_support import cells, kept, left_out, load, note

from twosample_cli.data.points import load_points
from twosample_cli.errors import InputError
from twosample_cli.options import Reading

SCALES = ["robust", "standard", "none"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def pooled(samples):
    return np.vstack([samples.x, samples.y])


def test_gaussian_columns_get_median_zero_and_unit_spread(rng):
    rows = pooled(load(*rng.normal(50, 7, (2, 20_000, 2))))
    assert np.median(rows, axis=0) == pytest.approx(0, abs=1e-6)
    assert rows.std(axis=0) == pytest.approx(1, abs=0.02)


def test_standard_is_mean_and_sd_and_none_is_untouched(rng):
    x, y = rng.exponential(size=(2, 50, 3))
    both = np.vstack([x, y])
    expected = (both - both.mean(axis=0)) / both.std(axis=0)
    assert pooled(load(x, y, scale="standard")) == pytest.approx(expected, abs=1e-6)
    assert (pooled(load(x, y, scale="none")) == both).all()


@pytest.mark.parametrize("scale", SCALES)
def test_encoding_is_blind_to_labels_and_row_order(rng, scale):
    frame = pd.DataFrame({"v": rng.standard_cauchy(90), "c": rng.choice([*"abc", None], 90)})
    frame.loc[::7, "v"] = np.nan
    order = rng.permutation(90)
    shuffled = frame.iloc[order]
    first = pooled(load(frame[:30], frame[30:], scale=scale))
    assert (pooled(load(shuffled[:55], shuffled[55:], scale=scale)) == first[order]).all()


def test_units_do_not_change_the_encoded_numbers(rng):
    x, y = rng.lognormal(size=(2, 300, 3))
    assert (pooled(load(x, y)) == pooled(load(1000 * x, 1000 * y))).all()


@pytest.mark.parametrize("cell", [1e16, -1e308, np.inf, -np.inf])
def test_one_wild_cell_stays_extreme_and_leaves_the_rest_alone(rng, cell):
    x, y = rng.normal(size=(2, 100))
    x[7] = cell
    samples = load(x, y + 3)
    assert 10 < samples.x[7, 0] * np.sign(cell) < 30
    assert np.median(samples.y) - np.median(samples.x) > 1
    assert "row 8" in note(samples, "extreme-values" if np.isfinite(cell) else "infinite-values")


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "values",
    [[1e308, -1e308, 0, 1], [np.inf, -np.inf, 1, 1], [5e-324, 0, 0, 1e-320], [np.inf, np.nan] * 2],
)
def test_every_scale_stays_finite(values, scale):
    samples = load(values, values[::-1] * 2, scale=scale)
    assert np.isfinite(pooled(samples)).all()
    assert len(np.unique(pooled(samples), axis=0)) > 1


@pytest.mark.parametrize("share", [0.02, 0.09, 0.11, 0.24, 0.26, 0.5])
@pytest.mark.parametrize("jitter", [0, 1e-9])
def test_near_ties_and_far_clusters_neither_vanish_nor_dominate(rng, share, jitter):
    values = np.where(np.arange(1000) < 1000 * share, rng.normal(5, 1, 1000), 0)
    values = rng.permutation(values + jitter * rng.normal(size=1000))
    assert 0.5 < pooled(load(values[:500], values[500:])).std() <= 2.001


def test_decode_inverts_encode_in_the_tails_too(rng):
    x, y = rng.standard_cauchy((2, 500, 2))
    samples = load(x, y)
    assert samples.encoding.decode(samples.x) == pytest.approx(x, rel=1e-4, abs=1e-6)
    assert np.isfinite(samples.encoding.decode(np.array([[99.0, -99.0]]))).all()


def test_constant_columns(rng):
    x, y = rng.normal(size=(2, 30, 2))
    sevens = np.full((30, 1), 7)
    samples = load(np.hstack([x, sevens]), np.hstack([y, sevens]))
    assert (pooled(samples) == pooled(load(x, y))).all()
    assert left_out(samples) == {"x2": "constant"}
    assert "x2" in note(samples, "constant-columns")
    assert kept(load(sevens, sevens)) == []
    assert kept(load([4] * 30, [9] * 30)) == ["x0"]


def test_missing_cells_are_a_feature_unless_dropped():
    x, y = [1.0, np.nan, 3.5, 4.0], [np.nan, np.nan, 2.0, 9.0]
    samples = load(x, y)
    assert samples.encoding.feature_names == ("x0", "x0 (missing)")
    assert (samples.y[:, 1] > 0).tolist() == [True, True, False, False]
    assert samples.encoding.cells(samples.encoding.decode(samples.x)[1]) == {"x0": None}
    dropped = load(x, y, missing="drop")
    assert (cells(dropped, 1), dropped.rows) == ([[2], [9]], (4, 4))
    assert "2 rows of y" in note(dropped, "dropped-rows")
    with pytest.raises(InputError, match=r"x, row 2: column 'x0'"):
        load(x, y, missing="error")


def test_categories_share_one_encoding_and_new_levels_are_named():
    samples = load(["blue", "red"] * 5, ["green", "red"] * 5)
    assert samples.encoding.feature_names == ("x0=blue", "x0=green", "x0=red")
    assert (samples.x[1] == samples.y[1]).all()
    assert "'green' only in y" in note(samples, "new-levels")
    assert samples.encoding.cells(samples.encoding.decode(samples.y)[0]) == {"x0": "green"}


@pytest.mark.parametrize("levels", [2, 10, 200])
def test_a_category_weighs_as_much_as_a_number(rng, levels):
    samples = load(*rng.choice([f"level {i}" for i in range(levels)], (2, 2000)))
    assert pooled(samples).var(axis=0, dtype=float).sum() == pytest.approx(1)
    assert samples.x.shape[1] == min(levels, 50)


def test_copied_rows_are_noted_in_continuous_data_only(rng):
    x, y = rng.normal(size=(2, 300, 3))
    assert not note(load(x, y), "copied-rows")
    assert "100 rows of y are identical" in note(load(x, np.vstack([y, x[:100]])), "copied-rows")
    assert "300 rows of y" in note(load(x, rng.choice(x, 300)), "copied-rows")
    for levels in (2, 8, 30):
        assert not note(load(*rng.integers(levels, size=(2, 300, 3))), "copied-rows")


def test_points_are_matched_by_name_or_position(tmp_path):
    frame = pd.DataFrame({"v": [1.5, 2.5, 4.0], "c": ["a", "b", "a"]})
    encoding = load(frame, frame).encoding
    (tmp_path / "at.csv").write_text("C,v\nb,3\n")
    assert load_points(tmp_path / "at.csv", Reading(), encoding).tolist() == [[3, 1]]
    assert load_points([[3, "a"]], Reading(), encoding).tolist() == [[3, 0]]
    with pytest.raises(InputError, match="one of 'a', 'b'"):
        load_points([[3, "z"]], Reading(), encoding)
    with pytest.raises(InputError, match="lacks 'c'"):
        load_points(frame[["v"]], Reading(), encoding)
