import io
import pickle
import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import stats

from yokelab.analysis import delta_plot, figures, summarize_cells
from yokelab.analysis.figures.layers import draw_bars, draw_histogram, draw_lines, map_hue
from yokelab.analysis.reporting.fits.checks import _draw_deviations
from yokelab.analysis.reporting.sections.images import _draw_image_grid
from yokelab.dataset.fit_record import BETWEEN_SUBJECTS
from yokelab.support.errors import InputError


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product(
        [list("abcdefg"), [True, False], ["$x^$", "late"], range(30)],
        names=["subject", "congruent", "soa", "trial"],
    )
    table = cells.to_frame(index=False)
    return table.assign(response_time=0.3 + 0.05 * ~table["congruent"] + rng.gamma(2, 0.05, len(table)))


def get_subject_lines(ax):
    """Return the vertices of each subject's line. A missing value leaves a gap."""
    (collection,) = (artist for artist in ax.collections if artist.get_zorder() == 1)
    return [path.vertices for path in collection.get_paths()]


def get_lines(ax, zorder):
    """Return the non-empty lines of one layer. Legend handles have no data."""
    return [line for line in ax.lines if line.get_zorder() == zorder and len(line.get_xydata())]


def get_points(ax, zorder):
    return np.vstack([line.get_xydata() for line in get_lines(ax, zorder)])


def encode_svg(ax):
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "test"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def test_plot_cells_shows_each_subject_and_cell_means(trials, ax):
    summary = summarize_cells(trials, "response_time", ["soa", "congruent"])
    assert figures.plot_cells(summary, "soa", "congruent", ax=ax) is ax
    points = get_points(ax, zorder=2)
    means = trials.groupby(["subject", "soa", "congruent"])["response_time"].mean()
    assert np.sort(points[:, 1]).tolist() == pytest.approx(sorted(means))
    late = means.xs("late", level="soa")
    assert np.sort(points[points[:, 0] > 0.5, 1]).tolist() == pytest.approx(sorted(late))
    assert len(get_subject_lines(ax)) == 7 * 2
    assert sorted(map(tuple, np.vstack(get_subject_lines(ax)))) == sorted(map(tuple, points))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["False", "True"]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    levels=st.sampled_from([["a"], ["_a", "$b^$"], [-0.3, 0, 0.1], [1, "1", "b"], list(range(20))]),
    hue_count=st.sampled_from([1, 2, 9]),
    subject_count=st.integers(1, 3),
    seed=st.integers(0, 100),
)
@example(levels=[1, "1", "b"], hue_count=9, subject_count=1, seed=0)
def test_plot_cells_matches_summary_table(levels, hue_count, subject_count, seed):
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [range(subject_count), range(len(levels)), range(hue_count)], names=["subject", "x", "hue"]
    ).to_frame(index=False)
    rows["x"] = pd.Categorical.from_codes(rows["x"], levels)
    rows = rows.sample(3 * len(rows), replace=True, random_state=rng)  # unbalanced, with missing cells
    summary = summarize_cells(rows.assign(y=rng.normal(size=len(rows))), "y", ["x", "hue"])
    ax = figures.plot_cells(summary, "x", "hue", ax=Figure().subplots())
    table = summary.table.dropna(subset="mean")
    mean_points = get_points(ax, zorder=4)
    mean_points = mean_points[mean_points[:, 0].argsort()]
    assert mean_points[:, 1].tolist() == table["mean"].tolist()
    _, interval_lines = ax.collections
    intervals = [segment for segment in interval_lines.get_segments() if len(segment)]
    assert [[*segment[:, 1], segment[0, 0]] for segment in intervals] == (
        table[["low", "high"]].assign(x=mean_points[:, 0]).dropna().to_numpy().tolist()
    )
    assert sorted(get_points(ax, zorder=2)[:, 1]) == sorted(summary.by_subject["value"].dropna())


def test_plot_cells_spreads_tied_values_of_large_sample_by_their_count(ax):
    rows = pd.DataFrame({"subject": range(120), "x": "a", "y": [1] * 91 + [2] * 19 + [3] * 10})
    figures.plot_cells(summarize_cells(rows, "y", ["x"]), "x", ax=ax)
    points = get_points(ax, zorder=2)
    widths = np.array([np.ptp(points[points[:, 1] == value, 0]) for value in (1, 2, 3)])
    assert len(np.unique(points, axis=0)) == 120 and 0.5 < widths[0] < 1
    assert widths / widths[0] == pytest.approx([1, 0.2, 0.1])


