"""Views, commands, notebooks and the UI on a large warehouse."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import nbformat
from copies import multiply
from harness import timed, write_yaml
from nbclient import NotebookClient
from ui import time_ui

import evals_pipeline

CASES = 200
COMMANDS = "runs; show latest; compare latest; budget; rejudge --estimate; report latest; report"
BOT = """
from evals_pipeline import Reply

def reply(request):
    text = f"About {request.messages[-1].text} We have looked into it, and will write again soon."
    return Reply(text=text, articles=["orders.md"], input_tokens=900, output_tokens=30)
"""


def make_project(root: Path) -> None:
    write_yaml(root / "evals.yaml", {"agents": {"bot": {"kind": "python", "target": "bot:reply"}}})
    (root / "bot.py").write_text(BOT)
    (root / "knowledge").mkdir()
    (root / "knowledge/orders.md").write_text("# Orders\n\nThey take five days.\n")
    checks = [{"reply_includes": word} for word in ("About", "looked", "write")]
    scored = [{"name": word, "check": {"reply_includes": word}} for word in ("again", "soon")]
    write_yaml(root / "scorecards/card.yaml", {"threshold": 0.5, "criteria": scored})
    for name, count in (("s0", CASES), ("small", 10)):
        cases = [
            {
                "id": f"C{n}",
                "tags": [f"t{n % 7}"],
                "script": [f"order {n}, part {t}." for t in "abc"],
            }
            for n in range(count)
        ]
        suite = {"agent": "bot", "checks": checks, "scorecard": "card", "cases": cases}
        write_yaml(root / f"suites/{name}.yaml", suite)


def time_views(root: Path) -> None:
    with evals_pipeline.connect(root) as db:
        print(db.sql("select (select count(*) from runs) runs, count(*) results from results"))
        views = db.execute(
            """select table_name, list(column_name) from duckdb_columns()
               where schema_name = 'main' and not internal group by all order by all"""
        ).fetchall()
        ids = db.execute("select run_id from runs where suite = 's3' order by all").fetchall()
        print(f"{'view':22}{'one run':>9}{'one suite':>11}   (seconds to compute every column)")
        for view, columns in views:
            of_suite = "run_id in (select run_id from runs where suite = 's3')"
            filters = [
                f"run_id = '{ids[len(ids) // 2][0]}'" if "run_id" in columns else "true",
                "suite = 's3'"
                if "suite" in columns
                else of_suite
                if "run_id" in columns
                else "true",
            ]
            seconds = []
            for condition in filters:
                started = time.perf_counter()
                db.execute(
                    f"select max(hash(*columns(*))) from {view} where {condition}"
                ).fetchall()
                seconds.append(time.perf_counter() - started)
            print(f"{view:22}{seconds[0]:9.3f}{seconds[1]:11.3f}")


def time_notebooks(root: Path) -> None:
    """Each in a kernel of its own, as a person opens it."""
    os.environ["EVALS_PROJECT"] = str(root)
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb")):
        started = time.perf_counter()
        NotebookClient(nbformat.read(path, 4)).execute()
        print(f"{path.name:42}{time.perf_counter() - started:7.2f} s")


def small_run(root: Path) -> str:
    """The best of three, after one that lets both generations of the database exist."""
    timings = [timed(root, "run", "small") for _ in range(4)][1:]
    return str(min(timings, key=lambda timing: timing.seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="build the project here, or reuse it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        if not (root / "evals.yaml").exists():
            make_project(root)
            print("small run, empty warehouse ", small_run(root))
            timed(root, "run", "s0")
            multiply(root / ".evals", options.runs)
        print("evals rebuild              ", timed(root, "rebuild"))
        print("small run, large warehouse ", small_run(root))
        for command in COMMANDS.split("; "):
            print(f"evals {command:21}", timed(root, *command.split()))
        time_views(root)
        time_notebooks(root)
        time_ui(root)


if __name__ == "__main__":
    main()
