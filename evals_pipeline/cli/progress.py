"""The live progress bar. It goes to standard error, and only to a terminal."""

import sys
import time
from collections import Counter

from evals_pipeline.cli.output import plain, warn
from evals_pipeline.domain.results import Grading
from evals_pipeline.domain.rubric import Rubric
from evals_pipeline.domain.transcript import Conversation
from evals_pipeline.stages.watching import Watcher
from evals_pipeline.warehouse.outcomes import Decider

_SECONDS_BETWEEN_COUNTS = 0.4


class Notices(Watcher):
    def say(self, text: str) -> None:
        warn(text)


class ProgressBar(Notices):
    shows_progress = True

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            MofNCompleteColumn,
            Progress,
            TextColumn,
            TimeElapsedColumn,
        )

        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[counts]}"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
        )
        self._counts: Counter[str] = Counter()
        self._uncounted: list[Grading] = []
        self._decider: Decider | None = None
        self._counted_at = 0.0

    def begin(self, activity: str, total: int, rubric: Rubric | None = None) -> None:
        self.end()
        # Conversations that errored are not graded, and must stay in view while the rest are.
        unplayable = self._counts["error"] if rubric and not self._decider else 0
        self._counts, self._uncounted = Counter(error=unplayable), []
        self._decider = Decider(rubric) if rubric else None
        self._progress.add_task(plain(activity), total=total, counts="")
        self._progress.start()

    def advance(self, finished: Conversation | Grading) -> None:
        if not self._progress.task_ids:
            return
        if isinstance(finished, Grading):
            self._uncounted.append(finished)
        else:
            self._counts["error" if finished.error else "played"] += 1
        if self._decider and time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._counts.update(self._decider.outcomes(self._uncounted).values())
            self._uncounted, self._counted_at = [], time.monotonic()
        counts = self._counts
        shown = f"{counts['played']} played " if counts["played"] else ""
        if self._decider:
            shown += f"[green]{counts['pass']} passed[/] [red]{counts['fail']} failed[/] "
        shown += f"[yellow]{counts['error']} errored[/]"
        is_done = isinstance(finished, Grading) or bool(finished.error) or not self._decider
        self._progress.update(self._progress.task_ids[0], advance=int(is_done), counts=shown)

    def end(self) -> None:
        if self._progress.task_ids:
            self._progress.stop()
            self._progress.remove_task(self._progress.task_ids[0])


def watcher() -> Watcher:
    return ProgressBar() if sys.stderr.isatty() else Notices()
