"""Every command that has more to do in a large project, on projects that are large in one way."""

import argparse
import csv
import json
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import CRITERIA, stand_in, standard_job, timed, write_yaml
from prose import paragraph, sentence

LOOKING_BOT = "def reply(request):\n    return str(request.call('look', n=1))\n"
QUOTING_BOT = """
from evals_pipeline import Reply

def reply(request):
    id = request.messages[-1].text
    return Reply(text=request.articles[id].text, articles=[id])
"""


def time_each(root: Path, commands: str) -> None:
    """One a line, with `=> STATUS` after it unless that is 0."""
    for line in filter(None, map(str.strip, commands.splitlines())):
        command, _, status = line.partition(" => ")
        arguments = shlex.split(command.replace("ROOT", str(root)))
        timing = timed(root, *arguments, status=int(status or 0))
        print(f"{root.name:9}{command[:52]:54}{timing}", flush=True)


def configure(root: Path, url: str, bot: str) -> None:
    names = {"customer": "brief-customer", "judge": "judge", "writer": "writer"}
    models = {role: {"model": name, "base_url": f"{url}/v1"} for role, name in names.items()}
    agents = {
        "bot": {"kind": "python", "target": "bot:reply"},
        "model": {"kind": "openai", "model": "agent", "base_url": f"{url}/v1", "knowledge": True},
        "remote": {"kind": "http", "url": f"{url}/bot", "backends": "test"},
    }
    write_yaml(root / "evals.yaml", {"concurrency": 100, "models": models, "agents": agents})
    (root / "bot.py").write_text(bot)


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def write_chats(path: Path, count: int) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        for number in range(count):
            said = [{"role": role, "content": sentence()} for role in ("user", "assistant") * 3]
            print(json.dumps({"id": number, "created_at": 1798000000, "messages": said}), file=file)


def scripted_suites(root: Path, suites: int, cases: int) -> None:
    written = [
        {
            "id": f"S{number}",
            "tags": ["orders", f"part-{number % 9}"],
            "attributes": {"plan": "pro"},
            "script": [f"Where is order {number}?", {"chip": "Refund", "fallback": "Refund it."}],
            "mocks": {"look": {"response": {"status": "lost"}}},
            "checks": [{"action_called": "look"}, {"reply_includes": "lost"}, {"handoff": "none"}],
        }
        for number in range(cases)
    ]
    for number in range(suites):
        write_yaml(root / f"suites/s{number}.yaml", {"agent": "bot", "cases": written})


def articles(root: Path, url: str) -> None:
    """10,000 articles, 200 rules and 10,000 past conversations."""
    configure(root, url, QUOTING_BOT)
    for number in range(10_000):
        path = root / f"knowledge/part-{number // 100}/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [f"## {sentence(4)}\n\n{paragraph()} It takes 5 days." for _ in range(4)]
        path.write_text(f"# {sentence(5)}\n\n" + "\n\n".join(parts))
    rules = [{"id": f"r{n}", "title": sentence(4), "when": sentence()} for n in range(200)]
    write_yaml(root / "rulebook/all.yaml", rules)
    write_chats(root / "inbox/chats.jsonl", 10_000)
    quoted = [
        {"id": f"Q{n}", "script": [f"part-0/{n}.md"], "checks": [{"reply_includes": "5 days"}]}
        for n in range(100)
    ]
    english = [{"id": f"E{n}", "scenario": sentence(), "outcome": sentence()} for n in range(500)]
    judged = {"agent": "model", "judge": "goal_resolution"}
    write_yaml(root / "suites/quoted.yaml", {"agent": "bot", "cases": quoted})
    write_yaml(root / "suites/written.yaml", {**judged, "generate": {"knowledge": True}})
    write_yaml(root / "suites/replays.yaml", judged)
    write_yaml(root / "suites/english.yaml", {**judged, "cases": english})
    write_yaml(root / "suites/fresh.yaml", {**judged, "generate": {"knowledge": True}})
    time_each(
        root,
        """
        sources
        generate written --dry-run
        generate written --count 2000
        generate written --describe "A late parcel" --count 20
        generate replays --inbox --no-writer --count 2000
        add replays --from-inbox 17 --expected Helps.
        compile english
        check
        coverage
        preview written S01
        estimate written
        run fresh => 3
        approve fresh
        run written
        run replays
        run english --agent remote
        run quoted
        mutate quoted --limit 20
        """,
    )
    for number in range(16):
        edit(root / f"knowledge/part-0/{number}.md", "5 days", "5 days " if number else "9 days")
    time_each(
        root,
        """
        run quoted --changed => 1
        run quoted => 1
        compare latest
        blame latest
        explain latest --propose --no-model
        report
        """,
    )


