import multiprocessing
import os
import threading

from evals_pipeline.domain.results import Grading
from evals_pipeline.domain.run import RunOptions
from evals_pipeline.stages.crew import delegating, local
from evals_pipeline.stages.crew.straight_through import play_and_grade
from evals_pipeline.stages.execution import Execution
from evals_pipeline.stages.freezing import queue_run
from evals_pipeline.stages.scenarios import prepare_scenarios
from evals_pipeline.warehouse.segments import Journal
from tests.imports.files import chat, save
from tests.support.servers import judging

CASES = [{"script": [f"Order {number}."]} for number in range(12)]
RESULTS = "select case_id, sample, outcome, evidence from results where run_id = ? order by all"


def with_model_agent(project, models, **settings):
    models.models["judge"] = judging(lambda _, given: "7" not in str(given["conversation"]))
    project.agent(kind="openai", model="agent", base_url=models.base_url)
    project.configure(**settings)
    project.suite(*CASES, samples=2, criteria=["The agent offers help."])


def test_workers_give_the_results_of_one_process_within_one_concurrency(
    project, models, monkeypatch
):
    with_model_agent(project, models, concurrency=16, workers={"processes": 0})
    alone = project.run(status=1)["run_id"]
    monkeypatch.setattr(local, "_CONVERSATIONS_A_PROCESS", 1)
    project.configure(concurrency=4, workers={"processes": 2})
    four_at_once, places, processes = threading.Barrier(4), threading.Semaphore(4), set()

    def agent(body):
        assert places.acquire(blocking=False)
        four_at_once.wait(timeout=30)
        processes.update(child.pid for child in multiprocessing.active_children())
        places.release()
        return "Happy to help."

    models.models["agent"] = agent

    spread = project.run(status=1)["run_id"]

    assert project.sql(RESULTS, spread) == project.sql(RESULTS, alone)
    assert (len(processes), len(models.calls("agent")), len(models.calls("judge"))) == (2, 48, 48)


def test_what_a_killed_worker_leaves_is_done_by_the_runs_holder(project, models):
    with_model_agent(project, models, concurrency=1)

    def agent(body):
        if len(models.calls("agent")) == 5:
            [worker] = multiprocessing.active_children()
            worker.kill()
        return "Happy to help."

    models.models["agent"] = agent

    summary = project.run(status=1)

    assert (summary["passed"], summary["failed"], summary["errored"]) == (11, 1, 0)
    assert len(models.calls("agent")) == 24 + 1


def test_a_judge_that_gave_a_worker_no_answer_is_not_asked_all_over_again(project, models):
    with_model_agent(project, models)
    models.models["judge"] = lambda body: "I would rather not."

    project.run("--case", "C1", "--samples", "1", status=3)

    assert len(models.calls("judge")) == 3


def test_a_worker_grades_while_it_plays_and_the_agent_keeps_its_own_limit(project, models):
    with_model_agent(project, models, concurrency=4)
    project.agent(kind="openai", model="agent", base_url=models.base_url, concurrency=1)
    place, judged = threading.Lock(), threading.Event()
    judge = models.models["judge"]

    def agent(body):
        assert place.acquire(blocking=False)
        assert len(models.calls("agent")) < 12 or judged.wait(timeout=30)
        place.release()
        return "Happy to help."

    models.models["agent"] = agent
    models.models["judge"] = lambda body: (judged.set(), judge(body))[1]

    summary = project.run(status=1)

    assert (summary["passed"], summary["failed"], summary["errored"]) == (11, 1, 0)
    assert (len(models.calls("agent")), len(models.calls("judge"))) == (24, 24)


def test_a_teams_own_check_waits_until_the_agents_replies_are_timed(project, models):
    project.agent(kind="openai", model="agent", base_url=models.base_url)
    project.configure(concurrency=2)
    mark = project.root / "checked"
    check = f"def marks(transcript):\n    open({str(mark)!r}, 'w').close()\n    return True\n"
    (project.root / "own.py").write_text(check)
    project.suite(*CASES, checks=[{"python": "own:marks"}, {"reply_excludes": "disturbed"}])
    models.models["agent"] = lambda body: "I am disturbed." if mark.exists() else "Hello."

    assert project.run()["passed"] == 12
    assert mark.exists()


def test_a_conversation_is_on_the_disk_before_its_grading_is_written(project, models, monkeypatch):
    with_model_agent(project, models, concurrency=4)
    queued = queue_run(project.store, RunOptions(suite="main", samples=1), "manual")
    folder, fsync, append = project.store.folder(queued.run_id), os.fsync, Journal.append
    durable, was_durable = [""], []

    def noting_fsync(file):
        for journal in folder.glob("conversations-*.jsonl"):
            if os.path.samestat(os.fstat(file), journal.stat()):
                durable.append(journal.read_text())
        fsync(file)

    def noting_append(journal, record):
        if isinstance(record, Grading):
            was_durable.append(f'"case_id":"{record.case_id}"' in durable[-1])
        append(journal, record)

    monkeypatch.setattr(os, "fsync", noting_fsync)
    monkeypatch.setattr(Journal, "append", noting_append)
    with Execution(project.opened()) as execution, execution.working_on(queued.run_id) as work:
        prepare_scenarios(work, queued, None)
        play_and_grade(work)

    assert was_durable == [True] * 12


def test_workers_grade_a_large_import(project, models, monkeypatch):
    monkeypatch.setattr(delegating, "_FEWEST_WITHOUT_A_HEAD_START", 2)
    project.suite(criteria=["The agent offers help."])
    chats = save(project, "chats.jsonl", [chat(f"c{n}") for n in range(3)], lines=True)
    judge, workers = models.models["judge"], []

    def noting_judge(body):
        workers.append(len(multiprocessing.active_children()))
        return judge(body)

    models.models["judge"] = noting_judge

    [summary] = project.evals("import", chats, "--suite", "main", "--json").json

    assert (summary["passed"], workers) == (3, [1, 1, 1])
