"""The panels' tables: real events and user agents, repeated over 30 days, loaded on all cores."""

import contextlib
import functools
import importlib
import itertools
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import tables
from postgres import CORES, quote, run, run_at_once
from report import ROWS

COLUMNS = (
    "id bigint, ts timestamptz, service text, host text, status integer, duration float8,"
    " message text, agent text"
)
INDEXED = "message, agent, ts, service, host, status, duration"
FIRST_DAY = date(2026, 1, 1)
DAYS = 30
MICROSECONDS_A_DAY = 86_400_000_000
ROWS_AT_A_TIME = 1000
HEAP_BYTES_A_ROW, INDEX_BYTES_A_ROW = 360, 260

# The planner runs each pattern on every partition's sample, so tables that are compared need
# samples of the same size.
SMALL_SAMPLE = "SET default_statistics_target = 20;"


@dataclass(frozen=True)
class Build:
    seconds: float
    succeeded: bool


@contextlib.contextmanager
def step(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print(f"==> {name}: {time.monotonic() - started:.1f} s", file=sys.stderr, flush=True)


@contextlib.contextmanager
def tablespaces(heap_bytes: int, index_bytes: int, tenants: str) -> Iterator[None]:
    """Makes "heaps" and "indexes", in memory as far as there is room: a disk would set the pace.

    Afterwards it drops them, and the tables that "tenants" lists.
    """
    room = shutil.disk_usage("/dev/shm").free if os.path.isdir("/dev/shm") else 0
    owner = os.stat(run("SHOW data_directory")).st_uid
    with contextlib.ExitStack() as stack:
        for name, size in ("heaps", heap_bytes), ("indexes", index_bytes):
            # Parallel queries need some of it too.
            fits = size + 2**30 < room
            room -= size if fits else 0
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="gpustr.", dir="/dev/shm" if fits else None)
            )
            os.chown(folder, owner, -1)
            print(f"==> the {name} go in {folder}", file=sys.stderr, flush=True)
            run(f"CREATE TABLESPACE {name} LOCATION {quote(folder)}")
            stack.callback(run, f"DROP TABLESPACE {name}")
        stack.callback(run, f"SET client_min_messages = warning; DROP TABLE IF EXISTS {tenants}")
        yield


def panel_tablespaces(rows: int) -> contextlib.AbstractContextManager[None]:
    return tablespaces(
        rows * HEAP_BYTES_A_ROW, rows * INDEX_BYTES_A_ROW, "logs, daily, large, hits"
    )


@functools.cache
def events() -> int:
    """Makes the table that the others repeat, and returns its length.

    Each file is spread over the whole of it and keeps its order, as if all were written at once.
    """
    files = sorted((tables.DATA / "logs").glob("*.copy.gz"))
    with step("the real events"):
        run(
            "CREATE UNLOGGED TABLE raw_events ("
            "file integer DEFAULT current_setting('bench.file')::integer,"
            " line serial, ts text, service text, level text, pid text, message text)"
        )
        run_at_once(
            [
                f"SET bench.file = {number};\n\\cd {quote(str(file.parent))}\n"
                "\\copy raw_events (ts, service, level, pid, message)"
                f" FROM PROGRAM 'gzip -dc {file.name}'"
                for number, file in enumerate(files)
            ]
        )
        tables.load_data("panel_agents", "user_agents.copy.gz")
        total = int(run("SELECT count(*) FROM raw_events"))
        agents = int(run("SELECT count(*) FROM panel_agents"))
        run(
            f"""
            SET work_mem = '512MB';
            CREATE UNLOGGED TABLE events AS
            WITH placed AS (
                SELECT file, line, percent_rank() OVER (PARTITION BY file ORDER BY line) AS place
                FROM raw_events),
            numbered AS (
                SELECT line, row_number() OVER (ORDER BY place, file) - 1 AS n FROM placed)
            SELECT n / {math.ceil(total / ROWS)} AS n, service, message, agents.line AS agent
            FROM numbered JOIN raw_events USING (line)
            JOIN panel_agents agents ON agents.id = 1 + n * 7919 % {agents}
            WHERE n % {math.ceil(total / ROWS)} = 0 ORDER BY 1;
            DROP TABLE raw_events, panel_agents;
            CREATE INDEX ON events (n);
            VACUUM ANALYZE events
            """
        )
    return int(run("SELECT count(*) FROM events"))


