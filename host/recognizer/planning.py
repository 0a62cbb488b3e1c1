"""Planning a recognizer."""

from ..boards.catalog import Board
from ..boards.design import Design
from ..boards.kinds.recognizer import RecognizerJob
from ..boards.planner import plan
from ..model.recognizer.config import Encoding, RecognizerConfig


def plan_for(board: Board, encoding: Encoding, count: int) -> Design[RecognizerConfig]:
    return plan(board, RecognizerJob(encoding, count))
