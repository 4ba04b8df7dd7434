"""What each source file held when it was last read, so that only changed files are read again."""

import hashlib
import os
import sqlite3
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic

import orjson

from evals_pipeline.domain import sources
from evals_pipeline.domain.base import content_version
from evals_pipeline.domain.errors import Problem, SetupError
from evals_pipeline.sources.documents import shown
from evals_pipeline.sources.limits import MAX_EXPORT_BYTES
from evals_pipeline.sources.reading import Found, Item, Loaded, Report
from evals_pipeline.warehouse.store import Store

_SCHEMA = """
pragma secure_delete = on;
pragma page_size = 16384;
pragma cache_size = -65536;
create table if not exists units (name text primary key, stat text, digest text, summary blob);
create table if not exists items (unit text, version text, body blob, unique (unit, version));
"""
_SECONDS_TO_WAIT = 3600
# A second edit within one tick of the file system's clock would leave size and time the same.
_SETTLED_AFTER_NS = 2 * 10**9


@dataclass
class Summary:
    """Of one unit: a file, or files that are read together. An entry is as `Cache._fill` says."""

    unit: str
    entries: list[list[Any]]
    problems: list[dict[str, Any]]
    left_out: dict[str, int]
    needs_other_files: bool


class CachedItems(Mapping[str, Item]):
    """Loads an item each time that it is asked for."""

    def __init__(
        self, db: sqlite3.Connection, kind: type[Item], places: dict[str, tuple[str, str]]
    ) -> None:
        self._db, self._kind, self._places = db, kind, places
        weakref.finalize(self, db.close)

    def __getitem__(self, id: str) -> Item:
        query = "select body from items where unit = ? and version = ?"
        row = self._db.execute(query, self._places[id]).fetchone()
        if row is None:
            raise SetupError(f'"{id}" was edited while it was being read.', "Try again.")
        return self._kind.model_validate_json(row[0])

    def at_once(self) -> dict[str, Item]:
        rows = self._db.execute("select unit, version, body from items")
        bodies = {(unit, version): body for unit, version, body in rows}
        return {
            id: self._kind.model_validate_json(bodies[place]) if place in bodies else self[id]
            for id, place in self._places.items()
        }

    def __contains__(self, id: object) -> bool:
        return id in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class Cache(Generic[Item]):
    """One reading of a folder. Without a store, nothing outlives it."""

    def __init__(self, kind: type[Item], folder: Path, store: Store | None, *settings: Any) -> None:
        self._kind, self._folder = kind, folder
        self._setup = content_version(_code_version(), *settings)
        self._db = _open(store, kind.table)
        rows = self._db.execute("select name, stat, digest, summary from units")
        self._unvisited = {name: row for name, *row in rows}

    def summary(
        self, unit: str, files: Sequence[str], read: Callable[[Report], Iterable[Found]]
    ) -> Summary:
        """Calls `read` unless the files are as they were."""
        known_stat, known_digest, summary = self._unvisited.pop(unit, (None, None, None))
        stat = self._stat(files)
        if stat is None or stat != known_stat:
            digest = self._digest(files)
            if digest is None or digest != known_digest:
                summary = self._fill(unit, read)
            row = (unit, stat, digest, summary)
            self._db.execute("insert or replace into units values (?, ?, ?, ?)", row)
        return Summary(unit, *orjson.loads(summary))

    def _stat(self, files: Sequence[str]) -> str | None:
        try:
            stats = [os.stat(f"{self._folder}/{file}") for file in files]
        except OSError:
            return None
        if time.time_ns() - max(each.st_ctime_ns for each in stats) < _SETTLED_AFTER_NS:
            return None
        marks = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in stats]
        return f"{self._setup} {files} {marks}"

    def _digest(self, files: Sequence[str]) -> str | None:
        digest = hashlib.sha256(f"{self._setup} {files}".encode())
        for file in files:
            path = self._folder / file
            try:
                if not path.is_file() or path.stat().st_size > MAX_EXPORT_BYTES:
                    return None
                with path.open("rb") as content:
                    digest.update(hashlib.file_digest(content, "sha256").digest())
            except OSError:
                return None
        return digest.hexdigest()

    def _fill(self, unit: str, read: Callable[[Report], Iterable[Found]]) -> bytes:
        self._db.execute("delete from items where unit = ?", [unit])
        report, entries = Report(), []
        with report.whole_file():
            for found in read(report):
                item = found.item
                body = item.__pydantic_serializer__.to_json(item, exclude_defaults=True)
                row = (unit, item.version, body)
                self._db.execute("insert or ignore into items values (?, ?, ?)", row)
                entries.append((item.id, item.version, item.file, found.vendor, found.rank))
        problems = [
            replace(each, file=os.path.relpath(each.file or ".", self._folder))
            for each in report.problems
        ]
        return orjson.dumps([entries, problems, report.left_out, report.needs_other_files])

    def finish(self, summaries: Iterable[Summary], listing: Report, *, lazy: bool) -> Loaded[Item]:
        """Forgets the units that were not asked for, and settles repeated ids."""
        gone = [[unit] for unit in self._unvisited]
        self._db.executemany("delete from units where name = ?", gone)
        self._db.executemany("delete from items where unit = ?", gone)
        self._db.execute("commit")
        problems, left_out = list(listing.problems), Counter(listing.left_out)
        standing: dict[str, tuple[str, list[Any]]] = {}
        for summary in summaries:
            left_out.update(summary.left_out)
            for each in summary.problems:
                problems.append(replace(Problem(**each), file=shown(self._folder / each["file"])))
            for entry in summary.entries:
                id, version, file, vendor, rank = entry
                if id in standing:
                    _, other_version, other_file, other_vendor, other_rank = standing[id][1]
                    if version != other_version and not (vendor and vendor == other_vendor):
                        cause, fix = f'"{id}" is also in {other_file}.', "Give each its own id."
                        problems.append(Problem(cause, fix, shown(self._folder / file)))
                        continue
                    left_out["earlier copies"] += 1
                    if rank <= other_rank:
                        continue
                standing[id] = summary.unit, entry
        places = {id: (unit, entry[1]) for id, (unit, entry) in standing.items()}
        versions = {id: version for id, (_, version) in places.items()}
        items = CachedItems(self._db, self._kind, places)
        return Loaded(items if lazy else items.at_once(), problems, left_out, versions)

    def __enter__(self) -> "Cache[Item]":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error:
            self._db.close()
        if isinstance(error, sqlite3.Error):
            fix = "Free some disk space, or delete .evals/cache, which is filled again as needed."
            raise SetupError(f"The cache of {shown(self._folder)} failed: {error}.", fix) from None


@cache
def _code_version() -> str:
    """Another version of the readers may make something else of the same file."""
    modules = [*sorted(Path(__file__).parent.glob("*.py")), Path(sources.__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, modules))).hexdigest()


def _open(store: Store | None, name: str) -> sqlite3.Connection:
    """A damaged cache is replaced. In a read-only project, a temporary one serves."""
    if store:
        path = store.root / "cache" / f"{name}.sqlite"
        with suppress(OSError, sqlite3.OperationalError):
            store.create()
            path.parent.mkdir(exist_ok=True)
            try:
                return _begin(str(path))
            except sqlite3.DatabaseError:
                path.unlink()
                return _begin(str(path))
    return _begin("")


def _begin(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False)
    db.executescript(_SCHEMA)
    # Of two processes that start together, one reads the files and the other finds that done.
    db.execute("begin immediate")
    return db
