"""The benchmark's tables, loaded on all cores."""

import math
from pathlib import Path

from cases import KEYWORDS
from postgres import CORES, quote, run, run_at_once

BENCH = Path(__file__).resolve().parent
DATA = BENCH.parent.parent / "shared" / "data"
REAL_LOGS = [DATA / "access_log.copy.gz", DATA / "app_log.copy.gz"]
REAL_BYTES_PER_GENERATED_ROW = 100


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


def create_generated(rows: int) -> None:
    keywords = "\n".join(KEYWORDS)
    run(f"SELECT {quote(keywords)} AS keywords \\gset\n" + (BENCH / "generate.sql").read_text())
    create(
        "generated", "id bigint, line text", rows, "SELECT * FROM generated_lines({first}, {last})"
    )


def create_real(rows: int) -> None:
    """The real logs, repeated to 1 GB when the generated table has ten million rows."""
    run("CREATE TABLE real_once (line text)")
    for path in REAL_LOGS:
        run(f"\\cd {quote(str(DATA))}\n\\copy real_once FROM PROGRAM 'gzip -dc {path.name}'")
    size = int(run("SELECT sum(octet_length(line)) FROM real_once"))
    create(
        "real_logs",
        "id bigint, line text",
        math.ceil(rows * REAL_BYTES_PER_GENERATED_ROW / size),
        "SELECT n, line FROM generate_series({first}, {last}) n,"
        " LATERAL (SELECT line FROM real_once WHERE n > 0 OFFSET 0) once",
    )


def create_numbers(rows: int) -> None:
    create(
        "numbers",
        "x double precision",
        rows,
        "SELECT (hashint8(n) % 10000000) / 10000.0::float8"
        " FROM generate_series({first}::bigint, {last}) n",
    )
