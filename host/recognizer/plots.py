"""Pictures of what the recognizer sees (the paper's figures 2 to 5). They need the `plot` extra."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..files.names import printable
from ..files.output import PathLike
from ..files.plotting import new_figure, save_figure
from ..model.arrays import Array, Levels
from ..model.recognizer import coding, mapping
from ..model.recognizer.config import Encoding
from ..model.recognizer.poses import Pose, undo
from ..model.recognizer.regularisation import regularise
from .finding import Found
from .recognizer import Recognizer

_INK, _ACCENT = "#33658a", "#f26419"
_SHOWN_STEPS = 3  # of regularisation, for an index that has none


def show(axes: Any, picture: Array, title: str, white: float = 255) -> None:
    axes.imshow(picture, cmap="gray", vmin=0, vmax=white)
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, parse_math=False)


def draw_orientations(axes: Any, frame: Levels, code: Levels, encoding: Encoding, title: str) -> None:
    """Each coded hypercolumn's edge, over the frame."""
    show(axes, frame, title)
    places = np.flatnonzero(code)
    y, x = np.array(np.divmod(places, encoding.columns)) * encoding.stride + (encoding.window - 1) / 2
    angle = mapping.angles(encoding)[code[places] % encoding.filters]
    dx, dy = 0.42 * encoding.stride * np.array([-np.sin(angle), np.cos(angle)])
    axes.plot([x - dx, x + dx], [y - dy, y + dy], color=_ACCENT, linewidth=1.5)


def draw_histogram(axes: Any, field: Array, row: int, column: int) -> None:
    """The activity of one hypercolumn's cells."""
    activities = mapping.cells(field)[:, row, column]
    step = 360 / len(activities)
    axes.bar(np.arange(len(activities)) * step, activities, 0.8 * step, color=_INK)
    axes.set(title=f"hypercolumn at row {row}, column {column}", ylabel="activity")
    axes.set(xlabel="direction of the gradient, degrees", xticks=range(0, 360, 90))


def draw_scores(axes: Any, scores: Array, ones: int, title: str) -> None:
    axes.vlines(np.arange(len(scores)), 0, scores, color=_INK, linewidth=max(0.5, min(8, 100 / len(scores))))
    axes.plot(scores.argmax(), scores.max(), "o", color=_ACCENT)
    axes.set(xlabel="stored image", ylabel="score", ylim=(0, 1.05 * ones))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_title(title, parse_math=False)


def explain(recognizer: Recognizer, frame: Levels, path: PathLike, found: Found | None = None) -> None:
    """Draw the whole way from one frame to its scores. After a search, `found` gives the pose."""
    encoding, found = recognizer.encoding, found or recognizer.find(frame)
    frame = undo(np.asarray(frame, np.uint8), Pose(found.shift[0], found.shift[1], round(100 * found.scale)))
    field = mapping.map_frames(frame[None], encoding)
    steps = encoding.steps or _SHOWN_STEPS
    regularised = regularise(field, replace(encoding, steps=steps))
    row, column = divmod(int(coding.winners(field)[1].argmax()), encoding.columns)

    figure, (upper, lower) = new_figure(2, 3)
    show(upper[0], frame, "frame")
    draw_orientations(upper[1], frame, found.code, encoding, "orientation field")
    draw_histogram(upper[2], field[0], row, column)
    titles = ("back-projection", f"regularised {steps}x" + ("" if encoding.steps else " (not used here)"))
    for axes, shown, title in zip(lower, (field, regularised), titles, strict=False):
        picture = mapping.back_project(shown[0], encoding)
        show(axes, picture, title, white=max(1, picture.max()))
    draw_scores(lower[2], recognizer.scores(frame), encoding.ones, f"{found.verdict}, best: {printable(found.name)}")
    save_figure(figure, path)
