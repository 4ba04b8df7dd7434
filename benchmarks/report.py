"""How long the report of a large run takes to build and to open, and how big it is."""

import argparse
import tempfile
from pathlib import Path

from harness import stand_in, standard_job, timed
from ui import chromium_page, stopwatch

# A chat between real people compresses far less than the stand-in's few sentences would.
BOT = """
import random

WORDS = ["".join(random.choices("etaoinshrdlcumwfgypb", k=2 + n % 8)) for n in range(5000)]
WEIGHTS = [sum(1 / rank for rank in range(1, n + 1)) for n in range(1, 5001)]

def reply(request):
    return " ".join(random.choices(WORDS, cum_weights=WEIGHTS, k={words}))
"""


def time_in_browser(report: Path) -> None:
    with chromium_page() as page:
        steps = {
            "open, until the run shows": (lambda: page.goto(report.as_uri()), ".banner"),
            "then, until its first chart": (lambda: None, ".js-plotly-plot .main-svg"),
            "the matrix": (lambda: page.click(".tabs a >> nth=1"), ".matrix"),
            "a search": (lambda: page.fill("input", "order 7"), "text=that match"),
            "a case": (lambda: page.click(".case-link"), ".chat"),
        }
        for name, (act, shown) in steps.items():
            with stopwatch(name):
                act()
                page.wait_for_selector(shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=2000)
    parser.add_argument("--words", type=int, default=60, help="in each of the agent's 4 replies")
    parser.add_argument("--keep", type=Path, help="build the project here, or reuse it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        if not (root / ".evals").exists():
            with stand_in() as url:
                standard_job(root, url, options.conversations, kind="python")
                (root / "bot.py").write_text(BOT.format(words=options.words))
                for _ in ("baseline", "run"):
                    timed(root, "run")
        report = root / "report.html"
        print(f"{'evals report':<28} {timed(root, 'report', '--out', str(report))}")
        print(f"{'size, with its baseline':<28} {report.stat().st_size / 1e6:7.2f} MB")
        time_in_browser(report)


if __name__ == "__main__":
    main()
