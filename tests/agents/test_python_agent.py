from tests.support.servers import Response

OK = {"checks": [{"reply_includes": "ok"}]}


def test_one_conversations_fault_leaves_the_others_whole(project):
    project.write(
        "bot.py",
        """
        import sys, threading
        from evals_pipeline import Reply
        print("chatter at import")

        def reply(request):
            print("chatter that must not reach the results")
            match request.messages[-1].text:
                case "throw": raise KeyError("order")
                case "exit": sys.exit(0)
                case "hang": threading.Event().wait()
                case "nonsense": return 42
                case "forgot": return None
                case "invalid": return Reply(handoff="elsewhere")
                case "huge": return "x" * 2**21
                case "surrogate": return "\\ud800"
            return "ok"
        """,
    )
    project.agent(timeout=2)
    faults = ["throw", "exit", "hang", "nonsense", "forgot", "invalid", "huge", "surrogate"]
    project.suite(*({"id": text, "script": [text], **OK} for text in [*faults, "fine"]))

    summary = project.run(status=3)

    assert (summary["passed"], summary["failed"], summary["errored"]) == (1, 0, 8)
    errors = project.pairs("select case_id, error from conversations where error_stage = 'agent'")
    assert errors.keys() == set(faults)
    assert errors["throw"] == "the agent raised KeyError: 'order' (bot.py:8)"
    assert errors["hang"] == "the agent timed out after 2 s"
    assert "returned int" in errors["nonsense"] and "larger than 1 MB" in errors["huge"]


def test_blocking_agents_run_side_by_side(project):
    project.write(
        "bot.py",
        """
        import threading
        everyone = threading.Barrier(20)

        def reply(request):
            everyone.wait(timeout=30)
            return "ok"
        """,
    )
    project.suite({"script": ["hi"], **OK}, samples=20)

    assert project.run()["passed"] == 1


def test_an_async_agent_gets_a_fresh_person_and_id_for_every_sample(project):
    project.write(
        "bot.py",
        """
        import asyncio
        from evals_pipeline import Reply

        async def reply(request):
            await asyncio.sleep(0)
            request.attributes["visits"].append(1)
            order = await request.acall("lookup", id=7)
            order["seen"] += 1
            text = f"ok {request.attributes['visits']} {order['seen']} {request.conversation_id}"
            return Reply(text=text, model_calls=2, input_tokens=30, output_tokens=4)
        """,
    )
    case = {"attributes": {"visits": []}, "mocks": {"lookup": {"response": {"seen": 0}}}}
    project.suite({"script": ["hi"], **case, "checks": [{"reply_includes": "ok [1] 1"}]}, samples=5)

    project.run()

    assert len(set(project.column("select text from messages where role = 'agent'"))) == 5
    traces = project.column("select data from events where kind = 'reply'")
    assert [(each["model_calls"], each["input_tokens"]) for each in traces] == [(2, 30)] * 5
    assert all(each["seconds"] > 0 for each in traces)


def test_an_agent_is_never_told_what_it_is_tested_on(project):
    project.write("bot.py", "def reply(request):\n    return repr(request)")
    project.suite(
        {
            "id": "HIDDEN-ID",
            "title": "HIDDEN",
            "notes": "HIDDEN",
            "tags": ["HIDDEN"],
            "script": ["hi"],
            "checks": [{"reply_excludes": "HIDDEN"}, {"reply_includes": "conversation_id"}],
        }
    )

    assert project.run()["passed"] == 1


def test_editing_a_module_that_the_agent_imports_changes_its_behavior_version(project):
    project.write("bot.py", "from wording import WORD\ndef reply(request):\n    return WORD")
    project.write("wording.py", "WORD = 'ok'")
    project.write("unrelated.py", "")
    project.suite({"script": ["hi"], **OK})
    project.run()
    project.write("unrelated.py", "changed = True")
    project.run()
    project.write("wording.py", "WORD = 'no'")
    project.run(status=1)

    assert project.column("select behavior_label from runs order by started_at") == [
        "v1",
        "v1",
        "v2",
    ]


def test_only_live_mode_reaches_an_actions_endpoint(project, serve, monkeypatch):
    backend = serve(lambda request: Response({"status": "live"}))
    monkeypatch.setenv("BACKEND_TOKEN", "backend-secret")
    headers = {"Authorization": "Bearer ${BACKEND_TOKEN}"}
    project.agent(actions={"lookup": {"url": backend.url, "headers": headers}})
    project.write(
        "bot.py", "def reply(request):\n    return 'ok ' + request.call('lookup', id=7)['status']"
    )
    project.suite({"script": ["hi"], "mocks": {"lookup": {"response": {"status": "mock"}}}, **OK})

    project.run()
    assert backend.received == []
    project.run("--mode", "live")

    assert [(each.body, each.headers["authorization"]) for each in backend.received] == [
        ({"id": 7}, "Bearer backend-secret")
    ]
    replies = "select mode, text from messages join runs using (run_id) where role = 'agent'"
    assert project.pairs(replies) == {"mock": "ok mock", "live": "ok live"}


def test_a_context_variable_of_one_call_never_reaches_another(project):
    project.write(
        "bot.py",
        """
        from contextvars import ContextVar
        person = ContextVar("person", default=None)

        def reply(request):
            before = person.get()
            person.set(request.conversation_id)
            return before or "ok"
        """,
    )
    project.configure(concurrency=1)
    project.suite({"script": ["Hello"], **OK}, samples=10)

    assert project.run()["passed"] == 1
