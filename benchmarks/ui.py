"""The Dagster UI, as a person meets it in Chromium."""

import os
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import EVALS, free_port
from playwright.sync_api import Page, sync_playwright

_PATIENCE_MS = 600_000
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def stopwatch(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{name:42}{time.perf_counter() - started:7.2f} s", flush=True)


@contextmanager
def chromium_page(**options: str) -> Iterator[Page]:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=[_LOOPBACK_ONLY]) as browser,
    ):
        page = browser.new_page(**options)
        page.set_default_timeout(_PATIENCE_MS)
        yield page


def _wait_for_assets(ui: subprocess.Popen, url: str) -> None:
    ask = urllib.request.Request(
        f"{url}/graphql",
        b'{"query": "{ assetNodes { id } }"}',
        {"content-type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while ui.poll() is None:
        with suppress(OSError):
            if b"judgments" in direct.open(ask).read():
                return
        time.sleep(0.1)
    raise SystemExit("evals ui ended before it served the assets")


@contextmanager
def opened_ui(root: Path) -> Iterator[Page]:
    port = free_port()
    url, command = f"http://127.0.0.1:{port}", [EVALS, "ui", f"--port={port}", f"--project={root}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as ui:
        try:
            with stopwatch("evals ui, until it serves the assets"):
                _wait_for_assets(ui, url)
            with chromium_page(base_url=url) as page:
                yield page
        finally:
            ui.terminate()


def time_ui(root: Path) -> None:
    pages = {
        "the list of runs": ("/runs", "a[href^='/runs/'] >> text=/^[0-9a-f]{8}$/"),
        "the partitions of `judgments`": (
            "/assets/judgments?view=partitions",
            r"text=/Materialized \([1-9]/",
        ),
    }
    with opened_ui(root) as page:
        for name, (path, shown) in pages.items():
            with stopwatch(f"  {name}"):
                page.goto(path)
                page.wait_for_selector(shown)
