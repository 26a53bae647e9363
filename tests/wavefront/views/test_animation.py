import base64
import io
import re

import ipywidgets
import numpy as np
import pytest
from PIL import Image

from wavefront import Scoring, animate, sweep
from wavefront.bio.reference import best_cell

A, B = "TGTTACGG", "GGTTGACTA"


def controls(animation):
    stack, (play, slider) = animation.children[0], animation.children[1].children
    return stack, play, slider


def page(animation, d):
    """The SVG that the browser shows when the slider is at d."""
    picture, _, slider = controls(animation)
    slider.value = d
    return (picture.children[d] if hasattr(picture, "children") else picture).value


def cells(svg):
    png = base64.b64decode(re.search(r'base64,([^"]+)', svg)[1])
    return np.asarray(Image.open(io.BytesIO(png)))


def random_bases(length, seed):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def test_the_slider_and_the_play_button_cover_every_diagonal():
    _, play, slider = controls(animate(A, B))
    assert isinstance(slider, ipywidgets.IntSlider)
    assert (slider.min, slider.max, slider.step) == (play.min, play.max, play.step) == (2, 17, 1)


@pytest.mark.parametrize("a, b", [(A, B), (B, A), ("AACC", "CCAA"), ("A", "CAT"), ("CAT", "T"), ("AAAA", "CCCC")])
def test_each_frame_states_its_work_and_the_best_score_so_far(a, b):
    scoring = Scoring(2, -1, 1)
    animation, H = animate(a, b, scoring), sweep(a, b, scoring)
    i, j = np.indices(H.shape)
    for d in range(2, len(a) + len(b) + 1):
        work = (i + j == d) & (i > 0) & (j > 0)
        best, row, column = best_cell(np.where(i + j <= d, H, 0))
        place = f"at row {row}, column {column}" if best else "no match yet"
        assert f"Cells with work: {work.sum()}. Best score so far: {best}, {place}." in page(animation, d)
        assert ((cells(page(animation, d)) == (0xE6, 0x9F, 0)).all(axis=2) == work).all()


def test_the_marker_moves_along_the_occupancy_plot():
    animation = animate(A, B)
    marker = r'<rect x="([\d.]+)" y="([\d.]+)"[^>]* fill="#E69F00"'
    x, y = np.array([re.search(marker, page(animation, d)).groups() for d in range(2, 18)], float).T
    assert (np.diff(x) > 0).all()
    assert np.corrcoef(y, np.log([*range(1, 9), *range(8, 0, -1)]))[0, 1] == pytest.approx(-1, abs=1e-4)


def test_a_students_frames_are_shown_as_painted_even_from_one_reused_buffer():
    rgba = np.ones((9, 10, 4), np.float32)

    def frames(d):
        rgba[0, 1, :3] = d / 255, 0, 0
        return rgba

    animation = animate(A, B, frames=frames)
    for d in (2, 9, 17):
        expected = np.full((9, 10, 3), 255)
        expected[0, 1] = d, 0, 0
        assert (cells(page(animation, d)) == expected).all()


def test_a_long_sweep_is_thinned_says_so_and_keeps_its_thin_diagonal():
    asked = []
    i, j = np.indices((21, 401))

    def frames(d):
        asked.append(d)
        return np.where((i + j == d)[..., None], np.float32([1, 0.6, 0.1, 1]), np.float32([0.35, 0.95, 0.75, 1]))

    animation = animate(random_bases(20, 0), random_bases(400, 1), frames=frames)
    slider = controls(animation)[2]
    assert asked == list(range(slider.min, 421, slider.step))
    assert len(asked) <= 100 and asked[-1] == 420
    assert f"thinned to {len(asked)} frames" in animation.children[-1].value
    for d in asked:
        assert f"at diagonal {d} of" in page(animation, d)
        assert cells(page(animation, d))[..., 0].max() == 255


def test_a_saved_output_is_a_small_still_with_alt_text():
    bundle = animate(A, B)._repr_mimebundle_()
    assert '<img alt="The sweep of 8 against 9 bases' in bundle["text/html"]
    assert bundle["text/plain"].startswith("<Figure: The sweep of 8 against 9 bases")
    assert len(str(bundle)) < 60_000


def test_the_gif_has_a_different_frame_for_each_diagonal(tmp_path):
    animate("GAT", "GTAT").save_gif(tmp_path / "sweep.gif")
    with Image.open(tmp_path / "sweep.gif") as gif:
        assert (gif.n_frames, gif.info["loop"]) == (6, 0)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"a": ""}, "Sequence A is empty"),
        ({"b": "GAT?ACA"}, "Not a base"),
        ({"a": "A" * 9000, "b": "C" * 9000}, "Too big"),
        ({"frames": lambda d: None}, r"frames\(2\) returned None.*\(9, 10, 4\)"),
        ({"frames": lambda d: np.zeros((10, 9, 4))}, r"shape \(10, 9, 4\).*\(9, 10, 4\)"),
        ({"frames": lambda d: np.zeros((9, 10, 4), np.uint8)}, "floats from 0 to 1"),
        ({"frames": np.zeros((9, 10, 4))}, "without calling it"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        animate(**{"a": A, "b": B} | arguments)


def test_without_a_stack_as_in_ipywidgets_7_the_picture_still_follows_the_slider(monkeypatch):
    monkeypatch.delattr(ipywidgets, "Stack", raising=False)
    picture, _, slider = controls(animate(A, B))
    for d in (2, 17, 9):
        slider.value = d
        assert f"at diagonal {d} of" in picture.value
