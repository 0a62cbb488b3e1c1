"""The recognizer, as one component."""

from ...model.recognizer.config import RecognizerConfig
from ..shell.shell import CommandShell
from .commands import recognizer_commands
from .datapath import RecognizerDatapath


class RecognizerCore(CommandShell):
    """Codes frames, stores them and finds the best matches. Ports and commands: docs/recognizer-core.md."""

    def __init__(self, config: RecognizerConfig) -> None:
        self.config = config
        commands = recognizer_commands(config)
        super().__init__(commands, lambda: RecognizerDatapath(config), half_rate=True, prompt_abort=True)
