"""Which folders of the store have changed, without listing ten thousand of them each time."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evals_pipeline.domain.base import content_version
from evals_pipeline.warehouse.segments import JOURNAL, SEALED, standing_files

# A file system may give two changes this close together the same time.
_SETTLED_AFTER_NS = 3 * 10**9
Mark = tuple[int, str]
"""A folder's modification time, or 0 if that cannot be trusted, and a digest of its files."""
Marks = dict[str, Mark]


def segments_in(root: Path, folder: str) -> dict[str, int]:
    """By path under the root. A journal maps to its size, and a sealed file to 0."""
    found = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in standing_files(os.listdir(f"{root}/{folder}")):
            try:
                size = os.stat(f"{root}/{folder}/{name}").st_size if name.endswith(JOURNAL) else 0
                found[f"{folder}/{name}"] = size
            except FileNotFoundError:
                found[f"{folder}/{name.removesuffix(JOURNAL)}{SEALED}"] = 0
    return found


def _survey(root: Path, known: Marks) -> Iterator[tuple[str, Mark | None, dict[str, int] | None]]:
    """Each folder's mark, or None if it has gone, and its segments if they differ from `known`."""
    settled_before = time.time_ns() - _SETTLED_AFTER_NS
    runs = os.listdir(root / "runs") if (root / "runs").is_dir() else []
    base, unseen = f"{root}/", set(known)
    # The newest come first. Shared records are written before the runs that name them, so last.
    for folder in [*(f"runs/{run}" for run in sorted(runs, reverse=True)), "shared"]:
        try:
            modified = os.stat(base + folder).st_mtime_ns
        except FileNotFoundError:
            continue
        unseen.discard(folder)
        mark = known.get(folder)
        if mark and mark[0] == modified != 0:
            yield folder, mark, None
            continue
        segments = segments_in(root, folder)
        digest = content_version(segments)
        is_settled = modified < settled_before and not any(n.endswith(JOURNAL) for n in segments)
        is_same = mark and mark[1] == digest
        yield folder, (modified if is_settled else 0, digest), None if is_same else segments
    yield from ((folder, None, {}) for folder in unseen)


def has_changed(root: Path, known: Marks) -> bool:
    return any(segments is not None for _, _, segments in _survey(root, known))


class Inventory:
    def __init__(self, root: Path, known: Marks) -> None:
        found = list(_survey(root, known))
        self.marks: Marks = {folder: mark for folder, mark, _ in found if mark}
        self.changed = {folder: files for folder, _, files in found if files is not None}
        """The segments of each folder that differs from `known`."""
