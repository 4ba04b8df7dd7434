"""Every everyday command, on the example."""

import tempfile
from pathlib import Path

from harness import timed
from ui import time_ui

ON_THE_EXAMPLE = """--help; check; preview orders O02; estimate; runs; show latest; show latest A08;
compare latest; blame latest; explain latest; coverage; sources; schedules; budget; calibrate;
rejudge --yes; sql select 1; report --out {root}/report.html; rebuild; prune --older-than 9"""


def show(name: str, root: Path, *command: str, status: int = 0) -> None:
    print(f"{name:16}{' '.join(command)[:32]:34}{timed(root, *command, status=status)}", flush=True)


def example(folder: Path) -> None:
    show("example", folder, "init", str(folder))
    root = folder / "data"
    for name in ("first time", "second time"):
        show(name, root, "run", "--collection", "offline")
    show("example", root, "run", "orders", "--audit", "--report")
    warranty = root / "knowledge/returns/warranty.md"
    warranty.write_text(warranty.read_text().replace("10 years", "5 years"))
    show("example", root, "run", "answers", status=1)
    for command in ON_THE_EXAMPLE.format(root=root).split(";"):
        name, *rest = command.split()
        show("example", root, name, *([" ".join(rest)] if name == "sql" else rest))
    show("example", root, "pin", "latest")
    time_ui(root)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        example(Path(folder, "example"))


if __name__ == "__main__":
    main()
