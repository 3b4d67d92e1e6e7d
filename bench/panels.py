"""Whole dashboard panels, on an index of several columns and streamed."""

import math
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import extraction
import panel_tables
import tables
from figures import SLOW_RUNS, Result, on_duckdb, on_gpustr, on_stock, result, time_duckdb
from panel_queries import PANELS, ROUNDING, Panel
from panel_tables import COLUMNS, INDEXED, Build, step
from postgres import CORES, Timing, run, time_each, transactions_per_second
from report import (
    BEST_ENGINE,
    INDEX_ENGINES,
    ROWS,
    WITH_DUCKDB,
    print_header,
    print_row,
)

# "panels" stands for all of PARTS. The live case changes the table that the others read.
PARTS = [
    f"panels_{part}"
    for part in ("each", "daily", "extraction", "clients", "build", "inserts", "live")
]
LARGE = "panels_large"

ALL_PANELS = [*PANELS, ROUNDING]
CLIENTS = 16


def share_of(panel: Panel) -> str:
    if panel.matches is None:
        return "all"
    try:
        share = int(run(f"SELECT count(*) FROM logs WHERE {panel.matches}")) / ROWS
    except subprocess.CalledProcessError:
        return result(f"{panel.title}, its share", None, ["failed"]).cell()
    problems = [] if 0.001 <= share <= 0.5 else ["out of range"]
    return f"{share:.2%} {result(f'{panel.title}, its share', None, problems).cell()}".strip()


def bench_each(duckdb: Any) -> None:
    print_header(
        f"Panels on {ROWS:,} rows. Milliseconds. In brackets: streamed, the multiple of count(*),"
        " timed in turns; with the index, how many times as fast as DuckDB.",
        *["Panel", "Matches", "Stock", "DuckDB"],
        *(f"{way}, {engine}" for way in ("Streamed", "Index") for engine in INDEX_ENGINES),
    )
    for panel in ALL_PANELS:
        stock, duck = on_stock(panel, "logs"), on_duckdb(duckdb, panel)
        print_row(
            *[panel.title, share_of(panel), stock.cell(), duck.cell()],
            *(on_gpustr(panel, "logs", e, is_indexed=False).beside_count() for e in INDEX_ENGINES),
            *(on_gpustr(panel, "logs", e, True).beside_slower(duck) for e in INDEX_ENGINES),
        )


def bench_daily() -> None:
    print_header(
        f"The same rows in {panel_tables.DAYS} daily partitions. Milliseconds.",
        *["Panel", f"Index, {BEST_ENGINE}"],
    )
    for panel in ALL_PANELS:
        print_row(panel.title, on_gpustr(panel, "daily", BEST_ENGINE, is_indexed=True).cell())


def bench_live() -> None:
    title = "The newest tenth not vacuumed, and a thousandth of the rest updated"
    try:
        panel_tables.make_logs_live()
    except subprocess.CalledProcessError:
        print(f"\n{title}: {result('making the table live', None, ['failed']).cell()}", flush=True)
        return
    print_header(
        f"{title}. Milliseconds, and how many times as fast as streaming.",
        *["Panel", f"Streamed, {BEST_ENGINE}", f"Index, {BEST_ENGINE}"],
    )
    for panel in ALL_PANELS:
        streamed = on_gpustr(panel, "logs", BEST_ENGINE, is_indexed=False, runs=2)
        indexed = on_gpustr(panel, "logs", BEST_ENGINE, is_indexed=True, runs=2 * SLOW_RUNS)
        print_row(panel.title, streamed.cell(), indexed.beside_slower(streamed))


def our_panels_a_second() -> str:
    # These runs check the plans and answers, and leave the columns resident.
    checks = [on_gpustr(panel, "logs", BEST_ENGINE, is_indexed=True, runs=1) for panel in PANELS]
    if problems := {problem for check in checks for problem in check.problems}:
        return Result(None, tuple(sorted(problems))).cell()
    with tempfile.NamedTemporaryFile("w") as script:
        print(*(f"{panel.on('logs')};" for panel in PANELS), sep="\n", file=script, flush=True)
        arguments = [f"--client={CLIENTS}", f"--jobs={CLIENTS}", "--time=2", "-f", script.name]
        try:
            refreshes = transactions_per_second(arguments, f"-c gpustr.engine={BEST_ENGINE}")
        except subprocess.CalledProcessError:
            return result(f"{CLIENTS} clients", None, ["failed"]).cell()
    return f"{refreshes * len(PANELS):,.0f}"


def bench_clients(duckdb: Any) -> None:
    print_header(f"{CLIENTS} clients refreshing all the panels.", "System", "Panels a second")
    print_row(f"Index, {BEST_ENGINE}", our_panels_a_second())
    if duckdb is not None:
        # Whole refreshes, since a time limit would count only the quick panels.
        work = PANELS * math.ceil(CLIENTS / len(PANELS))
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(lambda panel: time_duckdb(duckdb, panel), work))
        print_row("DuckDB", f"{len(work) / (time.perf_counter() - started):,.1f}")


