"""An image memory's core and test vectors, for `graymem.export.export`."""

from typing import Any

from ..boards.kinds import kind_of
from ..boards.kinds.kind import Exchange
from ..model.config import MemoryConfig
from .contents import Contents
from .fitting import job_for


def core_and_vectors(config: MemoryConfig, contents: Contents | None = None) -> tuple[Any, list[Exchange]]:
    """With `contents`, the core holds them from power-up, and the vectors only recall."""
    return kind_of(config).exported(config, contents and job_for(contents))
