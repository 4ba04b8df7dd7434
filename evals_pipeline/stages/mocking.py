"""`evals mock`: saving an action's answer into a case."""

from typing import Any

from evals_pipeline.domain.errors import SetupError, suggest
from evals_pipeline.domain.mocks import Mock
from evals_pipeline.project.case_editing import CaseList
from evals_pipeline.project.editing import editing
from evals_pipeline.project.project import Project
from evals_pipeline.warehouse.reading import Row, newest, rows

_MISSING = """
select distinct name as action, data -> 'arguments' as arguments
from events
where case_id = $2 and kind = 'action' and (data ->> 'source') = 'missing' and run_id = (
    select arg_max(run_id, started_at) from runs semi join (from cases where case_id = $2)
    using (run_id) where suite = $1
)
order by action
"""


def missing_mocks(project: Project, suite: str, case_id: str) -> list[Row]:
    """The calls that had no answer when the case was last played."""
    with newest(project.store) as db:
        return rows(db, _MISSING, suite, case_id)


def save_mock(project: Project, suite: str, case_id: str, action: str, mock: Mock) -> None:
    """It replaces the case's mock with the same `when`, and goes before any that would hide it."""
    file = project.suites[suite]
    agent = project.config.agents.get(file.suite.agent)
    if agent and agent.actions and action not in agent.actions:
        raise SetupError(
            f'There is no action "{action}".', suggest(action, agent.actions, "actions")
        )
    ids = [entry.case.id for entry in file.entries]
    if case_id not in ids:
        cause = f'{file.document.name} holds no case "{case_id}".'
        saving = " `evals generate` saves generated cases there." * bool(file.suite.generate)
        raise SetupError(cause, suggest(case_id, ids, "cases") + saving)
    written = mock.as_written()
    written = {key: written[key] for key in ("when", "response", "error") if key in written}
    with editing(file.document.path, [case_id]) as data:
        case = CaseList(data)[case_id]
        mocks = case["mocks"] = _own(case.get("mocks") or {})
        present = mocks.get(action, [])
        others = [
            each
            for each in (present if isinstance(present, list) else [present])
            if each is not None and each.get("when", {}) != mock.when
        ]
        merged = [written, *others] if mock.when else [*others, written]
        mocks[action] = merged if others else written


def _own(mapping: Any) -> Any:
    """Other cases may share a mapping through its YAML anchor."""
    anchor = getattr(mapping, "anchor", None)
    return dict(mapping) if anchor and anchor.value else mapping
