"""How a stage tells whoever started it what is going on."""

import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from evals_pipeline.domain.results import Grading
from evals_pipeline.domain.rubric import Rubric
from evals_pipeline.domain.transcript import Conversation


class Watcher:
    """This one shows nothing. The command line's draws a progress bar."""

    shows_progress = False

    def begin(self, activity: str, total: int, rubric: Rubric | None = None) -> None:
        """`rubric` is given when the work includes grading."""

    def advance(self, finished: Conversation | Grading) -> None: ...

    def end(self) -> None: ...

    def say(self, text: str) -> None: ...


_listening: ContextVar[tuple[Watcher, set[Hashable]] | None] = ContextVar("listening", default=None)


@contextmanager
def listening(watcher: Watcher, told: set[Hashable]) -> Iterator[None]:
    """Sends `announce` to the watcher. `told` collects the topics, so that none is repeated."""
    token = _listening.set((watcher, told))
    try:
        yield
    finally:
        _listening.reset(token)


def announce(topic: Hashable, text: str) -> None:
    """For code that is handed no watcher. With nobody listening, it goes to standard error."""
    if (listener := _listening.get()) is None:
        print(text, file=sys.stderr)
    elif topic not in listener[1]:
        listener[1].add(topic)
        listener[0].say(text)
