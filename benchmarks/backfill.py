"""Re-judging hundreds of stored runs, against a stand-in judge that answers at once."""

import argparse
import tempfile
import time
from pathlib import Path

from copies import SUITES, multiply
from harness import CRITERIA, counts, stand_in, standard_job, timed
from ui import opened_ui, stopwatch

import evals_pipeline

LATEST_LAUNCH = {"query": "{ runsOrError(limit: 1) { ... on Runs { results { id status } } } }"}


def make_history(root: Path, url: str, runs: int, conversations: int) -> None:
    standard_job(root, url, conversations)
    suite = (root / "suites/late.yaml").rename(root / "suites/s0.yaml")
    timed(root, "run")
    multiply(root / ".evals", runs)
    for number in range(1, SUITES):
        suite.with_stem(f"s{number}").symlink_to(suite)
    timed(root, "rebuild")


def reword_every_criterion(root: Path) -> None:
    """So that no result can be reused."""
    suite = root / "suites/s0.yaml"
    for criterion in CRITERIA:
        suite.write_text(suite.read_text().replace(criterion, f"{criterion} Really."))


def by_command(root: Path) -> None:
    print("evals rejudge --estimate", timed(root, "rejudge", "--estimate"))
    print("evals rejudge           ", timed(root, "rejudge", "--yes"))
    print("evals rejudge, again    ", timed(root, "rejudge", "--yes"))


def in_the_ui(root: Path) -> None:
    with opened_ui(root) as page:

        def latest_launch() -> dict[str, str]:
            answer = page.request.post("/graphql", data=LATEST_LAUNCH).json()
            return answer["data"]["runsOrError"]["results"][0]

        page.goto("/assets/judgments?view=partitions")
        page.click("button:has-text('Materialize')")
        page.click("[role=dialog] button:text-is('All'), [role=dialog] button :text-is('All')")
        before = latest_launch()
        with stopwatch("a backfill, from its click to its end"):
            page.click("[role=dialog] button:has-text('Launch')")
            while (launch := latest_launch()) == before or launch["status"] != "SUCCESS":
                if launch["status"] == "FAILURE":
                    raise SystemExit("The backfill failed.")
                time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=365)
    parser.add_argument("--conversations", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, stand_in() as url:
        root = Path(scratch)
        make_history(root, url, options.runs, options.conversations)
        for backfill in (by_command, in_the_ui):
            reword_every_criterion(root)
            calls_before = counts(url)["calls"]
            backfill(root)
            with evals_pipeline.connect(root) as db:
                graded = "select count(*), sum(passed) from gradings where is_current"
                [(runs, passed)] = db.execute(graded).fetchall()
            calls = counts(url)["calls"] - calls_before
            print(f"{runs} runs, {passed} passed, {calls} model calls")
            if min(passed, calls) < options.runs * options.conversations:
                raise SystemExit("Not every conversation was graded.")


if __name__ == "__main__":
    main()
