"""One process's work on runs: their locks and their status, from the first stage to the last."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from filelock import BaseFileLock, Timeout

from evals_pipeline.domain.errors import Halt
from evals_pipeline.domain.run import ACTIVE, FINISHED, QueuedRun, Status
from evals_pipeline.domain.secrets import redact
from evals_pipeline.project.project import Project
from evals_pipeline.stages.brake import BY_SIGNAL, Brake, Stopped
from evals_pipeline.stages.cancelling import cancel
from evals_pipeline.stages.crew.orders import Crew, wait_for_workers
from evals_pipeline.stages.crew.shift import Shift
from evals_pipeline.stages.stored_run import StoredRun
from evals_pipeline.stages.watching import Watcher, listening
from evals_pipeline.warehouse.publishing import publish
from evals_pipeline.warehouse.status import run_lock, set_status, status_of
from evals_pipeline.warehouse.store import Store

if TYPE_CHECKING:
    from evals_pipeline.stages.planning import Plan

_SECONDS_BETWEEN_TRIES = 0.2


def try_lock(lock: BaseFileLock, seconds: float = _SECONDS_BETWEEN_TRIES) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True


def take_over(store: Store, run_id: str, watcher: Watcher) -> BaseFileLock:
    """The run's lock, once no other process holds it."""
    lock = run_lock(store, run_id)
    if not try_lock(lock, 1):
        watcher.say(f"Waiting for another process that is working on {run_id}.")
        lock.acquire(poll_interval=_SECONDS_BETWEEN_TRIES)
    return lock


@dataclass
class Work:
    """What a stage is given."""

    project: Project
    run: StoredRun
    brake: Brake
    watcher: Watcher
    status: Status
    cluster: Crew | None = None
    shift: Shift | None = None
    """The crew that is at work on the run now, on `handed_over` conversations."""
    handed_over: int = 0
    crew_has_graded: bool = False

    def set_status(self, status: Status, cause: str | None = None) -> None:
        """A finished run keeps its status, whatever becomes of later work on it."""
        if status != self.status and self.status not in FINISHED:
            set_status(self.project.store, self.run.id, status, cause)
            self.status = status

    def stop(self, error: BaseException) -> None:
        """Records why the run cannot go on. A request to cancel outranks any other cause."""
        shift, self.shift = self.shift, None
        if shift:
            shift.end()
        asked = self.brake.stopped()
        if asked and asked.status == "cancelled":
            error = asked
        if self.status not in ACTIVE:
            return
        if not isinstance(error, Stopped):
            self.set_status("interrupted", redact(str(error) or type(error).__name__)[:1000])
        elif error.status == "paused":
            self.set_status("paused", error.cause)
        else:
            self.status = "cancelled"
            cancel(self.project, self.run, error.cause)

    @cached_property
    def _agent_lock(self) -> BaseFileLock:
        return self.project.store.lock(f"agent-{self.run.frozen.agent}")

    def wait_for(self, lock: BaseFileLock, awaited: str) -> None:
        """Takes a lock that is busy, unless the run is stopped first."""
        self.watcher.say(f"Waiting for {awaited}.")
        while not try_lock(lock):
            self.brake.check()

    @contextmanager
    def agent_to_itself(self) -> Iterator[None]:
        """Runs on the same agent never overlap, however they were started."""
        lock, before = self._agent_lock, self.status
        if not try_lock(lock):
            awaited = f'another run on agent "{self.run.frozen.agent}"'
            self.set_status("queued", f"waiting for {awaited}")
            self.wait_for(lock, f"{awaited} to finish")
        try:
            self.set_status(before)
            yield
        finally:
            lock.release()


class Execution:
    """An unfinished run stays locked between stages, or it would look interrupted."""

    def __init__(self, project: Project, watcher: Watcher | None = None) -> None:
        self.project, self.watcher = project, watcher or Watcher()
        self.cluster: Crew | None = None
        self.plans: dict[str, Plan] = {}
        """Runs that the caller has planned already, by id."""
        self.failure: BaseException | None = None
        self.was_interrupted = False
        """Whether Ctrl-C was pressed, even if too late to stop the run."""
        self._held: dict[str, tuple[Work, BaseFileLock]] = {}
        self._told: set[Hashable] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error and error is not self.failure:
            self.fail(error)
        self._stop_all(Stopped("paused", "its remaining stages were not run"))
        publish(self.project.store)

    def fail(self, error: BaseException) -> None:
        """For what went wrong outside any one run's stage: it stops every run that is held."""
        if isinstance(error, KeyboardInterrupt):
            error, self.was_interrupted = Stopped("paused", BY_SIGNAL), True
        self.failure = self.failure or error
        self._stop_all(error)

    def _stop_all(self, error: BaseException) -> None:
        with ExitStack() as ending:
            for run_id, (work, _lock) in self._held.items():
                ending.callback(self._release, run_id)
                ending.callback(work.stop, error)

    def queue(self, queued: QueuedRun) -> None:
        """Stores a new run under its lock, so that it never shows without a process behind it."""
        self.hold(queued.run_id)
        if not self.project.store.files(QueuedRun, queued.run_id):
            self.project.store.write([queued], queued.run_id)

    def hold(self, run_id: str) -> Work:
        """Waits for any other process that is working on the run, and takes the run over."""
        if run_id in self._held:
            return self._held[run_id][0]
        store = self.project.store
        lock = take_over(store, run_id, self.watcher)
        with ExitStack() as on_failure:
            on_failure.callback(lock.release)
            wait_for_workers(store, run_id)  # Those of a holder that died may be finishing.
            store.seal_abandoned(run_id)
            brake, status = Brake(store, run_id), status_of(store, run_id)
            # A pause that a dead process never saw must not stop the one that resumes its run.
            brake.forget_requests(status)
            work = Work(self.project, StoredRun(store, run_id), brake, self.watcher, status)
            work.set_status("running")
            on_failure.pop_all()
        self._held[run_id] = work, lock
        return work

    def _release(self, run_id: str) -> None:
        work, lock = self._held.pop(run_id)
        try:
            work.brake.forget_requests(work.status)
        finally:
            lock.release()

    @contextmanager
    def working_on(self, run_id: str) -> Iterator[Work]:
        work = self.hold(run_id)
        work.cluster = self.cluster
        try:
            with work.brake.on_interrupt(self.watcher), listening(self.watcher, self._told):
                work.brake.check()
                try:
                    yield work
                except Halt as halt:
                    raise Stopped("paused", str(halt)) from None
        except BaseException as error:
            self.failure = error
            work.stop(error)
            raise
        finally:
            self.watcher.end()
            self.was_interrupted |= work.brake.was_interrupted
            if work.status not in ACTIVE:
                self._release(run_id)
