"""Which judge each suite's files hold now."""

from collections.abc import Iterable

from evals_pipeline.domain.base import utc_now
from evals_pipeline.domain.errors import SetupError
from evals_pipeline.domain.rubric import CurrentJudge, JudgeVersion, Rubric
from evals_pipeline.project.project import Project
from evals_pipeline.project.rubrics import build_rubric


def note_current_judges(
    project: Project, suites: Iterable[str] = ()
) -> dict[str, Rubric | SetupError]:
    """Brings `is_current` up to date, for every suite that has had a judge and for `suites`.

    Returns the rubric of each whose file exists, or why it cannot be read.
    """
    store = project.store
    known = dict(store.select(CurrentJudge, None, "suite, judge_version"))
    found: dict[str, Rubric | SetupError] = {}
    changed: dict[str, Rubric | None] = {}
    for suite in sorted({*known, *suites}):
        try:
            rubric = (
                build_rubric(project, project.suites[suite]) if suite in project.suites else None
            )
        except SetupError as error:
            found[suite] = error
            continue
        if rubric:
            found[suite] = rubric
        if (rubric.version if rubric else None) != known.get(suite):
            changed[suite] = rubric
    versions = {rubric.version: rubric for rubric in changed.values() if rubric}
    store.write_unseen([JudgeVersion.of(rubric) for rubric in versions.values()])
    store.write(
        CurrentJudge(
            suite=suite, judge_version=rubric.version if rubric else None, seen_at=utc_now()
        )
        for suite, rubric in changed.items()
    )
    return found
