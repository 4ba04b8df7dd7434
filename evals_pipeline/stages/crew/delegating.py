"""Deciding whether a run's work goes to a crew, and handing it over."""

from contextlib import ExitStack

from evals_pipeline.domain.agents import AgentBase, PythonAgent
from evals_pipeline.domain.config import Config
from evals_pipeline.domain.contract import Mode
from evals_pipeline.domain.models import ModelSpec
from evals_pipeline.stages.crew.local import LocalCrew
from evals_pipeline.stages.crew.orders import Crew
from evals_pipeline.stages.crew.shift import JournalTail, Shift
from evals_pipeline.stages.execution import Work
from evals_pipeline.warehouse.publishing import current, publish

# Below this, starting a process costs more than it saves, unless it overlaps with Dagster's start.
_FEWEST_WITHOUT_A_HEAD_START = 1000


def suits_local_workers(config: Config, agent: AgentBase | None, mode: Mode) -> bool:
    """A Python agent or a local model may keep state, or gigabytes, in the one process."""
    models = (agent, *vars(config.models).values())
    is_loaded_here = any(isinstance(each, ModelSpec) and each.local for each in models)
    is_shared_safely = not (isinstance(agent, PythonAgent) or is_loaded_here or mode == "live")
    return is_shared_safely and config.workers.processes != 0


def crew_for(work: Work, conversations: int, *, is_head_start: bool = False) -> Crew | None:
    """Live conversations stay in one process, where a lost worker cannot make one run twice."""
    frozen, config = work.run.frozen, work.project.config
    if frozen.mode == "live":
        return None
    if config.workers.cluster:
        return work.cluster
    is_worthwhile = is_head_start or conversations >= _FEWEST_WITHOUT_A_HEAD_START
    if is_worthwhile and suits_local_workers(config, frozen.agent_spec, frozen.mode):
        return LocalCrew(config.workers.processes)
    return None


def hand_over(work: Work, crew: Crew, conversations: int, *, play: bool, grade: bool) -> None:
    """Starts the crew, which has the agent to itself if it is to play."""
    frozen = work.run.frozen
    in_flight = (frozen.agent_spec and frozen.agent_spec.concurrency) or frozen.concurrency
    shards = min(crew.shards_for(conversations), conversations, in_flight, frozen.concurrency)
    with ExitStack() as held:
        if play:
            held.enter_context(work.agent_to_itself())
        work.handed_over = conversations
        work.shift = Shift(
            work.project, crew, shards, held.pop_all(), run_id=work.run.id, play=play, grade=grade
        )


def wait_for_crew(work: Work) -> int:
    """Returns how many conversations it was handed, which is none if no crew is at work."""
    shift, run, watcher = work.shift, work.run, work.watcher
    if shift is None:
        return 0
    conversations = work.handed_over
    play, grade = shift.orders[0].play, shift.orders[0].grade
    activity = f"{run.frozen.suite}: {'playing' if play else 'grading'}"
    watcher.begin(activity, conversations, run.rubric if grade else None)
    if current(run.store) is None:  # Creating the database can overlap with the wait.
        publish(run.store)
    with ExitStack() as closing:
        tail = JournalTail(run.store.folder(run.id), closing)

        def show_progress() -> None:
            for record in tail.new_records() if watcher.shows_progress else ():
                watcher.advance(record)

        try:
            shift.wait(work.brake, watcher, show_progress)
        finally:
            work.shift, work.crew_has_graded = None, work.crew_has_graded or grade
    return conversations
