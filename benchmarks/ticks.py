"""How long each schedule and sensor takes to tick when many runs are stored."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import dagster as dg
from copies import SUITES, multiply
from harness import stand_in, standard_job, timed, write_yaml
from yaml import safe_load

from evals_pipeline.domain.base import utc_now
from evals_pipeline.domain.budget import USED_UP
from evals_pipeline.orchestration.definitions import build_definitions
from evals_pipeline.orchestration.instance import open_instance
from evals_pipeline.warehouse.publishing import publish
from evals_pipeline.warehouse.status import set_status
from evals_pipeline.warehouse.store import Store


def make_history(root: Path, runs: int, cases: int) -> None:
    """Scheduled suites under a budget, with one run that waits to be resumed."""
    with stand_in() as url:
        standard_job(root, url, cases)
        suite = safe_load((root / "suites/late.yaml").read_text())
        (root / "suites/late.yaml").unlink()
        for number in range(SUITES):
            write_yaml(root / f"suites/s{number}.yaml", suite | {"schedules": [{"every": "day"}]})
        timed(root, "run", "s0")
    settings = {
        "budget": {"daily": {"tokens": 10**9}, "monthly": {"units": 10**9}},
        "notifications": {"urls": [url.replace("http", "json")]},
    }
    write_yaml(root / "evals.yaml", safe_load((root / "evals.yaml").read_text()) | settings)
    store = Store(root / ".evals")
    multiply(store.root, runs)
    run_ids = sorted(os.listdir(store.root / "runs"))
    set_status(store, run_ids[-1], "paused", USED_UP)
    publish(store)


def report(name: str, tick: Callable[[], object]) -> None:
    figures = []
    for _ in range(3):
        started, cpu = time.perf_counter(), time.process_time()
        tick()
        figures.append(f"{time.perf_counter() - started:6.2f} ({time.process_time() - cpu:4.2f})")
    print(f"{name:36}{'  '.join(figures)}")


def time_ticks(root: Path) -> None:
    repository = build_definitions(root).get_repository_def()
    print(f"{'seconds (CPU) of three ticks':36}")
    with open_instance(Store(root / ".evals")) as instance:
        schedule = next(each for each in repository.schedule_defs if each.job_name == "evaluate")
        context = dg.build_schedule_context(instance, utc_now(), repository_def=repository)
        report("a suite's schedule", partial(schedule.evaluate_tick, context))

        def sense(sensor: dg.SensorDefinition) -> None:
            given = dg.build_sensor_context(
                instance_ref=instance.get_ref(),
                repository_def=repository,
                cursor=cursors.get(sensor.name),
            )
            with given:
                cursors[sensor.name] = sensor.evaluate_tick(given).cursor

        cursors: dict[str, str | None] = {}
        for sensor in repository.sensor_defs:
            report(sensor.name, partial(sense, sensor))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="build the project here, or reuse it")
    options = parser.parse_args()
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        if not (root / "evals.yaml").exists():
            make_history(root, options.runs, options.cases)
        time_ticks(root)


if __name__ == "__main__":
    main()
