"""What the speed benchmarks share: the stand-in server, the standard job and a stopwatch."""

import json
import os
import re
import resource
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

EVALS = str(Path(sys.executable).with_name("evals"))
CRITERIA = [
    "The agent recognises what went wrong for the customer.",
    "The agent says what will happen next.",
    "The agent is courteous in every reply.",
]


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    """Of the first process, without its workers."""
    megabytes: float
    """Peak memory of the largest process."""
    total_megabytes: float
    """Peak of all its processes together, with shared pages counted once."""

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.megabytes:5.0f} MB ({self.total_megabytes:.0f} in all)"


def _memory_of_group(group: int) -> list[tuple[float, float]]:
    """The peak and the proportional size of each process, in MB. Linux only."""
    sizes = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, TypeError):
            if os.getpgid(int(folder.name)) == group:
                peak = re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]
                share = re.search(r"Pss:\s*(\d+)", (folder / "smaps_rollup").read_text())[1]
                sizes.append((int(peak) / 1024, int(share) / 1024))
    return sizes


def timed(root: Path, *arguments: str, status: int = 0) -> Timing:
    """One whole `evals` command with its workers, which must end with `status`."""
    environment = os.environ | {"EVALS_PROJECT": str(root)}
    environment.pop("DAGSTER_HOME", None)
    samples: list[list[tuple[float, float]]] = []
    has_ended = threading.Event()

    def sample_memory() -> None:
        while not has_ended.wait(0.5):
            samples.append(_memory_of_group(process.pid))

    started = time.perf_counter()
    process = subprocess.Popen(
        [EVALS, *arguments], env=environment, stdout=subprocess.DEVNULL, process_group=0
    )
    threading.Thread(target=sample_memory).start()
    _, ended, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(ended)
    has_ended.set()
    if process.returncode != status:
        raise SystemExit(f"evals {' '.join(arguments)} exited with {process.returncode}")
    # A child's own figure starts from that of the process that it was forked from.
    is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peaks = [peak for each in samples for peak, _ in each]
    largest = max([usage.ru_maxrss / 1024 if is_own or not peaks else 0, *peaks])
    total = max([largest, *(sum(share for _, share in each) for each in samples)])
    return Timing(seconds, usage.ru_utime + usage.ru_stime, largest, total)


def counts(url: str) -> dict[str, int]:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/counts") as got:
        return json.load(got)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def stand_in(*options: str) -> Iterator[str]:
    """Yields the server's address."""
    port = free_port()
    script = Path(__file__).with_name("stand_in.py")
    command = [sys.executable, str(script), "--port", str(port), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def write_yaml(path: Path, data: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.dump(data, Dumper=_WithoutAliases, sort_keys=False))


class _WithoutAliases(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def standard_job(
    root: Path,
    url: str,
    conversations: int,
    kind: str = "openai",
    turns: int = 4,
    criteria: list[str] = CRITERIA,
    concurrency: int = 100,
) -> None:
    """A scripted opening, a simulated customer and one judge call: 8 model calls by default."""
    models = {role: {"model": role, "base_url": f"{url}/v1"} for role in ("customer", "judge")}
    prompt = "You answer customers of a web shop. Be correct, courteous and short."
    agent = {
        "openai": {"model": "agent", "base_url": f"{url}/v1", "prompt": prompt},
        "http": {"url": f"{url}/bot", "backends": "test"},
        "python": {"target": "bot:reply"},
    }[kind]
    agents = {"support": {"kind": kind, **agent}}
    write_yaml(
        root / "evals.yaml", {"concurrency": concurrency, "models": models, "agents": agents}
    )
    (root / "bot.py").write_text("def reply(request):\n    return 'It arrives on Friday.'\n")
    simulate = {"goal": "Your order is late and you are impatient. Get a date.", "turns": turns - 1}
    cases = [
        {
            "id": f"S{number}",
            "script": [
                f"Hello, order {number} should have come last week and is still not here.",
                {"simulate": simulate},
            ],
        }
        for number in range(conversations)
    ]
    suite = {"agent": "support", "max_turns": turns, "criteria": criteria, "cases": cases}
    write_yaml(root / "suites" / "late.yaml", suite)
