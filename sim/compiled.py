"""Running a bench through CXXRTL."""

import ctypes
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..model.arrays import Array
from .cxxrtl import library_for


class CompiledClock:
    """Hundreds of times faster than Amaranth's simulator, after some seconds of compiling.

    `recipe`, if given, is text that determines the design given graymem's sources. A cached design is then found
    without elaborating it.
    """

    SLICE = 1 << 16

    def __init__(self, bench: Any, *, vcd: Path | None = None, recipe: str | None = None) -> None:
        self._library = library = ctypes.CDLL(str(library_for(bench, vcd is not None, recipe)))
        library.create.restype = ctypes.c_void_p
        self._state = ctypes.c_void_p(library.create(os.fsencode(vcd or "")))
        self._output = np.empty((self.SLICE, len(bench.o.payload) // 64), np.uint64)
        self.close: Callable[[], object] = weakref.finalize(self, library.destroy, self._state)

    def run(self, words: Array, marks: int, cycles: int) -> tuple[int, Array, int]:
        done = np.zeros(3, np.uint64)
        length, marks_, cycles_ = (ctypes.c_uint64(n) for n in (len(words), marks, min(cycles, self.SLICE)))
        self._library.run(self._state, words.ctypes, length, self._output.ctypes, marks_, cycles_, done.ctypes)
        return int(done[0]), self._output[: done[1]].copy(), int(done[2])
