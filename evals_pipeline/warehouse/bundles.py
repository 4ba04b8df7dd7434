"""Copies of shared files, a hundred in one. Each edit of an agent adds a file, and runs read all.

A bundle is named after the files that it holds. Only the holder of the `publish` lock changes any.
"""

import os
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

from evals_pipeline.domain.base import content_version
from evals_pipeline.warehouse.files import sync
from evals_pipeline.warehouse.segments import ROWS_A_GROUP, SEALED, standing_files, table_of

FILES_A_BUNDLE = 100
# Above this, each file stays a row group, so that finding one row does not decode them all.
_LARGEST_MERGED_BYTES = 2**20
# Above this, the time goes on reading the files and not on opening them.
_LARGEST_BYTES = 32 * 2**20


def _groups(root: Path, names: list[str]) -> Iterator[tuple[Path, list[str]]]:
    for table, grouped in groupby(names, table_of):
        of_table = list(grouped)
        for start in range(0, len(of_table), FILES_A_BUNDLE):
            held = of_table[start : start + FILES_A_BUNDLE]
            yield root / "bundles" / f"{table}-{content_version(held)}{SEALED}", held


def bundled(root: Path, names: list[str]) -> list[Path]:
    """Files with the same rows as these shared ones, in the same order."""
    return [
        path
        for bundle, held in _groups(root, names)
        for path in ([bundle] if bundle.exists() else (root / "shared" / name for name in held))
    ]


def due_bundles(root: Path, *, anew: bool) -> Iterator[tuple[Path, list[Path], int]]:
    """Each bundle to write, with its files and its rows a group. Outdated ones are discarded."""
    names = standing_files(os.listdir(root / "shared")) if (root / "shared").is_dir() else []
    groups = dict(_groups(root, names))
    discard_bundles(root, but=groups)
    for bundle, held in groups.items():
        is_full = len(held) == FILES_A_BUNDLE and all(name.endswith(SEALED) for name in held)
        if is_full and (anew or not bundle.exists()):
            paths = [root / "shared" / name for name in held]
            if (size := sum(path.stat().st_size for path in paths)) < _LARGEST_BYTES:
                yield bundle, paths, ROWS_A_GROUP if size < _LARGEST_MERGED_BYTES else 1


def discard_bundles(root: Path, but: Collection[Path] = ()) -> None:
    if outdated := [path for path in (root / "bundles").glob("*") if path not in but]:
        for path in outdated:
            path.unlink()
        sync(root / "bundles")
