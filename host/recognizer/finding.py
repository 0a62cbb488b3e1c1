"""From a back end's scores to a name and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..files.labels import Label
from ..model.arrays import Levels
from ..model.evidence.rules import Finding, first_failure, percent
from ..model.recognizer.memory import best
from ..model.recognizer.poses import Pose, find_pose, undo
from ..model.recognizer.search import Answer, SearchBackEnd
from ..model.recognizer.verdict import AFTER_SEARCH, RULES, SUPPORT, VERIFIED, compare
from .entries import Entries, checksums_of

_AS_STORED = Pose()


class Candidate(NamedTuple):
    number: int
    name: str
    score: int


@dataclass(eq=False)
class Found:
    """What a frame shows. `candidates` are in order of score, and `label` is None unless the verdict is "match".

    `index`, `name` and `score` are those of the best guess, whatever the verdict, and `evidence` is about that.
    After a search, the frame shows that image scaled by `scale`, and then moved right and down by `shift`.
    """

    index: int
    name: str
    score: int
    verdict: str
    reason: str
    label: Label
    evidence: Finding = field(repr=False)
    candidates: tuple[Candidate, ...]
    code: Levels = field(repr=False)
    shift: tuple[int, int] = (0, 0)
    scale: float = 1.0
    cycles: int | None = None

    @property
    def nearest(self) -> int:
        return self.index

    @property
    def agreement(self) -> float:
        return self.evidence.figures["agreement"] / 100


def find(entries: Entries, back_end: SearchBackEnd, frames: Levels, top: int) -> list[Found]:
    answers = back_end.answer(frames, max(top, VERIFIED))
    return [_judged(entries, frame, answer, top) for frame, answer in zip(frames, answers, strict=True)]


def search(entries: Entries, back_end: SearchBackEnd, frame: Levels, top: int) -> Found:
    answers: dict[Pose, Answer] = {}

    def look(poses: list[Pose]) -> list[tuple[int, int]]:
        views = np.stack([undo(frame, pose) for pose in poses])
        answers.update(zip(poses, back_end.answer(views, max(top, VERIFIED)), strict=True))
        return [(int(answers[pose].indexes[0]), int(answers[pose].scores[0])) for pose in poses]

    pose = find_pose(look, entries.encoding)
    cycles = sum(answer.cycles or 0 for answer in answers.values()) or None
    if _exact_copy(entries, frame, answers[_AS_STORED]) is not None:
        pose = _AS_STORED
    answer = answers.pop(pose)._replace(cycles=cycles)
    found = _judged(entries, frame, answer, top, answers)
    found.shift, found.scale = (pose.x, pose.y), pose.percent / 100
    return found


def _judged(
    entries: Entries, frame: Levels, answer: Answer, top: int, others: Mapping[Pose, Answer] | None = None
) -> Found:
    """The paper's verification of a guess: a candidate that is not borne out yields to the next.

    After a search, `others` has the answers in the poses that lost.
    """
    indexes, scores = answer.indexes.tolist(), answer.scores.tolist()
    shortlist, copy = indexes[:VERIFIED], _exact_copy(entries, frame, answer)
    rules = RULES if others is None else RULES + AFTER_SEARCH
    tried: list[tuple[Finding, int, str | None]] = []
    for index, score in zip(shortlist, scores, strict=False) if copy is None else [(copy, scores[0])]:
        rivals = _rivals(entries, index, shortlist, answer.code)
        finding = compare(answer.code, index, rivals, entries.codes, entries.encoding)
        finding.figures["exact"] = int(copy is not None)
        if others is not None:
            finding.figures["lead_over_moved"] = 100 - percent(_best_elsewhere(entries, index, answer, others), score)
        tried.append((finding, score, first_failure(rules, finding.figures) if copy is None else None))
        if tried[-1][2] is None:
            break
    # Failing a match, the best guess is the first that would be one if nothing else were stored.
    supported = (attempt for attempt in tried if not first_failure(SUPPORT, attempt[0].figures))
    finding, score, failure = next(supported, tried[0]) if tried[-1][2] else tried[-1]
    reason = "the frame is an exact copy" if copy is not None else f"the edges agree by {finding.figures['agreement']}%"
    return Found(
        finding.leader,
        entries.names[finding.leader],
        score,
        "unknown" if failure else "match",
        failure or reason,
        None if failure else entries.labels[finding.leader],
        finding,
        tuple(
            Candidate(index, entries.names[index], score) for index, score in zip(indexes[:top], scores, strict=False)
        ),
        answer.code,
        cycles=answer.cycles,
    )


def _exact_copy(entries: Entries, frame: Levels, answer: Answer) -> int | None:
    if answer.scores[0] < entries.encoding.ones:
        return None
    copies = entries.copies_of(answer.code, checksums_of([frame]))
    return int(copies[0]) if len(copies) else None


def _rivals(entries: Entries, leader: int, shortlist: list[int], code: Levels) -> list[int]:
    """The other candidates. Where the leader's class or copies crowd those, the best of the rest take their places."""
    others = [number for number in shortlist if number != leader]
    if not any(entries.might_be_kin(leader, number) for number in others):
        return others
    rivals = np.flatnonzero(entries.rivals_of(leader))
    return list(rivals[best(entries.model.matrix.scores(code)[rivals], VERIFIED - 1)].tolist())


def _best_elsewhere(entries: Entries, leader: int, answer: Answer, others: Mapping[Pose, Answer]) -> int:
    """The highest score of a rival that does better in another pose than in the leader's."""
    rivals, here = entries.rivals_of(leader), dict(zip(answer.indexes.tolist(), answer.scores.tolist(), strict=True))
    tops = ((int(other.indexes[0]), int(other.scores[0])) for other in others.values())
    return max((score for index, score in tops if rivals[index] and score > here.get(index, 0)), default=0)
