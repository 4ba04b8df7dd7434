"""A segment is one writer's rows of one table: first a journal, then a sealed Parquet file."""

import fcntl
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import duckdb

from evals_pipeline.domain.base import Record
from evals_pipeline.domain.errors import SetupError
from evals_pipeline.warehouse.files import replacing
from evals_pipeline.warehouse.tables import read_json_lines

FORMAT_VERSION = 1
JOURNAL, SEALED = ".jsonl", ".parquet"
ROWS_A_GROUP = 4096
_SECONDS_BETWEEN_SYNCS = 1.0


def new_stem(kind: type[Record]) -> str:
    return f"{kind.table}-{time.time_ns():x}-{secrets.token_hex(4)}"


def table_of(name: str) -> str:
    return name.rpartition("/")[2].partition("-")[0]


def standing_files(names: list[str]) -> list[str]:
    """Oldest first. A journal that was sealed just before a crash gives way to its Parquet file."""
    sealed = {name for name in names if name.endswith(SEALED)}
    journals = (name for name in names if name.endswith(JOURNAL))
    return sorted(
        [*sealed, *(n for n in journals if n.removesuffix(JOURNAL) + SEALED not in sealed)]
    )


def damaged(path: Path, error: Exception) -> SetupError:
    return SetupError(
        f"{path} is damaged: {str(error).splitlines()[0]}",
        "Restore it from a backup, or move it out of the state folder to go on without its rows.",
    )


class Journal:
    """Appends records as they finish. Its lock tells other processes that the writer lives."""

    def __init__(self, folder: Path, kind: type[Record]) -> None:
        self._folder, self._kind = folder, kind
        self._file: BinaryIO | None = None
        self._path = folder
        self._synced_at = 0.0
        self.lines = self._synced_lines = 0

    def append(self, record: Record, *, durable: bool = False) -> None:
        """A line survives a killed process at once, and a power cut after the next sync."""
        file = self._file or self._open()
        try:
            file.write(record.__pydantic_serializer__.to_json(record) + b"\n")
            file.flush()
        except OSError:
            # A torn line must stay the last of its file, even if the disk has room again later.
            self._file = None
            with suppress(OSError):
                file.close()
            raise
        self.lines += 1
        if durable or time.monotonic() - self._synced_at > _SECONDS_BETWEEN_SYNCS:
            self.sync_through(self.lines)

    def sync_through(self, lines: int) -> None:
        """Makes the first so many lines survive a power cut."""
        if self._file and lines > self._synced_lines:
            os.fsync(self._file.fileno())
            self._synced_at, self._synced_lines = time.monotonic(), self.lines

    def _open(self) -> BinaryIO:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._path = self._folder / (new_stem(self._kind) + JOURNAL)
        # Locked before it gets its name, or another process could take it for abandoned.
        unnamed = self._path.with_suffix(".tmp")
        self._file = unnamed.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        unnamed.rename(self._path)
        self._synced_at = time.monotonic()
        return self._file

    def close(self, db: duckdb.DuckDBPyConnection) -> None:
        if self._file:
            file, self._file = self._file, None
            file.close()
            seal_if_abandoned(db, self._path, self._kind)


@contextmanager
def whole_lines(journal: Path) -> Iterator[dict[str, Any]]:
    """Parameters for `read_json_lines`, without the last line if a crash or a writer cut it off."""
    with journal.open("rb") as source, tempfile.NamedTemporaryFile(suffix=JOURNAL) as copy:
        longest = 0
        for line in source:
            if not line.endswith(b"\n"):
                break
            copy.write(line)
            longest = max(longest, len(line))
        copy.flush()
        yield {"files": [copy.name], "longest_line": longest + 2**20}


def write_sealed(
    db: duckdb.DuckDBPyConnection,
    target: Path,
    query: str,
    parameters: dict[str, Any],
    rows_a_group: int = ROWS_A_GROUP,
) -> None:
    with replacing(target) as scratch:
        db.execute(
            f"""copy ({query}) to $target (format parquet, compression zstd,
                row_group_size {rows_a_group}, kv_metadata {{evals_format: '{FORMAT_VERSION}'}})""",
            {**parameters, "target": str(scratch)},
        )


def seal_if_abandoned(db: duckdb.DuckDBPyConnection, journal: Path, kind: type[Record]) -> None:
    try:
        held = journal.open("rb+")
    except FileNotFoundError:
        return
    with held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        target = journal.with_suffix(SEALED)
        if not target.exists():
            with whole_lines(journal) as parameters:
                try:
                    write_sealed(db, target, f"from {read_json_lines(kind)}", parameters)
                except duckdb.InvalidInputException as error:
                    raise damaged(journal, error) from None
        journal.unlink(missing_ok=True)
