"""The state folder's files, which are the source of truth."""

import glob
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import duckdb
from filelock import BaseFileLock, FileLock

from evals_pipeline.domain.base import Record
from evals_pipeline.domain.errors import SetupError
from evals_pipeline.warehouse import segments
from evals_pipeline.warehouse.bundles import bundled, due_bundles
from evals_pipeline.warehouse.files import replacing
from evals_pipeline.warehouse.segments import FORMAT_VERSION, JOURNAL, SEALED, Journal
from evals_pipeline.warehouse.tables import read_json_lines, record_kinds

R = TypeVar("R", bound=Record)
# Extensions would be fetched over the network, and none is needed.
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
READ_PARQUET = "read_parquet($files, union_by_name=true, hive_partitioning=false)"


def file_name(text: str) -> str:
    """Any text as one harmless path component."""
    return quote(text, safe="").replace(".", "%2E")


def literal_paths(paths: Iterable[Path]) -> list[str]:
    """DuckDB reads every path as a glob."""
    return [glob.escape(str(path)) for path in paths]


def _names_in(folder: Path, kind: type[Record]) -> list[str]:
    names, prefix = os.listdir(folder) if folder.is_dir() else [], f"{kind.table}-"
    return segments.standing_files([name for name in names if name.startswith(prefix)])


class Store:
    """Records of one run live in `runs/RUN/`; all others in `shared/`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        with suppress(FileNotFoundError):
            found = (root / "format").read_text().strip()
            if found != str(FORMAT_VERSION):
                raise SetupError(
                    f"{root} is in format {found}; this version reads format {FORMAT_VERSION}.",
                    "Upgrade evals-pipeline to open it.",
                )

    @cached_property
    def _db(self) -> duckdb.DuckDBPyConnection:
        return duckdb.connect(config={**OFFLINE, "threads": 1})

    def create(self) -> None:
        if not (self.root / "format").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")
            with replacing(self.root / "format") as scratch:
                scratch.write_text(f"{FORMAT_VERSION}\n")

    def folder(self, run_id: str | None) -> Path:
        return self.root / "shared" if run_id is None else self.root / "runs" / file_name(run_id)

    def lock(self, name: str) -> BaseFileLock:
        """A lock between processes, which the system frees when its holder dies."""
        self.create()
        return FileLock(self.root / "locks" / f"{file_name(name)}.lock", thread_local=False)

    def write(self, records: Iterable[Record], run_id: str | None = None) -> None:
        """Seals records of one kind as one file: after a crash there are all of them or none."""
        kind, longest = None, 0
        with tempfile.NamedTemporaryFile(suffix=JOURNAL) as lines:
            for record in records:
                kind, line = type(record), record.__pydantic_serializer__.to_json(record)
                lines.write(line + b"\n")
                longest = max(longest, len(line))
            if kind is None:
                return
            lines.flush()
            self.create()
            self.folder(run_id).mkdir(parents=True, exist_ok=True)
            target = self.folder(run_id) / (segments.new_stem(kind) + SEALED)
            parameters = {"files": [lines.name], "longest_line": longest + 2**20}
            query = f"from {read_json_lines(kind)}"
            segments.write_sealed(self._db.cursor(), target, query, parameters)

    def write_unseen(self, records: Sequence[Record]) -> None:
        """Stores the shared records, of one kind, whose `version` is not stored yet."""
        if records:
            with self.lock(f"table-{records[0].table}"):
                seen = self.versions(type(records[0]))
                self.write(record for record in records if vars(record)["version"] not in seen)

    def versions(self, kind: type[Record]) -> set[str]:
        return {version for (version,) in self.select(kind, None, "version")}

    @contextmanager
    def journal(self, kind: type[Record], run_id: str | None = None) -> Iterator[Journal]:
        """A journal that is sealed when the block ends, however it ends."""
        self.create()
        journal = Journal(self.folder(run_id), kind)
        try:
            yield journal
        finally:
            journal.close(self._db.cursor())

    def seal_abandoned(self, run_id: str | None) -> None:
        for path in self.folder(run_id).glob(f"*{JOURNAL}"):
            kind = record_kinds()[segments.table_of(path.name)]
            segments.seal_if_abandoned(self._db.cursor(), path, kind)

    def bundle_shared_files(self, *, anew: bool) -> None:
        """The caller holds the `publish` lock."""
        for bundle, paths, rows_a_group in due_bundles(self.root, anew=anew):
            # Without it the files are read themselves, and that names any damage.
            with suppress(duckdb.Error, OSError):
                bundle.parent.mkdir(exist_ok=True)
                query, files = f"from {READ_PARQUET}", {"files": literal_paths(paths)}
                segments.write_sealed(self._db.cursor(), bundle, query, files, rows_a_group)

    def files(self, kind: type[Record], run_id: str | None = None) -> list[Path]:
        folder = self.folder(run_id)
        return [folder / name for name in _names_in(folder, kind)]

    def read(
        self, kind: type[R], run_id: str | None = None, /, **among: Iterable[Any]
    ) -> Iterator[R]:
        """Streams records, oldest first. Each keyword keeps the rows whose column is among it."""
        for (row,) in self.select(kind, run_id, "to_json(stored)", **among):
            yield kind.model_validate_json(row)

    def latest(
        self, kind: type[R], run_id: str | None = None, /, **among: Iterable[Any]
    ) -> R | None:
        rows = list(self.select(kind, run_id, "to_json(stored)", **among))
        return kind.model_validate_json(rows[-1][0]) if rows else None

    def select(
        self, kind: type[Record], run_id: str | None, columns: str, /, **among: Iterable[Any]
    ) -> Iterator[tuple[Any, ...]]:
        """Streams some columns of the stored rows, journals included, without building records."""
        wanted = {column: list(values) for column, values in among.items()}
        tests = [f'"{column}" in (select unnest(${column}))' for column in wanted]
        query = f"select {columns} from {{}} as stored where {' and '.join(tests) or 'true'}"
        names = _names_in(folder := self.folder(run_id), kind)
        paths = bundled(self.root, names) if run_id is None else [folder / name for name in names]
        if sealed := [path for path in paths if path.suffix == SEALED]:
            source = {"files": literal_paths(sealed)}
            yield from self._rows(query.replace("{}", READ_PARQUET), source | wanted, sealed)
        for path in paths:
            if path.suffix == JOURNAL:
                try:
                    with segments.whole_lines(path) as lines:
                        from_journal = query.replace("{}", read_json_lines(kind))
                        yield from self._rows(from_journal, lines | wanted, [path])
                except FileNotFoundError:  # Its writer has sealed it since the listing.
                    path = path.with_suffix(SEALED)
                    source = {"files": literal_paths([path])}
                    yield from self._rows(
                        query.replace("{}", READ_PARQUET), source | wanted, [path]
                    )

    def _rows(
        self, query: str, parameters: dict[str, Any], paths: list[Path]
    ) -> Iterator[tuple[Any, ...]]:
        with self._db.cursor() as cursor:
            try:
                cursor.execute(query, parameters)
                while rows := cursor.fetchmany(256):
                    yield from rows
            except duckdb.Error as error:
                raise self.name_damage(paths, error) from None

    def name_damage(self, paths: list[Path], error: Exception) -> Exception:
        """Finds the file behind a failed read of several."""
        for path in paths:
            if path.suffix == JOURNAL:
                return segments.damaged(path, error)
            try:
                whole = f"select max(hash(stored)) from {READ_PARQUET} as stored"
                self._db.cursor().execute(whole, {"files": literal_paths([path])}).fetchall()
            except duckdb.Error as cause:
                return segments.damaged(path, cause)
        return error
