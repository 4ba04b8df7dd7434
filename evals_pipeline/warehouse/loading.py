"""Bringing one database up to date with the stored files."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

import duckdb

from evals_pipeline.domain.errors import SetupError
from evals_pipeline.warehouse import segments
from evals_pipeline.warehouse.schema import Query, derived_tables
from evals_pipeline.warehouse.segments import FORMAT_VERSION, SEALED
from evals_pipeline.warehouse.store import Store, literal_paths
from evals_pipeline.warehouse.tables import read_json_lines, record_kinds

_FILES_A_QUERY = 250
_RUNS_A_QUERY = 250
_LARGE_INSERT_ROWS = 5000


def catch_up(
    db: duckdb.DuckDBPyConnection, store: Store, folders: dict[str, dict[str, int]]
) -> None:
    """Takes the segments of each changed folder. Raises FileNotFoundError if one has gone since.

    It expects an open transaction, and leaves one.
    """
    listing = {name: size for segments in folders.values() for name, size in segments.items()}
    loaded = _swap_listing(db, list(folders), listing)
    outdated = [name for name, size in loaded.items() if listing.get(name) != size]
    new = [name for name, size in listing.items() if loaded.get(name) != size]
    for table, names in _by_table(store, outdated).items():
        db.execute(f"delete from store.{table} where segment in (select unnest(?))", [names])
    for table, names in _by_table(store, new).items():
        sealed = [name for name in names if name.endswith(SEALED)]
        for start in range(0, len(sealed), _FILES_A_QUERY):
            _load_sealed(db, store, table, sealed[start : start + _FILES_A_QUERY])
        for name in names:
            if not name.endswith(SEALED):
                _load_journal(db, store, table, name)
    _derive_again(db, outdated + new)


def _swap_listing(
    db: duckdb.DuckDBPyConnection, folders: list[str], listing: dict[str, int]
) -> dict[str, int]:
    """Notes what these folders hold now, and returns what the database had loaded from them."""
    db.execute(
        "create table if not exists store.loaded (folder varchar, name varchar, size bigint)"
    )
    loaded = db.execute(
        """delete from store.loaded where folder in (select unnest(?::varchar[]))
           returning name, size""",
        [folders],
    ).fetchall()
    db.execute(
        """insert into store.loaded
           select regexp_replace(name, '/[^/]*$', ''), name, size
           from (select unnest(?::varchar[]) as name, unnest(?::bigint[]) as size)""",
        [list(listing), list(listing.values())],
    )
    return dict(loaded)


def _derive_again(db: duckdb.DuckDBPyConnection, changed: list[str]) -> None:
    """Computes each derived table again, for the runs in which something that it reads changed."""
    touched: dict[str, set[str]] = defaultdict(set)
    for name in changed:
        if name.startswith("runs/"):
            touched[f"store.{segments.table_of(name)}"].add(unquote(name.split("/")[1]))
    in_hand = None
    for query in derived_tables():
        runs = sorted(set().union(*(touched[relation] for relation in query.reads)))
        for start in range(0, len(runs), _RUNS_A_QUERY):
            if (batch := runs[start : start + _RUNS_A_QUERY]) != in_hand:
                touch(db, in_hand := batch)
            if _replace_rows(db, query):
                touched[query.name].update(batch)


def touch(db: duckdb.DuckDBPyConnection, run_ids: list[str]) -> None:
    db.execute(
        "create or replace temp table touched as select unnest(?::varchar[]) as run_id", [run_ids]
    )


def _replace_rows(db: duckdb.DuckDBPyConnection, query: Query) -> bool:
    """False if the touched runs had no rows there, and still have none."""
    [(gone,)] = db.execute(f"delete from {query.name} where run_id in (from touched)").fetchall()
    new = _insert(db, f"insert into {query.name} from ({query.sql}\n) order by run_id")
    return bool(gone or new)


def _insert(db: duckdb.DuckDBPyConnection, statement: str, **parameters: object) -> int:
    """Rows stay in memory, uncompressed, until they are committed."""
    [(count,)] = db.execute(statement, parameters).fetchall()
    if count >= _LARGE_INSERT_ROWS:
        db.commit()
        db.begin()
    return int(count)


def _by_table(store: Store, names: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for name in sorted(names):
        grouped[segments.table_of(name)].append(name)
    for table in grouped.keys() - record_kinds().keys():
        raise SetupError(
            f"{store.root / grouped[table][0]} holds records that this version does not know.",
            "Upgrade evals-pipeline, or move the file out of the state folder.",
        )
    return grouped


def _load_sealed(db: duckdb.DuckDBPyConnection, store: Store, table: str, names: list[str]) -> None:
    paths = [store.root / name for name in names]
    files = literal_paths(paths)
    try:
        newer = db.execute(
            """select file_name from parquet_kv_metadata(?)
               where decode(key) = 'evals_format' and decode(value)::integer > ?""",
            [files, FORMAT_VERSION],
        ).fetchone()
        if newer:
            raise SetupError(f"{newer[0]} is in a newer format.", "Upgrade evals-pipeline.")
        _insert(
            db,
            f"""insert into store.{table} by name
                select * replace (segment[$root_length:] as segment)
                from read_parquet(
                    $files, union_by_name=true, hive_partitioning=false, filename='segment')""",
            files=files,
            root_length=len(str(store.root)) + 2,
        )
    except duckdb.Error as error:
        raise store.name_damage(paths, error) from None


def _load_journal(db: duckdb.DuckDBPyConnection, store: Store, table: str, name: str) -> None:
    rows = read_json_lines(record_kinds()[table])
    with segments.whole_lines(store.root / name) as lines:
        try:
            insert = f"insert into store.{table} select *, $segment from {rows}"
            _insert(db, insert, **lines, segment=name)
        except duckdb.InvalidInputException as error:
            raise segments.damaged(store.root / name, error) from None