def test_plot_cells_does_not_connect_across_missing_cell(ax):
    rows = pd.DataFrame({"subject": [*"aaaaa", *"bbbb"], "x": [0, 1, 2, 3, 4, 0, 1, 3, 4], "y": range(9)})
    figures.plot_cells(summarize_cells(rows, "y", ["x"]), "x", ax=ax)
    np.testing.assert_array_equal(
        [line[:, 1] for line in get_subject_lines(ax)], [[0, 1, 2, 3, 4], [5, 6, np.nan, 7, 8]]
    )


def test_plot_cells_keeps_level_colors_when_where_omits_level(trials, ax):
    rows = trials.loc[trials["congruent"] | (trials["soa"] != "late")].assign(hand="left")
    summary = summarize_cells(rows, "response_time", ["hand", "soa", "congruent"])
    figures.plot_cells(summary, "hand", "congruent", ax=ax, where={"soa": "late"}, palette=["red", "blue"])
    assert [to_hex(line.get_color()) for line in get_lines(ax, zorder=4)] == ["#0000ff"]
    assert [to_hex(handle.get_color()) for handle in ax.get_legend().legend_handles] == ["#ff0000", "#0000ff"]


def test_plot_curves_draws_one_line_per_subject(trials, ax):
    deltas = delta_plot(trials)
    figures.plot_curves(deltas, "rt", ax=ax)
    expected = [rows[["rt", "value"]].to_numpy() for _, rows in deltas.by_subject.groupby("subject")]
    assert sorted(line.tolist() for line in get_subject_lines(ax)) == sorted(
        points.tolist() for points in expected
    )
    assert get_points(ax, zorder=3).tolist() == deltas.table[["rt", "mean"]].to_numpy().tolist()
    _, band = ax.collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {*deltas.table["low"], *deltas.table["high"]}


@pytest.mark.parametrize("plot_name", ["plot_cells", "plot_curves", "plot_distribution"])
def test_plot_cells_and_other_plots_show_levels_literally_without_global_state(trials, plot_name):
    levels = ["_first", "$x^$", 1, "1", "level 0"]
    rows = trials.assign(**{"$kind": pd.Categorical.from_codes(trials["trial"] % 5, levels)})
    arguments = (rows, "response_time")
    if plot_name != "plot_distribution":
        arguments = (summarize_cells(rows, "response_time", ["congruent", "$kind"]), "congruent")

    def get_global_state():
        return dict(dict.items(matplotlib.rcParams)), pickle.dumps(np.random.get_state())  # noqa: NPY002

    state = get_global_state()
    first, second = (
        encode_svg(getattr(figures, plot_name)(*arguments, "$kind", ax=Figure().subplots())) for _ in range(2)
    )
    assert get_global_state() == state
    assert first == second
    legend_svg = first[first.index('id="legend_1"') :]
    assert re.findall(r">([^<]*)</text>", legend_svg) == ["$kind", *map(str, levels)]


def test_plot_curves_keeps_axis_label_and_legend_usable_on_shared_axes(trials):
    _, right = Figure().subplots(1, 2, sharey=True)
    right.set_ylabel("Effect")
    figures.plot_curves(delta_plot(trials, by=["soa"]), "rt", "soa", ax=right)
    assert right.get_ylabel() == "Effect" and right.yaxis.label.get_visible()
    assert [text.get_text() for text in right.legend().get_texts()] == [r"\$x^\$", "late"]


def test_draw_lines_draws_nothing_without_values(ax):
    rows = pd.DataFrame({"kind": ["a", "b"]})
    draw_lines(ax, [0, 1], [np.nan, np.inf], map_hue(rows, "kind"), legend=True)
    assert not ax.lines and ax.get_legend() is None


def test_draw_histogram_keeps_heights_of_each_level(ax):
    rows = pd.DataFrame({"kind": [*"aaabbb"], "time": [25, 75, 125] * 2, "density": [1, 4, 2, 0.5, 3, 0.25]})
    draw_histogram(ax, rows["time"], rows["density"], map_hue(rows, "kind"))
    for area, heights in zip(ax.collections, ([0.5, 3, 0.25], [1, 4, 2]), strict=True):
        corners = {(edge + 50 * index, height) for index, height in enumerate(heights) for edge in (0, 50)}
        assert {(x, y) for x, y in area.get_paths()[0].vertices if y} == corners


