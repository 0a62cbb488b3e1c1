"""The recognizer, as one component."""

from ...model.recognizer.config import RecognizerConfig
from ...model.recognizer.patterns import Patterns
from ..shell.shell import CommandShell
from .commands import recognizer_commands
from .datapath import RecognizerDatapath


class RecognizerCore(CommandShell):
    """Codes frames, stores them, and finds and judges the best matches. Ports and commands: docs/recognizer-core.md.

    With `preload`, it holds those patterns from power-up, and takes its first command once RAM has warmed up.
    """

    def __init__(self, config: RecognizerConfig, *, preload: Patterns | None = None) -> None:
        self.config = config
        super().__init__(
            recognizer_commands(config),
            lambda: RecognizerDatapath(config, preload),
            warm_up=preload is not None,
            half_rate=True,
            prompt_abort=True,
        )
