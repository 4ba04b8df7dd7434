"""What the commands that write a suite file share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from evals_pipeline.domain.case import Case
from evals_pipeline.domain.errors import Problem, SetupError, suggest
from evals_pipeline.domain.generation import Generate
from evals_pipeline.domain.run import RunOptions
from evals_pipeline.project.case_editing import CaseList
from evals_pipeline.project.editing import editing
from evals_pipeline.project.project import Project
from evals_pipeline.project.suites import Entry, read_suite
from evals_pipeline.scenarios.lint import refuse_errors
from evals_pipeline.scenarios.stamps import stamped
from evals_pipeline.scenarios.supply import Supply
from evals_pipeline.stages.brake import Brake
from evals_pipeline.stages.planning import Plan, examine, writer_needs
from evals_pipeline.stages.watching import Watcher


class SuiteEdit:
    """Collects changes, and saves them all at once. It holds the suite's lock."""

    def __init__(self, project: Project, plan: Plan) -> None:
        self.project, self.plan, self.supply = project, plan, plan.supply
        self.added: list[Case] = []
        self.changed: list[tuple[Case, Case]] = []
        self.removed: list[str] = []
        self._ids: dict[str, str] = {}
        self._dropped: dict[str, str] = {}

    def use(self, settings: Generate, more: int | None = None, *, retry: bool = False) -> None:
        library = replace(self.supply.library, settings=settings)
        self.supply = Supply(library, self.supply.agent, more, retry=retry)

    @contextmanager
    def calling_writer(self) -> Iterator[Brake]:
        """Ctrl-C lets the calls in flight finish, so that what is paid for is saved."""
        refuse_errors(writer_needs(self.project, self.plan.file))
        brake = Brake(self.project.store, f"generate-{self.plan.file.id}")
        with brake.on_interrupt(Watcher()):
            yield brake

    def find(self, id: str) -> Entry:
        """Raises SetupError unless it is a case that can be changed."""
        entries = {entry.case.id: entry for entry in self.supply.entries}
        suite = self.plan.file.id
        if id not in entries:
            cause = f'There is no case "{id}" in suite "{suite}".'
            raise SetupError(cause, suggest(id, entries, "cases"))
        if any(entries[id] is example for example in self.supply.examples):
            fix = f"Edit the rule's example, or copy it out: evals add {suite} --copy {id}"
            raise SetupError(f'Case "{id}" is read-only: it follows an example in a rule.', fix)
        return entries[id]

    def add(self, case: Case) -> Case:
        """Gives it the next id."""
        self.supply.store_ids()
        case = case.model_copy(update={"id": self.supply.numbering.next_id()})
        self.added.append(case)
        self._ids[case.id] = "added"
        return case

    def put(self, entry: Entry, case: Case) -> None:
        """A case that was only in the state folder or a table moves into the file."""
        refuse_errors(entry.problems)
        if not entry.is_in_file:
            self.added.append(case if case.stamp else stamped(case))
            self._note_id(entry)
        elif case != entry.case:
            self.changed.append((entry.case, case))

    def remove(self, entry: Entry) -> None:
        self.removed.append(entry.case.id)
        self._note_id(entry)

    def note_dropped(self, versions: dict[str, str]) -> None:
        self._dropped |= dict(versions.items() - self.plan.file.suite.generated.dropped.items())

    def _note_id(self, entry: Entry) -> None:
        if entry.case.id not in self.plan.file.suite.generated.ids:
            source = entry.case.source
            self._ids[entry.case.id] = source.key if source else "added"

    def save(self) -> None:
        if not (self.added or self.changed or self.removed or self._dropped):
            return
        path = self.plan.file.document.path
        # Writing can take minutes, and an edit saved meanwhile must not be overwritten.
        now = {entry.case.id: entry.case for entry in read_suite(path).entries}
        touched = [old.id for old, _ in self.changed if now.get(old.id) != old]
        for id in (*touched, *(case.id for case in self.added if case.id in now)):
            raise SetupError(
                f'Case "{id}" was edited meanwhile, so nothing is saved.', "Try again."
            )
        self.supply.store_ids()
        with editing(path, [*(old.id for old, _ in self.changed), *self.removed]) as data:
            cases = CaseList(data)
            for old, new in self.changed:
                cases.change(old, new)
            for case in self.added:
                cases.add(case)
            for part, noted in (("ids", self._ids), ("dropped", self._dropped)):
                for key, value in noted.items():
                    cases.remember(part, key, value)
            for id in now.keys() & set(self.removed):
                cases.remove(id)

    def problems(self) -> list[Problem]:
        """What lint says of the cases that were saved."""
        ids = {case.id for case in self.added} | {new.id for _, new in self.changed}
        if not ids:
            return []
        plan = examine(Project(self.project.root), self.plan.options, offline=True)
        return [each for each in plan.problems if each.case_id in ids and each.severity != "note"]


@contextmanager
def editing_suite(project: Project, suite: str, draft: str | None = None) -> Iterator[SuiteEdit]:
    """Saves when the block ends without an error."""
    with project.store.lock(f"generate-{suite}"):
        plan = examine(project, RunOptions(suite=suite, draft=draft), offline=True)
        refuse_errors(project.articles.problems + project.rules.problems)
        edit = SuiteEdit(project, plan)
        yield edit
        edit.save()
