import io

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from wavefront import LESSON_PAIR, figures, plot_matrix, plot_occupancy, sweep
from wavefront.bio.bases import Record
from wavefront.figures.style import ORANGE, RED, SCORES

A, B = "TGTTACGG", "GGTTGACTA"


def pixels_of(picture, colour):
    return int((np.abs(imread(io.BytesIO(picture.png))[..., :3] - to_rgb(colour)).max(axis=2) < 0.01).sum())


def test_a_picture_carries_escaped_alt_text_that_states_the_result():
    html = plot_matrix(sweep(A, B), A, B, title='"<b>')._repr_html_()
    assert 'alt="&quot;&lt;b&gt;: 8 bases of A' in html
    assert "highest score is 13, at row 6, column 7" in html


@pytest.mark.slow
@pytest.mark.parametrize("pair", [(A, B), LESSON_PAIR], ids=["numbered", "heat map"])
def test_marks_appear_only_when_asked_for(pair):
    H = sweep(*pair)
    plain = plot_matrix(H, *pair, expected=H)
    assert pixels_of(plain, ORANGE) == pixels_of(plain, RED) == 0
    assert pixels_of(plot_matrix(H, *pair, diagonal=9), ORANGE) > 0
    wrong = H.copy()
    wrong[3, 4] += 1
    assert pixels_of(plot_matrix(wrong, *pair, expected=H), RED) > 0


@pytest.mark.slow
def test_a_ridge_one_cell_wide_survives_in_a_large_heat_map():
    flat = np.zeros((2001, 2001), np.int32)
    flat[0, 0] = 9
    ridged = flat + 9 * np.eye(2001, k=1, dtype=np.int32)
    before, after = (pixels_of(plot_matrix(H, "A" * 2000, "A" * 2000), SCORES(1.0)) for H in (flat, ridged))
    assert after > before + 200


@pytest.mark.parametrize(("m", "n", "full"), [(32, 36, "1,221"), (2, 3, "12")])
def test_occupancy_gives_the_peak_and_each_launchs_threads(m, n, full):
    said = f"peak at {m}. A compact launch has at most 32 threads, and a full-matrix launch a flat {full}."
    assert said in plot_occupancy(m, n).alt


@pytest.mark.parametrize(
    ("draw", "advice"),
    [
        (lambda: plot_matrix(sweep(A, B), B, A), r"need \(10, 9\)"),
        (lambda: plot_matrix(sweep(A, B), np.zeros(8), np.zeros(9)), "as text"),
        (lambda: plot_occupancy(8, 9, [1, 2, 3]), "16 diagonals"),
        (lambda: plot_occupancy(0, 9), "at least 1"),
        (lambda: figures.plot_pixels(np.zeros((3, 3))), "height, width, 4"),
    ],
)
def test_bad_input_names_the_cause(draw, advice):
    with pytest.raises((ValueError, TypeError), match=advice):
        draw()


@pytest.mark.parametrize("length", [1, 61], ids=["numbered", "heat map"])
def test_a_title_is_not_read_as_mathematics_and_a_record_serves_as_a_sequence(length):
    a, b = Record("a", "A"), Record("b", "A" * length)
    assert plot_matrix(sweep(a, b), a, b, title="$a_b_c$").alt.startswith("$a_b_c$: ")


@pytest.mark.parametrize("tall", [False, True])
def test_a_long_thin_picture_is_stretched_and_keeps_a_ridge_one_pixel_wide(tall):
    rgba = np.full((33, 3001, 4), (0, 0, 1, 1), np.float32)
    rgba[range(33), range(901, 934)] = 1, 1, 0, 1
    drawn = figures.plot_pixels(rgba.swapaxes(0, 1) if tall else rgba)
    blue = (imread(io.BytesIO(drawn.png))[..., :3] == (0, 0, 1)).all(axis=2)
    assert min(blue.any(axis=0).sum(), blue.any(axis=1).sum()) > 100
    assert pixels_of(drawn, "yellow") > 100
