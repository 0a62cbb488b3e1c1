"""Plots. They need the `plot` extra."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..model.errors import GraymemError, require
from .output import PathLike, replacing

Rows = Sequence[Mapping[str, Any]]


def new_figure(rows: int, columns: int, width: float = 3.6, height: float = 3.4) -> tuple[Any, Any]:
    """A figure and its axes, each `width` by `height` inches."""
    size = (columns * width, rows * height)
    figure = require("matplotlib.figure", "plot").Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def check_plot(path: PathLike) -> str:
    """Refuse early a picture that could not be drawn. Gives its format."""
    require("matplotlib", "plot")
    if (suffix := Path(path).suffix.lower()) not in (".png", ".svg", ".pdf"):
        raise GraymemError(f"cannot draw {path}; end its name in .png, .svg or .pdf")
    return suffix[1:]


def save_figure(figure: Any, path: PathLike) -> None:
    kind = check_plot(path)
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script is drawn as boxes
        figure.savefig(file, format=kind, dpi=100)


def bar_chart(path: PathLike, rows: Rows, label: str, series: Sequence[str], title: str) -> None:
    """A group of bars for each row, in per cent."""
    figure, ((axes,),) = new_figure(1, 1, 8, 1.5 + len(rows) * len(series) / 7)
    places, thickness = np.arange(len(rows)), 0.8 / len(series)
    for number, name in enumerate(series):
        bars = axes.barh(
            places + number * thickness, [row[name] for row in rows], thickness, label=name.replace("_", " ")
        )
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=8)
    axes.set_yticks(places + 0.4 - thickness / 2, [row[label] for row in rows])
    axes.set(xlabel="% of probes", xlim=(0, 106), title=title)
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=len(series))
    save_figure(figure, path)


def line_chart(path: PathLike, rows: Rows, across: str, series: Sequence[str], unit: str, title: str) -> None:
    figure, ((axes,),) = new_figure(1, 1, 7, 4.2)
    for name in series:
        values = [np.nan if row[name] is None else row[name] for row in rows]
        style = "s--" if name.startswith("paper") else "o-"
        axes.plot([row[across] for row in rows], values, style, label=name.replace("_", " "))
    axes.set(xlabel=across.replace("_", " "), ylabel=unit, title=title)
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, path)