def test_draw_bars_dodges_to_computed_offsets(ax):
    rows = pd.DataFrame({"kind": [*"abb"], "x": [0, 0, 1], "height": [3.0, 4.0, 5.0]})
    hue = map_hue(rows, "kind")
    draw_bars(ax, rows["x"], rows["height"], hue, orient="x", width=0.8)
    assert [bar.get_height() for bar in ax.patches] == [3, 4, 5]
    assert [bar.get_center()[0] for bar in ax.patches] == pytest.approx(rows["x"] + hue.compute_offsets(0.4))


def test_plot_distribution_matches_scipy_and_skips_constant_levels(ax):
    values = np.random.default_rng(0).gamma(2, 0.2, 200)
    table = pd.DataFrame({"rt": [*values, np.nan, 0.5, 0.5, 0.4], "kind": [*"a" * 201, "b", "b", "c"]})
    figures.plot_distribution(table, "rt", "kind", ax=ax)
    (area,) = ax.collections
    outline = area.get_paths()[0].vertices
    times, heights = outline[outline[:, 1] > 0].T
    np.testing.assert_allclose(heights, stats.gaussian_kde(values)(times), rtol=1e-10)
    assert (times.min(), times.max()) == pytest.approx((0, table["rt"].quantile(0.995)))
    assert ax.get_ylim()[0] == 0


def test_plot_cells_requires_where_for_extra_factor(trials, ax):
    summary = summarize_cells(trials, "response_time", ["soa", "congruent"])
    with pytest.raises(InputError, match="`where`"):
        figures.plot_cells(summary, "soa", ax=ax)
    with pytest.raises(InputError, match="Did you mean 'late'"):
        figures.plot_cells(summary, "congruent", ax=ax, where={"soa": "lat"})
    figures.plot_cells(summary, "congruent", ax=ax, where={"soa": "late"})
    assert get_points(ax, zorder=4)[:, 1] == pytest.approx(summary.table.query("soa == 'late'")["mean"])


def test_plot_image_centers_signed_image_on_zero(ax):
    figures.plot_image(np.array([[-0.25, 0.5]], np.float16), ax=ax)
    assert ax.images[0].get_clim() == (-0.5, 0.5)


def test_plot_image_respects_zero_limit(ax):
    image = np.array([[-0.25, 0, 0.5]])
    drawn = figures.plot_image(image, ax=ax, limit=0).images[0]
    np.testing.assert_array_equal(drawn.to_rgba(image)[0], drawn.cmap([0.0, 0.5, 1.0]))
    assert "<image" in encode_svg(ax)


def test_draw_image_grid_shares_scale_between_sparse_images():
    weak, strong = np.zeros((2, 64, 64))
    weak[0, 0], strong[0, 0] = 0.1, -2
    _draw_image_grid({"row": {"weak": weak, "strong": strong}}, ["weak", "strong"], figure := Figure())
    assert [ax.images[0].get_clim() for ax in figure.axes] == [(-2, 2)] * 2


def test_plot_divergences_draws_estimates_and_noise_floor(ax):
    table = pd.DataFrame(
        {"soa": ["early", "late"], "value": [0.1, 0.6], "low": 0, "high": 1, "floor_high": [0.2, 0.3]}
    )
    figures.plot_divergences(table, ["soa"], ax=ax)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.2, 0.3])
    assert ax.collections[-1].get_offsets().tolist() == [[0.1, 0], [0.6, 1]]


def test_draw_deviations_keeps_axis_label_inside_figure_with_long_measure_label():
    values = {"observed": 1.0, "predicted": 0.0, "high": 2.0, "status": "passed", "kind": BETWEEN_SUBJECTS}
    rows = pd.DataFrame([values | {"measure": "m", "label": "A measure with a long name " * 2}])
    figure = Figure((7, 2), layout="constrained")
    _draw_deviations([rows], figure)
    figure.draw_without_rendering()
    assert figure.axes[0].xaxis.label.get_window_extent().x1 <= figure.bbox.x1
