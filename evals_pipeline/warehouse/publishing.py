"""Publishing: writers fill a generation that no reader holds, then point the link at it."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import duckdb
import orjson

from evals_pipeline.warehouse.inventory import Inventory, Marks, has_changed
from evals_pipeline.warehouse.loading import catch_up, touch
from evals_pipeline.warehouse.schema import create_schema, schema_version
from evals_pipeline.warehouse.status import mark_interrupted
from evals_pipeline.warehouse.store import OFFLINE, Store

LINK = "evals.duckdb"
# Without this, DuckDB 1.x clients cannot open the file.
_WRITER = {**OFFLINE, "storage_compatibility_version": "v1.2.0"}
# Loading rows takes some twenty times as long as copying them.
_SMALLEST_USEFUL_SPARE = 0.95
_COPIED_SOONER_THAN_A_RUN_LOADS = 32 * 2**20
# A manifest lists every run, and a command reads it many times.
_parsed = lru_cache(maxsize=2)(orjson.loads)


@dataclass
class Generation:
    """A database, and a manifest of what it holds that is written only once it is whole."""

    path: Path

    def _stamp(self) -> list[Any]:
        stat = self.path.stat()
        return [schema_version(), stat.st_size, stat.st_mtime_ns]

    @cached_property
    def manifest(self) -> dict[str, Any] | None:
        """None if a crash left the database unfinished, or a client has modified it."""
        try:
            manifest: dict[str, Any] = _parsed(self.path.with_suffix(".json").read_bytes())
            untouched = manifest["stamp"] == self._stamp()
        except (OSError, ValueError):
            return None
        return manifest if untouched and not Path(f"{self.path}.wal").exists() else None

    def is_far_behind(self, other: "Generation | None") -> bool:
        """Whether a copy of the other is quicker than loading what this one lacks."""
        if not (self.manifest and other and other.manifest):
            return False
        own_size, size = self.path.stat().st_size, other.path.stat().st_size
        lacks_a_run = other.manifest["loaded"].keys() - self.manifest["loaded"].keys()
        is_small = size < _COPIED_SOONER_THAN_A_RUN_LOADS
        return own_size < _SMALLEST_USEFUL_SPARE * size or bool(lacks_a_run and is_small)

    def finish(self, marks: Marks, running: list[str]) -> None:
        manifest = {"stamp": self._stamp(), "loaded": marks, "running": running}
        self.path.with_suffix(".json").write_bytes(orjson.dumps(manifest))

    def discard(self) -> None:
        for path in self.path.parent.glob(f"{self.path.stem}.*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def current(store: Store) -> Generation | None:
    link = store.root / LINK
    return Generation(store.root / link.readlink()) if link.is_symlink() else None


def is_fresh(store: Store) -> bool:
    generation = current(store)
    if not generation or not generation.manifest:
        return False
    mark_interrupted(store, generation.manifest["running"])
    return not has_changed(store.root, generation.manifest["loaded"])


def publish(store: Store, *, force: bool = False, from_scratch: bool = False) -> None:
    """Makes everything stored so far visible. `force` moves the link even if nothing is new."""
    with store.lock("publish"):
        if force or from_scratch or not is_fresh(store):
            running = _publish(store, from_scratch)
            if mark_interrupted(store, running):
                _publish(store, from_scratch=False)


def _publish(store: Store, from_scratch: bool) -> list[str]:
    while True:
        previous = current(store)
        generation, db, loaded = _writable(store, None if from_scratch else previous)
        try:
            with db:
                inventory = Inventory(store.root, loaded or {})
                running = _fill(db, store, inventory, is_new=loaded is None)
            break
        except FileNotFoundError:  # A journal was sealed after it was listed.
            generation.discard()
            if not has_changed(store.root, inventory.marks):
                raise
        except BaseException:
            generation.discard()
            raise
    generation.finish(inventory.marks, running)
    _point_link(store, generation)
    kept = [generation] if from_scratch else [generation, previous]
    for other in _generations(store):
        if other not in kept:
            other.discard()
    if "shared" in inventory.changed:
        store.bundle_shared_files(anew=from_scratch)
    return running


def _fill(
    db: duckdb.DuckDBPyConnection,
    store: Store,
    inventory: Inventory,
    *,
    is_new: bool,
) -> list[str]:
    db.begin()  # Only for speed: the manifest is what makes this atomic.
    if is_new:
        touch(db, [])
        create_schema(db)
    catch_up(db, store, inventory.changed)
    db.commit()
    running = db.execute("select run_id from derived.statuses where status = 'running'")
    return [run_id for (run_id,) in running.fetchall()]


def _generations(store: Store) -> list[Generation]:
    return [Generation(path) for path in sorted((store.root / "db").glob("*.duckdb"))]


def _writable(
    store: Store, published: Generation | None
) -> tuple[Generation, duckdb.DuckDBPyConnection, Marks | None]:
    """An idle generation that lacks little, else a copy of the published one, else an empty one."""
    existing = _generations(store)
    for spare in existing if published else []:
        if spare != published and spare.manifest and not spare.is_far_behind(published):
            try:
                db = duckdb.connect(spare.path, config=_WRITER)
            except duckdb.Error:  # A reader still holds it.
                continue
            spare.path.with_suffix(".json").unlink()
            return spare, db, spare.manifest["loaded"]
    number = max((int(generation.path.stem) for generation in existing), default=0) + 1
    fresh = Generation(store.root / "db" / f"{number:06}.duckdb")
    fresh.path.parent.mkdir(exist_ok=True)
    loaded = None
    if published and published.manifest:
        shutil.copyfile(published.path, fresh.path)
        if Generation(published.path).manifest:  # No client wrote to it during the copy.
            loaded = published.manifest["loaded"]
        else:
            fresh.discard()
    return fresh, duckdb.connect(fresh.path, config=_WRITER), loaded


def _point_link(store: Store, generation: Generation) -> None:
    scratch = store.root / f".{LINK}.next"
    scratch.unlink(missing_ok=True)
    # Relative, so that the folder can be moved.
    scratch.symlink_to(generation.path.relative_to(store.root))
    os.replace(scratch, store.root / LINK)
