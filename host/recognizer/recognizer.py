"""The recognizer's API."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..archive import read_archive, write_archive
from ..editing import Editable
from ..images import Size
from ..model.arrays import Array, Levels, as_fitting, as_stack, check_shape, check_unambiguous, duplicates
from ..model.errors import GraymemError, check_range
from ..model.recognizer import memory
from ..model.recognizer.coding import encode, well_formed
from ..model.recognizer.config import Encoding, RecognizerConfig
from ..model.recognizer.poses import Pose, find_pose, undo
from ..model.recognizer.verdict import AGREEMENT, AGREEMENT_AFTER_SEARCH, VERIFIED, judge
from ..names import kept_after_removing, new_names
from ..output import PathLike
from ..target import Target, as_target
from .back_end import Answer, BackEnd, Model, check_fit

Frames = ArrayLike | Iterable[ArrayLike]
_BATCH = 256
_AS_STORED = Pose()


class Candidate(NamedTuple):
    number: int
    name: str
    score: int


@dataclass(eq=False)
class Found:
    """What a frame shows. `candidates` are in order of score.

    `index`, `name` and `score` are those of the best candidate that is a match, or else of the best.
    After a search, the frame shows that image scaled by `scale`, and then moved right and down by `shift`.
    """

    index: int
    name: str
    score: int
    verdict: str
    reason: str
    agreement: float
    candidates: tuple[Candidate, ...]
    code: Levels = field(repr=False)
    shift: tuple[int, int] = (0, 0)
    scale: float = 1.0
    cycles: int | None = None


class Recognizer(Editable):
    """Codes of stored images, with their names. Make one with `learn` or `load`."""

    def __init__(self, encoding: Encoding, codes: Levels, names: Sequence[str]) -> None:
        self.encoding = encoding
        self.cycles: int | None = None  # that gateware took to store the frames
        self._hold(codes, new_names(names, len(codes), ()))

    @classmethod
    def learn(
        cls,
        frames: Frames,
        coding: str = "global",
        *,
        names: Sequence[str] | None = None,
        share: float | None = None,
        on: Any = "model",
        preset: str | None = None,
        **options: int,
    ) -> "Recognizer":
        """Code frames of 0..255: a (count, height, width) array, or any iterable, read piece by piece.

        `options` are fields of `Encoding`, such as `steps=1` or `stride=4`. With `on="sim"` or a port,
        gateware codes and stores the frames, and its codes are checked against the model's.
        """
        target, batches = as_target(on, preset), _batches(frames)
        first = next(batches)
        size = {"width": first.shape[2], "height": first.shape[1]}
        encoding = Encoding.choose(coding, share, **size | options)
        recognizer = cls(encoding, np.zeros((0, encoding.hypercolumns), np.uint8), [])
        if target.is_model:
            recognizer._extend(itertools.chain([first], batches), names)
            check_fit(recognizer._model, target.preset_config(RecognizerConfig))
        else:
            from .gateware import open_gateware

            kept = [first, *batches]
            recognizer._extend(kept, names)
            with open_gateware(target, recognizer._model) as gateware:
                recognizer.cycles = gateware.store(np.concatenate(kept))
        return recognizer

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Recognizer of {len(self):,} images: {self.encoding.describe()}>"

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def codes(self) -> Levels:
        """(images, hypercolumns) symbols, read-only."""
        return self._model.codes

    @property
    def duplicates(self) -> list[list[int]]:
        """Groups of images that have the same code, and so cannot be told apart."""
        return duplicates(self.codes)

    @property
    def frame_size(self) -> Size:
        return self.encoding.width, self.encoding.height

    def add(self, frames: Frames, names: Sequence[str] | None = None) -> None:
        """Store more frames. If any is refused, none is stored."""
        self._extend(_batches(frames, self._shape), names)

    def remove(self, images: str | int | Iterable[str | int]) -> None:
        """Forget images, by name or index. Those after them move up."""
        keep = kept_after_removing(images, self.names)
        self._hold(self.codes[keep], tuple(itertools.compress(self.names, keep)))

    def find(
        self, frame: ArrayLike, *, top: int = 1, search: bool = False, on: Any = "model", preset: str | None = None
    ) -> Any:
        """A `Found` for one frame, or a list for a stack. `search` also looks over shifts and scales."""
        check_range("top", top, 1, 2**20)
        frames = as_fitting(frame, self._shape, 256, "the frame")
        stack = frames if frames.ndim == 3 else frames[None]
        with self._back_end(as_target(on, preset), min(top, len(self))) as back_end:
            if search:
                found = [self._search(one, top, back_end) for one in stack]
            else:
                found = [self._judged(answer, top) for answer in back_end.answer(stack, max(top, VERIFIED))]
        return found if frames.ndim == 3 else found[0]

    def scores(self, frame: ArrayLike) -> Array:
        """One frame's overlap with every stored image: equation (6)."""
        return self._model.matrix.scores(self._code(frame)).astype(np.int64)

    def is_copy(self, frame: ArrayLike, index: int) -> bool:
        """Whether `frame` has the very code that is stored at `index`."""
        check_range("index", index, 0, len(self) - 1)
        return np.array_equal(self._code(frame), self.codes[index])

    def summary(self) -> dict[str, Any]:
        encoding = self.encoding
        return {
            "images": len(self),
            "coding": encoding.coding,
            **encoding.encoding_fields,
            "hypercolumns": encoding.hypercolumns,
            "bits": encoding.bits,
            "ones": encoding.ones,
            "feature_balance": round(memory.feature_balance(self.codes, encoding), 4),
        }

    def save(self, path: PathLike) -> None:
        fields = {"encoding": self.encoding.encoding_fields, "names": self.names}
        write_archive(path, "index", fields, {"codes": self.codes})

    @classmethod
    def load(cls, path: PathLike) -> "Recognizer":
        with read_archive(path, "index") as (fields, arrays):
            try:
                encoding, codes = Encoding(**fields["encoding"]), arrays["codes"]
                if not len(codes) or not well_formed(codes, encoding):
                    raise ValueError("the codes do not fit their encoding")
                return cls(encoding, codes, fields["names"])
            except GraymemError as error:
                raise ValueError(error) from error

    def _hold(self, codes: Levels, names: tuple[str, ...]) -> None:
        memory.check_count(len(codes), self.encoding)
        codes.flags.writeable = False
        self._names, self._model = names, Model(codes, self.encoding)

    def _back_end(self, target: Target, top: int) -> AbstractContextManager[BackEnd]:
        if target.is_model:
            check_fit(self._model, target.preset_config(RecognizerConfig), top)
            return nullcontext(self._model)
        from .gateware import open_gateware

        return open_gateware(target, self._model, top)

    def _extend(self, batches: Iterable[Levels], names: Sequence[str] | None) -> None:
        parts, count = [self.codes], len(self)
        for batch in batches:
            count += len(batch)
            memory.check_count(count, self.encoding)
            parts.append(encode(as_fitting(batch, self._shape, 256, "the frames"), self.encoding))
        self._hold(np.concatenate(parts), self.names + new_names(names, count - len(self), self.names))

    @property
    def _shape(self) -> tuple[int, int]:
        return self.encoding.height, self.encoding.width

    def _code(self, frame: ArrayLike) -> Array:
        checked = as_fitting(frame, self._shape, 256, "the frame")
        if checked.ndim != 2:
            raise GraymemError(f"give one frame of the shape {self._shape}, not a stack of {len(checked):,}")
        return np.asarray(encode(checked[None], self.encoding)[0])

    def _search(self, frame: Levels, top: int, back_end: BackEnd) -> Found:
        answers: dict[Pose, Answer] = {}

        def look(poses: list[Pose]) -> list[tuple[int, int]]:
            views = np.stack([undo(frame, pose) for pose in poses])
            answers.update(zip(poses, back_end.answer(views, max(top, VERIFIED)), strict=True))
            return [(int(answers[pose].indexes[0]), int(answers[pose].scores[0])) for pose in poses]

        pose = find_pose(look, self.encoding)
        cycles = sum(answer.cycles or 0 for answer in answers.values()) or None
        return self._judged(answers[pose]._replace(cycles=cycles), top, pose)

    def _judged(self, answer: Answer, top: int, pose: Pose | None = None) -> Found:
        """The paper's verification of a guess: a candidate that is not borne out yields to the next."""
        indexes, scores = answer.indexes.tolist(), answer.scores.tolist()
        needed, verdicts = AGREEMENT if pose is None else AGREEMENT_AFTER_SEARCH, []
        for index in indexes[:VERIFIED]:
            verdicts.append(judge(answer.code, self.codes[index], self.encoding, needed))
            if matched := verdicts[-1].verdict == "match":
                break
        rank = len(verdicts) - 1 if matched else 0
        candidates = tuple(
            Candidate(index, self._names[index], score)
            for index, score in zip(indexes[: max(top, rank + 1)], scores, strict=False)
        )
        x, y, percent = pose or _AS_STORED
        return Found(
            *candidates[rank], *verdicts[rank], candidates[:top], answer.code, (x, y), percent / 100, answer.cycles
        )


def _batches(frames: Frames, shape: tuple[int, int] | None = None) -> Iterator[Levels]:
    """Checked stacks of frames, at least one, of `shape` if that is known. A lone frame counts as a stack of one."""
    if isinstance(frames, str | Path) or not isinstance(frames, Iterable):
        raise GraymemError("frames are arrays of 0..255; read_image(path, size, levels=256) makes one from a file")
    if isinstance(frames, np.ndarray):
        if shape is None:
            check_unambiguous(frames, 256, "the frames")
        else:
            check_shape(frames, shape, 256, "the frames")
        frames = frames[None] if frames.ndim == 2 else frames
    rest = iter(frames)
    batch = list(itertools.islice(rest, _BATCH))
    while True:
        stack = as_stack(batch, 256, "the frames")  # type: ignore[arg-type]
        if len(stack) != len(batch):
            raise GraymemError("each item of the frames is a row of numbers; give frames of the shape (height, width)")
        yield stack
        if not (batch := list(itertools.islice(rest, _BATCH))):
            return
