"""Turns the events of one call into warnings, log records and a progress bar."""

import logging
import math
import sys
from pathlib import Path
from typing import Any

from modelzoo._errors import warn
from modelzoo._wire import EventKind

_log = logging.getLogger("modelzoo")
_QUIET_SECONDS = 2


class Reporter:
    """A training says what it made of the data. Other calls show nothing unless they take a while."""

    def __init__(self, is_shown: bool, is_training: bool = False, scratch: Path | None = None) -> None:
        self.is_shown = is_shown
        self.has_validated = False
        self._is_training = is_training
        self._scratch = scratch
        self.quiet_seconds = (0 if is_training else _QUIET_SECONDS) if is_shown else math.inf
        self._bar: Any = None

    def tidy(self, text: str) -> str:
        """Leaves of a temporary file's path only its name, which is that of the argument that it holds."""
        return text.replace(f"{self._scratch}/", "") if self._scratch else text

    def tidy_statements(self, statements: list[dict[str, Any]]) -> None:
        for statement in statements:
            statement.update(
                {key: self.tidy(text) for key, text in statement.items() if isinstance(text, str)}
            )

    def hear(self, event: int, text: str, done: float) -> None:
        text = self.tidy(text)
        if event in (EventKind.WARNING, EventKind.ERROR):
            warn(text)
        elif event == EventKind.INFO:
            _log.info(text)
            if self.is_shown and self._is_training and self._bar is None:
                print(text, file=sys.stderr)
        elif event == EventKind.VALIDATION:
            self.has_validated = True
            if self._bar is not None:
                self._bar.set_postfix_str(text, refresh=False)
                self._bar.n = done
        else:
            self._advance(text, done)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _advance(self, text: str, done: float) -> None:
        if self._bar is None:
            from tqdm.auto import tqdm

            layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
            self._bar = tqdm(total=1, bar_format=layout if self._is_training else "{desc}", miniters=0)
        if not self._is_training:
            self._bar.set_description_str(text, refresh=False)
        self._bar.update(done - self._bar.n)