def print_build(title: str, build: Build, relations: list[str]) -> None:
    print_header(title, "Seconds", "Index, GB", "Table, GB")
    if not build.succeeded:
        print_row(result("building the index", None, ["failed"]).cell(), "", "")
        return
    sizes = (
        int(run("SELECT " + " + ".join(f"pg_table_size('{name}{suffix}')" for name in relations)))
        for suffix in ("_panels", "")
    )
    print_row(f"{build.seconds:.1f}", *(f"{size / 1e9:.2f}" for size in sizes))


def bench_inserts() -> None:
    """On logged tables, as the WAL is much of an index's cost. A btree limits a key's size."""
    rows = max(ROWS // 100, 1000)
    select = panel_tables.select_rows(ROWS, "0", f"n < {rows}")
    run(
        f"CREATE UNLOGGED TABLE arriving ({COLUMNS}); INSERT INTO arriving {select};"
        "UPDATE arriving SET message = left(message, 1500) WHERE length(message) > 1500"
    )
    print_header(
        f"Inserting {int(run('SELECT count(*) FROM arriving')):,} rows at a time, three times."
        " Milliseconds, the mean, and times the btree's.",
        *["Index on the seven columns", "Time"],
    )
    btree = None
    for method in "btree", "gpustr":
        run(f"CREATE TABLE inserted ({COLUMNS})")
        try:
            run(f"CREATE INDEX ON inserted USING {method} ({INDEXED})")

            # The times move on, as otherwise a btree would only find duplicates. The mean
            # counts work that only some of the statements do.
            inserts = [
                f"INSERT INTO inserted SELECT id, ts + interval '{turn} months', service, host,"
                " status, duration, message, agent FROM arriving"
                for turn in range(3)
            ]
            mean = statistics.mean(timing.milliseconds for timing in time_each(inserts, ""))
            btree = btree or mean
            print_row(method, Result(Timing(mean, (), btree)).beside_count())
        except subprocess.CalledProcessError:
            print_row(method, result(f"inserts, {method}", None, ["failed"]).cell())
        run("DROP TABLE inserted")
    run("DROP TABLE arriving")


def bench_parts(parts: set[str]) -> None:
    has_logs = bool(parts - {"panels_daily", "panels_inserts"})
    has_duckdb = WITH_DUCKDB and bool(
        parts & {"panels_each", "panels_extraction", "panels_clients"}
    )
    with step("all of the setting up"), ThreadPoolExecutor() as pool:
        if has_logs:
            panel_tables.load_logs()
        if "panels_daily" in parts:
            panel_tables.load_partitions("daily", ROWS)

        # One table's VACUUM and btree leave most cores free for the rest.
        vacuuming = pool.submit(panel_tables.vacuum_logs) if has_logs else None
        loading = pool.submit(panel_tables.load_duckdb) if has_duckdb else None
        if "panels_daily" in parts:
            panel_tables.index_partitions("daily", with_btree=True)
        duckdb = loading.result() if loading else None
        if vacuuming:
            vacuuming.result()
        build = panel_tables.index_logs() if has_logs else None

    if build and "panels_build" in parts:
        print_build(f"Building the index, with {CORES} processes.", build, ["logs"])
    benches = {
        "panels_each": lambda: bench_each(duckdb),
        "panels_daily": bench_daily,
        "panels_extraction": lambda: extraction.bench_extraction(duckdb),
        "panels_clients": lambda: bench_clients(duckdb),
        "panels_inserts": bench_inserts,
        "panels_live": bench_live,
    }
    for name, bench in benches.items():
        if name in parts:
            with step(name):
                bench()


def bench_large() -> None:
    """One run of the CPU engine checks the answers."""
    rows = 10 * ROWS
    panel_tables.load_partitions("large", rows)
    build = panel_tables.index_partitions("large", with_btree=False)
    title = f"{rows:,} rows in {panel_tables.DAYS} partitions."
    print_build(f"{title} Vacuuming and indexing.", build, panel_tables.partitions("large"))
    if not build.succeeded:
        return
    print_header(f"{title} Milliseconds.", "Panel", "Index, cpu, one run", f"Index, {BEST_ENGINE}")
    for panel in ALL_PANELS:
        check = on_gpustr(panel, "large", "cpu", is_indexed=True, rows=rows, runs=1)
        best = on_gpustr(panel, "large", BEST_ENGINE, is_indexed=True, rows=rows)
        print_row(panel.title, check.cell(), best.cell())


def bench_panels(chosen: list[str]) -> None:
    parts = {part for part in PARTS if part in chosen or "panels" in chosen}
    if not parts and LARGE not in chosen:
        return
    if not (tables.DATA / "logs").exists():
        print(f"\nSkipped the panels: there is no {tables.DATA / 'logs'}.")
        return
    os.environ["PGTZ"] = "UTC"
    panel_tables.events()
    if parts:
        with panel_tables.panel_tablespaces(2 * ROWS):
            bench_parts(parts)
    if LARGE in chosen:
        with step(LARGE), panel_tables.panel_tablespaces(10 * ROWS):
            bench_large()