def microseconds_apart(rows: int) -> int:
    return DAYS * MICROSECONDS_A_DAY // rows


def time_of_id(row: int | str) -> str:
    """In the table "logs"."""
    return f"timestamptz '{FIRST_DAY}' + {row} * INTERVAL '{microseconds_apart(ROWS)} microseconds'"


def ranges(low: int, high: int, count: int) -> list[tuple[int, int]]:
    """Divides the numbers from "low" up to "high"."""
    return list(itertools.pairwise(low + (high - low) * i // count for i in range(count + 1)))


def first_id_of(day: int, rows: int) -> int:
    return min(-(-day * MICROSECONDS_A_DAY // microseconds_apart(rows)), rows)


def select_rows(rows: int, start: str, where: str, time_type: str = "timestamptz") -> str:
    """The events that "where" picks, with ids from "start". Both databases compute it alike.

    A duration is a binary fraction, so that every way of rounding it agrees.
    """
    return f"""
        SELECT id,
            {time_type} '{FIRST_DAY}' + id * INTERVAL '{microseconds_apart(rows)} microseconds',
            service, 'host-' || least(hash % 1009, hash % 1013),
            CASE WHEN hash % 101 < 80 THEN 200 WHEN hash % 101 < 85 THEN 302
                 WHEN hash % 101 < 92 THEN 404 WHEN hash % 101 < 98 THEN 500 ELSE 503 END,
            (hash % 997) * (hash % 991) * (1 + hash % 7) / 1024::float8, message, agent
        FROM (SELECT *, seed * seed % 2147483629 AS hash
              FROM (SELECT *, {start} + n AS id, ({start} + n) * 1103515245 % 2147483647 AS seed
                    FROM events WHERE {where}) seeded OFFSET 0) hashed"""


def insert_range(table: str, rows: int) -> str:
    """PL/pgSQL that inserts the ids from "low" up to "high", of a table that is to have "rows"."""
    select = select_rows(rows, "start", "n >= low - start AND n < high - start")
    return f"""
        FOR start IN low - low % {events()} .. high - 1 BY {events()} LOOP
            INSERT INTO {table} {select};
        END LOOP;"""


def block(statements: str) -> str:
    """With only an index scan to choose from, the events come in order."""
    return (
        "SET enable_seqscan = off; SET enable_bitmapscan = off; SET gpustr.enabled = off;"
        "SET plan_cache_mode = force_generic_plan;"
        f"DO $$ DECLARE low integer; high integer; BEGIN {statements} END $$"
    )


def insert_in_turns(first: int, insert: str) -> None:
    """Runs PL/pgSQL for the ids from "low" up to "high", until all from "first" on are done.

    The sessions take short ranges in turn, so the rows lie in order, or nearly.
    """
    run(f"CREATE SEQUENCE ranges MINVALUE 0 START {first} INCREMENT {ROWS_AT_A_TIME}")
    loop = f"""
        LOOP
            low := nextval('ranges');
            high := least(low + {ROWS_AT_A_TIME}, {ROWS});
            EXIT WHEN low >= high;
            {insert}
        END LOOP;"""
    run_at_once([block(loop)] * CORES)
    run("DROP SEQUENCE ranges")


def append_logs(first: int) -> None:
    insert_in_turns(first, insert_range("logs", ROWS))


def storage() -> str:
    return f"WITH (parallel_workers = {CORES - 1}) TABLESPACE heaps"


def load_logs() -> None:
    with step("loading one table"):
        run(f"CREATE UNLOGGED TABLE logs ({COLUMNS}) {storage()}")
        append_logs(0)


def partitions(table: str) -> list[str]:
    return [f"{table}_{day}" for day in range(DAYS)]


def load_partitions(table: str, rows: int) -> None:
    with step(f"loading {rows:,} rows into partitions"):
        run(
            f"CREATE TABLE {table} ({COLUMNS}) PARTITION BY RANGE (ts);"
            + "".join(
                f"CREATE UNLOGGED TABLE {name} PARTITION OF {table} FOR VALUES"
                f" FROM ('{FIRST_DAY + timedelta(day)}') TO ('{FIRST_DAY + timedelta(day + 1)}')"
                f" {storage()};"
                for day, name in enumerate(partitions(table))
            )
        )
        run_at_once(
            [
                block(
                    f"low := {first_id_of(day, rows)}; high := {first_id_of(day + 1, rows)};"
                    + insert_range(name, rows)
                )
                for day, name in enumerate(partitions(table))
            ]
        )


def timed_build(statements: str) -> Build:
    """A failure is reported where the index goes unused, and the other figures are still taken."""
    started = time.monotonic()
    try:
        run(statements)
    except subprocess.CalledProcessError:
        return Build(0, succeeded=False)
    return Build(time.monotonic() - started, succeeded=True)


def create_index(table: str, settings: str) -> Build:
    return timed_build(
        f"{settings} CREATE INDEX {table}_panels ON {table} USING gpustr ({INDEXED})"
        f" {tables.INDEX_OPTIONS} TABLESPACE indexes"
    )


def create_btree(table: str) -> None:
    run(f"{tables.BUILD_ON_ALL_CORES} CREATE INDEX ON {table} (ts) TABLESPACE indexes")


def vacuum_logs() -> None:
    """VACUUM cannot mark pages all-visible while an older load runs, so all loads must be over."""
    with step("vacuuming one table, and its btree"):
        run("VACUUM (ANALYZE) logs")
        create_btree("logs")


def index_logs() -> Build:
    with step("indexing one table"):
        return create_index("logs", tables.BUILD_ON_ALL_CORES)


def index_partitions(table: str, with_btree: bool) -> Build:
    """As for vacuum_logs, all loads must be over."""

    def index(partition: str) -> bool:
        run(f"{SMALL_SAMPLE} VACUUM (ANALYZE) {partition}")
        if with_btree:
            create_btree(partition)
        return create_index(partition, tables.BUILD_ON_ONE_CORE).succeeded

    started = time.monotonic()
    with step("vacuuming and indexing the partitions"), ThreadPoolExecutor(CORES) as pool:
        succeeded = list(pool.map(index, partitions(table)))
    build = Build(time.monotonic() - started, all(succeeded))
    with step("analyzing the partitioned table"):
        run(f"{SMALL_SAMPLE} ANALYZE {table}")
    return build


def make_logs_live() -> None:
    """Writes the newest tenth again and updates a thousandth of the rest. No answer changes."""
    first = ROWS - ROWS // 10
    with step("deleting the newest tenth"):
        run_at_once(
            [
                f"DELETE FROM logs WHERE ts >= {time_of_id(low)} AND ts < {time_of_id(high)}"
                for low, high in ranges(first, ROWS, CORES)
            ]
        )
        run("VACUUM logs")

    # Otherwise new rows would fill the gaps in old pages, which a growing table does not have.
    run("ALTER TABLE logs SET (fillfactor = 90)")
    with step("writing it again"):
        append_logs(first)
    with step("updating the rest"):
        run_at_once(
            [
                "UPDATE logs SET agent = agent || ' ' WHERE ts = ANY (ARRAY("
                f"SELECT {time_of_id('n')} FROM generate_series({low}, {high - 1}) n"
                " WHERE n % 1000 = 0))"
                for low, high in ranges(0, first, CORES)
            ]
        )


def duckdb_with_events() -> Any:
    database = importlib.import_module("duckdb").connect(config={"threads": CORES})
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        run(f"\\copy events TO {quote(file.name)} (FORMAT csv, FORCE_QUOTE *)")
        database.execute(
            "CREATE TABLE events AS FROM read_csv(?, header = false, quote = '\"', escape = '\"',"
            " allow_quoted_nulls = false, auto_detect = false, columns = {'n': 'BIGINT',"
            " 'service': 'TEXT', 'message': 'TEXT', 'agent': 'TEXT'}) ORDER BY n",
            [file.name],
        )
    return database


def load_duckdb() -> Any:
    """Its times have no zone, which is its quickest case; PostgreSQL's are shown in UTC."""
    with step("loading DuckDB"):
        database = duckdb_with_events()
        database.execute(f"CREATE TABLE logs ({COLUMNS.replace('timestamptz', 'timestamp')})")
        for start in range(0, ROWS, events()):
            select = select_rows(ROWS, str(start), f"n < {ROWS - start}", "timestamp")
            database.execute(f"INSERT INTO logs {select}")
    return database
