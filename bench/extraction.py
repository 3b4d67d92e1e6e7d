"""Panels that pull a field out of the text, on the panels' table and on real referers."""

import tempfile
from typing import Any

import panel_tables
import tables
from figures import on_duckdb, on_gpustr, on_stock
from panel_queries import Panel
from panel_tables import step
from postgres import quote, run
from report import BEST_ENGINE, INDEX_ENGINES, ROWS, print_header, print_row

ADDRESS = r"'(\d+\.\d+\.\d+\.\d+)'"
PROCESS = r"'\[(\d+)\]'"
VARIABLE_PART = r"'[0-9a-f]{8,}|\d+'"
HOST = r"'^https?://(?:www\.)?([^/]+)/.*$'"

# Stock PostgreSQL would take minutes over all the rows.
SAMPLE_SHARE = 10


def extracting(title: str, sql: str, regex: str) -> Panel:
    """ "{field}" stands for the regex's group. Where there is none, DuckDB's function gives ''."""
    return Panel(
        title,
        sql.replace("{field}", f"substring(message FROM {regex})"),
        f"message ~ {regex}",
        duckdb=sql.replace("{field}", f"nullif(regexp_extract(message, {regex}, 1), '')"),
    )


TOP_TEN = "SELECT {field}, count(*) FROM {table} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
REFERERS = (
    f"SELECT regexp_replace(referer, {HOST}, '\\1') AS host, avg(length(referer)) AS length,"
    " count(*), min(referer) FROM {table} WHERE referer <> '' GROUP BY 1"
    f" HAVING count(*) > {ROWS // 1000} ORDER BY 2 DESC, 1 LIMIT 25"
)
ON_TABLES = {
    "logs": [
        extracting("Top ten IP addresses", TOP_TEN, ADDRESS),
        extracting("Mean of a number", "SELECT avg({field}::bigint) FROM {table}", PROCESS),
        Panel(
            "Top ten templates",
            TOP_TEN.replace("{field}", f"regexp_replace(message, {VARIABLE_PART}, 'N', 'g')"),
            f"message ~ {VARIABLE_PART}",
        ),
    ],
    "hits": [
        Panel(
            "ClickBench's host of referer",
            REFERERS,
            f"referer ~ {HOST}",
            duckdb=REFERERS.replace("{table}", "hits"),
        )
    ],
}


def load_hits(duckdb: Any) -> None:
    """The referers of a real access log, repeated."""
    with step("loading the referers"):
        tables.load_data("access_lines", "access_log.copy.gz")
        run(
            "CREATE TABLE referers AS SELECT row_number() OVER (ORDER BY id) - 1 AS n,"
            """ coalesce(nullif(split_part(line, '"', 4), '-'), '') AS referer FROM access_lines;"""
            "CREATE INDEX ON referers (n); ANALYZE referers;"
            f"CREATE UNLOGGED TABLE hits (id integer, referer text) {panel_tables.storage()}"
        )
        count = int(run("SELECT count(*) FROM referers"))
        panel_tables.insert_in_turns(
            0,
            f"INSERT INTO hits SELECT id, (SELECT referer FROM referers WHERE n = id % {count})"
            " FROM generate_series(low, high - 1) id;",
        )
        run("VACUUM ANALYZE hits")
        run(f"{tables.BUILD_ON_ALL_CORES} CREATE INDEX ON hits USING gpustr (referer)")
        if duckdb is not None:
            with tempfile.NamedTemporaryFile(suffix=".csv") as file:
                run(f"\\copy referers TO {quote(file.name)} (FORMAT csv, FORCE_QUOTE *)")
                duckdb.execute(
                    f"CREATE TABLE hits AS SELECT referer FROM range({ROWS}) JOIN read_csv(?,"
                    " header = false, quote = '\"', escape = '\"', allow_quoted_nulls = false,"
                    " auto_detect = false, columns = {'n': 'BIGINT', 'referer': 'TEXT'})"
                    f" ON n = range % {count} ORDER BY range",
                    [file.name],
                )
        run("DROP TABLE access_lines, referers")


def bench_one(panel: Panel, table: str, duckdb: Any) -> None:
    sample = f"(SELECT * FROM {table} WHERE id % {SAMPLE_SHARE} = 0) sample"
    rows = ROWS // SAMPLE_SHARE
    share = int(run(f"SELECT count(*) FROM {table} WHERE {panel.matches}")) / ROWS
    stock = on_stock(panel, sample, rows)
    check = on_gpustr(panel, sample, BEST_ENGINE, False, rows, runs=1)
    duck = on_duckdb(duckdb, panel)
    print_row(
        *[panel.title, f"{share:.0%}", stock.cell(" ".join(check.problems)), duck.cell()],
        *(on_gpustr(panel, table, e, is_indexed=False).beside_count() for e in INDEX_ENGINES),
        *(on_gpustr(panel, table, e, True, runs=4).beside_slower(duck) for e in INDEX_ENGINES),
    )


def bench_extraction(duckdb: Any) -> None:
    load_hits(duckdb)
    print_header(
        f"Extraction from {ROWS:,} rows. Milliseconds. In brackets: streamed, the multiple of"
        " count(*); with the index, how many times as fast as DuckDB.",
        *["Panel", "Matches", "Stock, on a tenth", "DuckDB"],
        *(f"{way}, {engine}" for way in ("Streamed", "Index") for engine in INDEX_ENGINES),
    )
    for table, panels in ON_TABLES.items():
        for panel in panels:
            bench_one(panel, table, duckdb)
    run("DROP TABLE hits")
