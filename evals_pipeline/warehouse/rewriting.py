"""Changing sealed files, which only pruning does."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from evals_pipeline.domain.errors import SetupError
from evals_pipeline.warehouse.bundles import discard_bundles
from evals_pipeline.warehouse.files import sync
from evals_pipeline.warehouse.publishing import publish
from evals_pipeline.warehouse.segments import JOURNAL, write_sealed
from evals_pipeline.warehouse.store import OFFLINE, READ_PARQUET, R, Store, literal_paths
from evals_pipeline.warehouse.tables import read_json_lines

_SECONDS_A_WRITE_CAN_TAKE = 60


class Rewriter:
    """A file keeps its name, so that a crash leaves its old rows or its new ones, never both."""

    def __init__(self, store: Store, db: duckdb.DuckDBPyConnection) -> None:
        self._store, self._db = store, db

    def settle(self, run_id: str | None) -> None:
        """Seals abandoned journals, and deletes what crashed writers left half written."""
        self._store.seal_abandoned(run_id)
        for scratch in self._store.folder(run_id).glob("*.tmp"):
            if run_id or scratch.stat().st_mtime < time.time() - _SECONDS_A_WRITE_CAN_TAKE:
                scratch.unlink(missing_ok=True)

    def rewrite(
        self,
        kind: type[R],
        run_id: str | None,
        change: Callable[[R], R | None],
        where: str = "true",
        **parameters: Any,
    ) -> None:
        """Puts each record that `where` selects through `change`. None drops it."""
        for path in self._store.files(kind, run_id):
            if path.suffix == JOURNAL:
                raise SetupError(
                    f"Another process is writing {path}.", "Run this again when it has finished."
                )
            source = {"files": literal_paths([path]), **parameters}
            try:
                selected = f"select 1 from {READ_PARQUET} where {where} limit 1"
                if self._db.execute(selected, source).fetchone():
                    self._db.execute(
                        f"select to_json(stored), {where} from {READ_PARQUET} as stored", source
                    )
                    self._replace(path, kind, change)
            except duckdb.Error as error:
                raise self._store.name_damage([path], error) from None

    def _replace(self, path: Path, kind: type[R], change: Callable[[R], R | None]) -> None:
        longest = 0
        with tempfile.NamedTemporaryFile(suffix=JOURNAL) as lines:
            while rows := self._db.fetchmany(256):
                for line, is_selected in rows:
                    if is_selected:
                        record = change(kind.model_validate_json(line))
                        line = record.model_dump_json() if record else ""
                    longest = max(longest, lines.write(f"{line}\n".encode()) if line else 0)
            lines.flush()
            parameters = {"files": [lines.name], "longest_line": longest + 2**20}
            write_sealed(self._db, path, f"from {read_json_lines(kind)}", parameters)


@contextmanager
def rewriting(store: Store) -> Iterator[Rewriter]:
    """Afterwards the database is built anew: one that deletes rows keeps their bytes."""
    with store.lock("publish"), duckdb.connect(config={**OFFLINE, "threads": 1}) as db:
        # Without their manifests no generation is trusted again, even after a crash.
        for manifest in (store.root / "db").glob("*.json"):
            manifest.unlink()
            sync(manifest.parent)
        discard_bundles(store.root)
        yield Rewriter(store, db)
    publish(store, from_scratch=True)