def cases(root: Path, url: str) -> None:
    """10,000 cases in one suite."""
    configure(root, url, LOOKING_BOT)
    scripted_suites(root, suites=1, cases=10_000)
    time_each(
        root,
        """
        check
        preview s0 S1
        estimate
        run s0 --case S1
        run s0
        mock s0 S2 look --response '{"status": "found"}'
        add s0 --template off-topic
        generate s0 --remove S10000
        """,
    )
    edit(root / "bot.py", "return", "return 'No.' if '7' in request.messages[0].text else")
    time_each(
        root,
        """
        run s0 --audit --junit ROOT/junit.xml => 1
        show latest
        show latest S7
        compare latest
        explain latest --no-model
        report latest
        label latest --random 500 --out ROOT/labels.csv
        """,
    )
    with (root / "labels.csv").open(encoding="utf-8-sig") as blank:
        rows = [row | {"label": "pass"} for row in csv.DictReader(blank)]
    with (root / "labels.csv").open("w") as filled:
        csv.writer(filled).writerows([rows[0], *(row.values() for row in rows)])
    edit(root / "suites/s0.yaml", "cases:\n", "checks:\n- reply_excludes: never\ncases:\n")
    time_each(
        root,
        """
        label --csv ROOT/labels.csv
        calibrate
        pin latest --samples 5
        rejudge --yes
        sql "from messages" --out ROOT/messages.csv
        prune --before 2999-01-01 --yes
        rebuild
        """,
    )


def suites(root: Path, url: str) -> None:
    """500 suites of 20 cases."""
    configure(root, url, LOOKING_BOT)
    scripted_suites(root, suites=500, cases=20)
    with (root / "evals.yaml").open("a") as config:
        print("collections:", {"hundred": {"suites": [f"s{n}" for n in range(100)]}}, file=config)
    time_each(
        root,
        """
        check
        estimate
        schedules
        coverage
        run s0
        run --collection hundred
        runs
        report
        rejudge --yes
        """,
    )


def talks(root: Path, url: str) -> None:
    """500 conversations of 40 turns under 50 criteria, and an import of 20,000 short ones."""
    criteria = [sentence(8) for _ in range(50)]
    standard_job(root, url, conversations=500, turns=40, criteria=criteria)
    write_yaml(root / "suites/live.yaml", {"agent": "support", "criteria": CRITERIA})
    write_chats(root / "exports/chats.jsonl", 20_000)
    time_each(root, "estimate late\nrun late\nshow latest S1\nreport latest")
    edit(root / "suites/late.yaml", criteria[0], sentence())
    time_each(
        root,
        """
        rejudge --preview --yes
        rejudge --yes
        judge-diff late
        import ROOT/exports/chats.jsonl --suite live
        report latest
        """,
    )


PROJECTS: dict[str, Callable[[Path, str], None]] = {
    each.__name__: each for each in (articles, cases, suites, talks)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(PROJECTS))
    parser.add_argument("--keep", type=Path, help="build the projects here, and leave them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, stand_in() as url:
        for name in options.projects or PROJECTS:
            PROJECTS[name]((options.keep or Path(scratch)) / name, url)


if __name__ == "__main__":
    main()
