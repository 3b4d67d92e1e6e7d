"""The benchmark's tables, loaded on all cores."""

import functools
import math
import os
from pathlib import Path

from cases import KEYWORDS
from postgres import CORES, quote, run, run_at_once

BENCH = Path(__file__).resolve().parent
DATA = Path(os.environ.get("BENCH_DATA") or BENCH.parent.parent / "shared" / "data").resolve()
REAL_BYTES_PER_GENERATED_ROW = 100
COMPRESSION = os.environ.get("COMPRESSION")
INDEX_OPTIONS = f"WITH (compression = {COMPRESSION})" if COMPRESSION else ""
BUILD_ON_ALL_CORES = (
    f"SET max_parallel_maintenance_workers = {CORES - 1};"
    f"SET maintenance_work_mem = '{256 * CORES}MB';"
)
BUILD_ON_ONE_CORE = "SET max_parallel_maintenance_workers = 0; SET maintenance_work_mem = '256MB';"


def create(table: str, columns: str, rows: int, select_range: str) -> None:
    """Fills a table from a query over the numbers "{first}" to "{last}"."""
    step = math.ceil(rows / CORES)
    run(f"CREATE UNLOGGED TABLE {table} ({columns}) WITH (parallel_workers = {CORES - 1})")
    run_at_once(
        [
            f"INSERT INTO {table} " + select_range.format(first=i + 1, last=min(i + step, rows))
            for i in range(0, rows, step)
        ]
    )
    run(f"VACUUM (FREEZE, ANALYZE) {table}")


def with_index(table: str) -> str:
    run(
        f"{BUILD_ON_ALL_CORES} CREATE INDEX {table}_line ON {table} USING gpustr (line)"
        f" {INDEX_OPTIONS}"
    )
    return table


def load_data(table: str, file: str) -> None:
    """One of the files in DATA, as a table whose ids keep its order."""
    source = f"PROGRAM 'gzip -dc {file}'" if file.endswith(".gz") else quote(file)
    run(
        "SET client_min_messages = warning;"
        f"CREATE TABLE IF NOT EXISTS {table} (id serial, line text);\n"
        f"\\cd {quote(str(DATA))}\n\\copy {table} (line) FROM {source}\nVACUUM ANALYZE {table}"
    )


@functools.cache
def load_rules(name: str) -> None:
    load_data(name, f"{name}.copy")


def repeat(table: str, source: str, times: float) -> int:
    """Makes an indexed table of whole copies of another, and returns how many."""
    create(
        table,
        "id bigint, line text",
        math.ceil(times),
        "SELECT n, line FROM generate_series({first}, {last}) n,"
        f" LATERAL (SELECT line FROM {source} WHERE n > 0 OFFSET 0) once",
    )
    with_index(table)
    return math.ceil(times)


def create_generated(rows: int) -> None:
    keywords = "\n".join(KEYWORDS)
    run(f"SELECT {quote(keywords)} AS keywords \\gset\n" + (BENCH / "generate.sql").read_text())
    create(
        "generated", "id bigint, line text", rows, "SELECT * FROM generated_lines({first}, {last})"
    )


@functools.cache
def generated(rows: int) -> str:
    create_generated(rows)
    return with_index("generated")


@functools.cache
def real_logs(rows: int) -> str:
    """The real logs, repeated to 1 GB when the generated table has ten million rows."""
    for file in ["access_log.copy.gz", "app_log.copy.gz"]:
        load_data("real_once", file)
    size = int(run("SELECT sum(octet_length(line)) FROM real_once"))
    repeat("real_logs", "real_once", rows * REAL_BYTES_PER_GENERATED_ROW / size)
    return "real_logs"


def create_numbers(rows: int) -> None:
    create(
        "numbers",
        "x double precision",
        rows,
        "SELECT (hashint8(n) % 10000000) / 10000.0::float8"
        " FROM generate_series({first}::bigint, {last}) n",
    )
