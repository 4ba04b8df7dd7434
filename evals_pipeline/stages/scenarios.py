"""The `scenarios` stage: writes what the suite lacks, and freezes the run."""

from evals_pipeline.domain.errors import SetupError
from evals_pipeline.domain.run import FrozenRun, QueuedRun, RunOptions, Trigger
from evals_pipeline.domain.wording import plural
from evals_pipeline.project.project import Project
from evals_pipeline.scenarios.supply import Supply
from evals_pipeline.stages.admission import admit
from evals_pipeline.stages.coverage import note_links
from evals_pipeline.stages.execution import Work, try_lock
from evals_pipeline.stages.freezing import freeze
from evals_pipeline.stages.planning import Plan, plan_run


def prepare_scenarios(work: Work, queued: QueuedRun, plan: Plan | None) -> None:
    """Freezes the run, unless it is frozen already. It writes no file of the project."""
    project = work.project
    if not project.store.files(FrozenRun, queued.run_id):
        plan = plan or _admitted(project, queued.options, queued.trigger)
        if plan.to_write or (plan.file.suite.generate and plan.supply.numbering.new):
            plan = _with_generated(work, queued, plan)
        freeze(project, queued, plan)
        if not plan.options.draft:
            note_links(project, [plan.supply])


def _admitted(project: Project, options: RunOptions, trigger: Trigger) -> Plan:
    plan = plan_run(project, options, trigger)
    admit(project, [plan])
    return plan


def _with_generated(work: Work, queued: QueuedRun, plan: Plan) -> Plan:
    project, suite = work.project, plan.file.id
    lock = project.store.lock(f"generate-{suite}")
    if not try_lock(lock):
        work.wait_for(lock, f'another process that writes cases for "{suite}"')
    try:
        supply = plan.supply.afresh()  # That process may have written them.
        if plan.to_write and supply.to_write:
            _write(work, supply)
            supply = supply.afresh()
        supply.store_ids()
    finally:
        lock.release()
    before, after = ([entry.case for entry in each.entries] for each in (plan.supply, supply))
    if not after:
        cause = f'The writer gave suite "{suite}" no usable scenario, so nothing can run.'
        raise SetupError(cause, f"To try again: evals generate {suite} --retry")
    return plan if before == after else _admitted(project, plan.options, queued.trigger)


def _write(work: Work, supply: Supply) -> None:
    from evals_pipeline.stages.writing import write_scenarios

    suite, say = supply.file.id, work.watcher.say
    say(f"{suite}: writing {plural(len(supply.to_write), 'scenario')}.")
    batch = write_scenarios(supply, dict.fromkeys(supply.to_write), work.brake, work.run.id)
    for key, reason in batch.dropped.items():
        say(f"  dropped {key}: {reason}")
    for key, reason in batch.failed.items():
        say(f"  not written {key}: {reason}")
    if batch.stopped:
        raise batch.stopped
    if batch.cases:
        written = plural(len(batch.cases), "new case")
        say(f"{suite}: {written}, played but not counted until: evals approve {suite}")
