"""One real run, copied until it is years of history: in the store, and in Dagster's records."""

import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import duckdb

from evals_pipeline.warehouse.segments import FORMAT_VERSION

SUITES = 20
RUNS_AN_EDIT = 4
# A date in the id, as real ids have, and one suite after another through the day.
COPIES = f"""
create table copies as
with numbered as (
    select n, timestamp '2025-01-01' + to_minutes(n * 1440 // {SUITES}) as moment,
           's' || n % {SUITES} as name
    from range($runs) as numbers(n)
)
select n, moment, name, strftime(moment, '%Y%m%d-%H%M%S-') || name as id,
       lag(id) over (partition by name order by n) as before
from numbered
"""
CHANGES = {
    "run_id": "id",
    "suite": "name",
    "baseline_run_id": "before",
    "behavior_version": f"md5(behavior_version || (n // {RUNS_AN_EDIT}))[:12]",
    "messages": "[struct_update(m, text := m.text || ' ' || hash(n, case_id)) for m in messages]",
    "results": """[struct_update(r, outcome := if(hash(n, case_id, r.criterion) % 50 = 0, 'fail',
                   'pass')) for r in results]""",
}
DAGSTER_TABLES = {
    "runs": "run_id = :launch",
    "run_tags": "run_id = :launch",
    "asset_check_executions": "run_id = :launch",
    "dynamic_partitions": "partition = :key",
    "asset_event_tags": "event_id in (select id from event_logs where run_id = :launch)",
    "event_logs": "run_id = :launch",
}


def quoted(column: str) -> str:
    return f'real."{column}"'


def multiply(state: Path, runs: int) -> None:
    [original] = (state / "runs").glob("*-s0-*")
    db = duckdb.connect()
    db.execute(COPIES, {"runs": runs})
    for file in original.glob("*.parquet"):
        db.execute("create or replace table real as from read_parquet(?)", [str(file)])
        columns = {name: kind for name, kind, *_ in db.execute("describe real").fetchall()}
        later = f"moment + to_microseconds({int(file.name.split('-')[1], 16) // 1000 % 10**8})"
        changes = {name: later for name, kind in columns.items() if kind == "TIMESTAMP"}
        changes |= {name: value for name, value in CHANGES.items() if name in columns}
        chosen = ", ".join(f'{changes.get(name, quoted(name))} as "{name}"' for name in columns)
        for start in range(0, runs, 100):
            with tempfile.TemporaryDirectory(dir=state) as scratch:
                db.execute(
                    f"""copy (select {chosen}, id as copy from real, copies
                              where n between {start} and {start + 99})
                        to '{scratch}' (format parquet, compression zstd, partition_by copy,
                                        kv_metadata {{evals_format: '{FORMAT_VERSION}'}})"""
                )
                for part in Path(scratch).glob("*/*.parquet"):
                    folder = state / "runs" / part.parent.name.removeprefix("copy=")
                    folder.mkdir(exist_ok=True)
                    part.rename(folder / file.name.replace(".parquet", f"{part.stem}.parquet"))
    shutil.rmtree(original)
    _add_edits(db, state / "shared", runs // RUNS_AN_EDIT + 1)
    ids = [id for (id,) in db.execute("select id from copies order by n").fetchall()]
    _multiply_in_dagster(state / "dagster" / "history", original.name, ids)


def _add_edits(db: duckdb.DuckDBPyConnection, shared: Path, edits: int) -> None:
    """An edit of an article leaves three shared files. These are all older than the real ones."""
    for table in ("articles", "behaviors", "source_sets"):
        for file in list(shared.glob(f"{table}-*"))[:1]:
            db.execute("create or replace table real as from read_parquet(?)", [str(file)])
            for n in range(edits):
                db.execute(
                    f"""copy (select * replace (md5(version || {n})[:12] as version) from real)
                        to '{shared}/{table}-{n:016x}-copy.parquet'
                        (kv_metadata {{evals_format: '{FORMAT_VERSION}'}})"""
                )


def _multiply_in_dagster(folder: Path, original: str, ids: list[str]) -> None:
    with closing(sqlite3.connect(folder / "event_log.db")) as db, db:
        db.execute("attach ? as others", [str(folder / "runs.db")])
        [(launch,)] = db.execute("select run_id from runs where partition = ?", [original])
        [(stride,)] = db.execute("select max(id) from event_logs")
        db.execute("create temp table copies (n integer primary key, key, launch)")
        copies = ((n, id, str(uuid.uuid4())) for n, id in enumerate(ids, 1))
        db.executemany("insert into copies values (?, ?, ?)", copies)
        names = {"launch": launch, "key": original, "stride": stride}
        for table, is_its_own in DAGSTER_TABLES.items():
            columns = [
                _renamed(name, kind)
                for _, name, kind, *_ in db.execute(f"pragma table_info({table})")
            ]
            db.execute(f"create temp table real as select * from {table} where {is_its_own}", names)
            copying = f"insert into {table} select {', '.join(columns)} from copies cross join real"
            db.execute(copying, names)
            db.execute("drop table real")
        db.execute("delete from dynamic_partitions where partition = ?", [original])


def _renamed(name: str, kind: str) -> str:
    if name == "id" or name.endswith(("event_id", "storage_id")):
        return f"{quoted(name)} + n * :stride"
    if kind.startswith(("TEXT", "VARCHAR")):
        return f"replace(replace({quoted(name)}, :launch, copies.launch), :key, copies.key)"
    return quoted(name)
