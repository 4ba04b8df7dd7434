"""Grading old transcripts against what each case expects today."""

from evals_pipeline.domain.base import utc_now
from evals_pipeline.domain.rubric import CorrectedJudge, JudgeVersion, Rubric
from evals_pipeline.domain.run import RunOptions
from evals_pipeline.grading.corrections import correction_of
from evals_pipeline.project.project import Project
from evals_pipeline.project.rubrics import python_sources, python_targets
from evals_pipeline.scenarios.lint import refuse_errors
from evals_pipeline.stages.planning import examine


def with_current_cases(project: Project, suite: str, rubric: Rubric) -> Rubric:
    """The rubric with what each case expects today, stored as a judge version of its own."""
    plan = examine(project, RunOptions(suite=suite), offline=True)
    refuse_errors(plan.problems)
    corrections = {
        each.case.id: correction_of(
            each.case, python_sources(project, python_targets(each.case.checks))
        )
        for each in plan.cases
    }
    extended, store = rubric.model_copy(update={"corrections": corrections}), project.store
    version = extended.version
    if corrections and not store.latest(CorrectedJudge, suite=[suite], judge_version=[version]):
        store.write_unseen([JudgeVersion.of(extended)])
        seen = CorrectedJudge(
            suite=suite, judge_version=version, based_on=rubric.version, seen_at=utc_now()
        )
        store.write([seen])
    return extended
