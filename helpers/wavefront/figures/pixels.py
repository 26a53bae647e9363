"""Figures of pictures: how pixels lie in memory, and how they reach the screen."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from wavefront.device.copying import is_on_device
from wavefront.errors import InputError
from wavefront.figures.board import Board
from wavefront.figures.style import BLUE, INK, MUTED, ORANGE, PALE_BLUE, Picture, new_figure, picture

_MOST_OBLONG = 4
_MOST_PIXELS = 500


def pixel_layout() -> Picture:
    """Draw a picture two pixels square, and the sixteen floats that hold it."""
    board = Board(3, 16, inches=0.42)
    for pixel in range(4):
        y, x = divmod(pixel, 2)
        for channel, letter in enumerate("RGBA"):
            board.cell(1, 4 * pixel + channel, letter, fill=ORANGE if pixel == 2 else PALE_BLUE)
            board.text(1.9, 4 * pixel + channel, 4 * pixel + channel, color=MUTED, size=9)
        board.frame(1, 4 * pixel, BLUE, columns=4, weight=2)
        board.text(0, 4 * pixel + 1.5, f"x = {x}, y = {y}")
    board.note(2.7, 7.6, "↑ (1 * 2 + 0) * 4 = 8", family="monospace")
    board.title("A picture 2 pixels wide and 2 high, in memory", i=-1)
    return board.finish("Sixteen floats in a line: R, G, B, A for each of four pixels. Pixel x = 0, y = 1 starts at 8.")


def plot_pixels(rgba: Any, *, title: str = "") -> Picture:
    """Show an array of shape (height, width, 4), with y counted from the top."""
    figure = new_figure(8, 4.5)
    _show(figure.add_subplot(), rgba, "upper", title)
    return picture(figure, f"{title or 'A painted frame'}: the higher a cell's score, the brighter its pixel.")


def origins(rgba: Any) -> Picture:
    """Draw one RGBA array twice: with y counted from the top, and from the bottom."""
    figure = new_figure(8, 3.6)
    top, bottom = figure.subplots(1, 2)
    _show(top, rgba, "upper", "y from the top: a matrix, imshow")
    _show(bottom, rgba, "lower", "y from the bottom: WebGL")
    return picture(figure, "One frame twice. With y from the top its ridge runs downhill; from the bottom, uphill.")


def _show(axes: Axes, rgba: Any, origin: Any, title: str) -> None:
    """Draw an RGBA array on these axes."""
    pixels = np.asarray(rgba.get() if is_on_device(rgba) else rgba)
    if pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise InputError(f"A picture has shape (height, width, 4), and this array has shape {pixels.shape}.")
    rows, columns = pixels.shape[:2]
    # A very long, thin picture is stretched, or it would be a hairline.
    shape = float(np.clip(rows / columns, 1 / _MOST_OBLONG, _MOST_OBLONG))
    shown = _downsample(np.nan_to_num(pixels).clip(0, 1))
    bottom, top = (rows - 0.5, -0.5) if origin == "upper" else (-0.5, rows - 0.5)
    extent = (-0.5, columns - 0.5, bottom, top)
    axes.imshow(shown, origin=origin, extent=extent, aspect=shape * columns / rows, interpolation="nearest")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.set(xlabel="x", ylabel="y")
    axes.tick_params(colors=MUTED)
    axes.set_title(title, loc="left", size=11, weight="bold", color=INK, parse_math=False)


def _downsample(pixels: NDArray[Any]) -> NDArray[Any]:
    """Shrink a picture by keeping each patch's brightest pixel, since sampling would lose a thin ridge."""
    for _ in range(2):
        step = -(-len(pixels) // _MOST_PIXELS)
        padded = np.pad(pixels, [(0, -len(pixels) % step), (0, 0), (0, 0)], "edge")
        patches = padded.reshape(-1, step, *pixels.shape[1:])
        brightest = patches[..., :3].sum(axis=3, keepdims=True).argmax(axis=1, keepdims=True)
        pixels = np.take_along_axis(patches, brightest, axis=1)[:, 0].swapaxes(0, 1)
    return pixels
