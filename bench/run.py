"""The SQL benchmark. scripts/bench starts its cluster; docs/performance.md gives its settings."""

import importlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import billion
import compression
import extensions
import figures
import indexes
import neighbour
import panels
import planning
import regex_calls
import sets
import strings
import tables
import translated
import workloads
from cases import STOCK_ARMS, TEXT_CASES, Case
from postgres import CORES, Timing, measure, quote, run, transactions_per_second
from report import (
    BEST_ENGINE,
    ENGINES,
    INDEX_ENGINES,
    ROWS,
    RUNS,
    STOCK,
    STREAMED,
    WITH_DUCKDB,
    WITH_STOCK,
    on_engine,
    on_index,
    print_header,
    print_row,
    require_agreement,
    show,
    time_of,
)

# A single pair of runs differs by more than the overhead does.
OVERHEAD_PAIRS = 80


def load_duckdb(table: str) -> Callable[[str], Timing] | None:
    if not WITH_DUCKDB:
        return None
    database = importlib.import_module("duckdb").connect(config={"threads": CORES})
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        run(f"\\copy {table} TO {quote(file.name)} CSV")
        database.execute(
            f"CREATE TABLE {table} AS FROM read_csv(?, header = false, quote = '\"',"
            " escape = '\"', columns = {'id': 'BIGINT', 'line': 'VARCHAR'})",
            [file.name],
        )

    def measure_duckdb(query: str) -> Timing:
        started = time.perf_counter()
        rows = database.execute(query).fetchall()
        milliseconds = (time.perf_counter() - started) * 1000
        return Timing(milliseconds, tuple(sorted("|".join(map(str, row)) for row in rows)))

    def best_of_several(query: str) -> Timing:
        first = measure_duckdb(query)
        more = [measure_duckdb(query) for _ in range(2 if first.milliseconds < 700 else 0)]
        return min([first, *more], key=lambda timing: timing.milliseconds)

    return best_of_several


def bench_text(table: str, cases: list[Case]) -> None:
    duckdb = load_duckdb(table)
    rows, size = run(f"SELECT count(*), sum(octet_length(line)) FROM {table}").split("|")
    count = f"SELECT count(*) FROM {table}"
    floor = measure(count, STOCK, 2 * RUNS + 1)
    print_header(
        f"{table}: {int(rows):,} rows, {int(size) / 1e9:.2f} GB, {CORES} processes. Milliseconds,"
        f" and times stock count(*): {floor.milliseconds:.0f} ms, and for gpustr timed in turns.",
        *["Case", "Stock", "DuckDB", *ENGINES, *(f"index, {engine}" for engine in INDEX_ENGINES)],
    )
    for case in cases:
        stock_query = case.on(table)
        stock = measure(stock_query, STOCK, 1) if WITH_STOCK and case.runs_stock else None
        duck = duckdb((case.duckdb or case.stock).replace("{table}", table)) if duckdb else None
        for label, query in [(case.name, case.stock), (f"{case.name}, gpu_ function", case.own)]:
            if query:
                sql = query.replace("{table}", table)
                streamed = [
                    stock,
                    duck,
                    *(on_engine(sql, engine, baseline=count) for engine in ENGINES),
                ]
                resident = [on_index(sql, engine) for engine in INDEX_ENGINES]
                require_agreement(label, *streamed, *resident)
                print_row(label, *(show(one, floor) for one in streamed), *map(time_of, resident))


def bench_two_workers() -> None:
    table = tables.generated(ROWS)
    settings = f"{STREAMED} SET max_parallel_workers_per_gather = 2;"
    count = f"SELECT count(*) FROM {table}"
    floor = measure(count, settings, RUNS)
    print_header(
        "Streamed with two workers, PostgreSQL's default. Milliseconds, and times stock count(*):"
        f" {floor.milliseconds:.0f} ms, timed in turns.",
        *["Case", *ENGINES],
    )
    for case in indexes.MAIN_CASES:
        timings = [on_engine(case.on(table), engine, settings, 3, count) for engine in ENGINES]
        require_agreement(case.name, *timings)
        print_row(case.name, *(show(timing, floor) for timing in timings))


def bench_round() -> None:
    tables.create_numbers(ROWS)
    check = "SELECT sum((100 * {})::bigint) FROM numbers"
    require_agreement(
        "round",
        measure(check.format("round(x::numeric, 2)"), STOCK, 1),
        *(on_engine(check.format("gpu_round(x, 2)"), engine, runs=1) for engine in ENGINES),
    )

    # A parallel sum of doubles differs in its last digits from run to run.
    query = "SELECT sum({}) IS NOT NULL FROM numbers"
    floor = measure(query.format("x"), STOCK, 2 * RUNS + 1)
    print_header(
        f"numbers: {ROWS:,} doubles. Milliseconds, and times the"
        f" {floor.milliseconds:.0f} ms of sum(x).",
        *["Case", "Stock, through numeric", *ENGINES],
    )
    timings = [measure(query.format("round(x::numeric, 2)"), STOCK, 3)]
    timings += [on_engine(query.format("gpu_round(x, 2)"), engine) for engine in ENGINES]
    print_row("round", *(show(timing, floor) for timing in timings))


def megabytes(query: str, settings: str) -> float:
    """A backend's private memory and GPU buffers, at the last row of a scan that it does alone."""
    maps = run(
        f"{settings} {STREAMED} SET max_parallel_workers_per_gather = 0;"
        "SELECT pg_read_file('/proc/self/smaps'), last.*"
        f" FROM ({query} OFFSET {ROWS - 1} LIMIT 1) last"
    )
    sizes = re.findall(r"^Anonymous: +(\d+)|memfd:gpustr.*\nSize: +(\d+)", maps, re.MULTILINE)
    return sum(int(private or shared) for private, shared in sizes) / 1024


def bench_memory() -> None:
    query = f"SELECT {' OR '.join(STOCK_ARMS)} FROM {tables.generated(ROWS)}"
    print_header("A backend's memory in MB, at the last row of a table.", "Query", "Memory")
    print_row("stock scan", f"{megabytes('SELECT line FROM generated', STOCK):.0f}")
    for engine in INDEX_ENGINES:
        forced = f"SET gpustr.engine = {engine}; SET gpustr.force = on;"
        print_row(f"25 mixed patterns, {engine}", f"{megabytes(query, forced):.0f}")


def rate(arguments: list[str], libraries: str) -> float:
    options = f"-c session_preload_libraries={libraries}"
    return transactions_per_second(["--transactions=5000", *arguments], options)


def bench_overhead() -> None:
    subprocess.run(["pgbench", "--initialize", "--quiet"], check=True, stderr=subprocess.DEVNULL)
    run("CREATE TABLE small AS SELECT md5(n::text) AS line FROM generate_series(1, 100) n")
    run("VACUUM ANALYZE small")
    print_header(
        f"Short queries: the median of {OVERHEAD_PAIRS} paired runs.",
        "Query",
        "Slower when preloaded",
    )
    for name, arguments in [
        ("pgbench -S", ["--select-only"]),
        ("LIKE on 100 rows", ["--file", str(Path(__file__).parent / "small_like.sql")]),
    ]:
        ratios = []
        for pair in range(OVERHEAD_PAIRS):
            rates = {
                loaded: rate(arguments, loaded)
                for loaded in sorted(["", "gpustr"], reverse=pair % 2 == 0)
            }
            ratios.append(rates[""] / rates["gpustr"])
        print_row(name, f"{statistics.median(ratios) - 1:+.1%}")


def bench_streamed_billion() -> None:
    query = (
        "SELECT count(*) FROM thousands, thousands b, millions WHERE gpu_like((millions.n"
        " + thousands.n * 1000 + b.n)::text, '%1_0%')"
    )
    run(
        "CREATE TABLE thousands AS SELECT generate_series(0, 999) AS n;"
        f"CREATE TABLE millions WITH (fillfactor = 10, parallel_workers = {CORES - 1})"
        " AS SELECT generate_series(0, 999) * 1000000 AS n; ANALYZE"
    )
    timing = measure(query, f"SET gpustr.engine = {BEST_ENGINE};", 1)
    print(f"\nOf a billion ids, {int(timing.answer[0]):,} are LIKE '%1_0%'", end="")
    print(f" ({timing.milliseconds / 1000:.0f} s).")
    if timing.answer != ("68412970",):
        raise SystemExit("that is wrong")


def main() -> None:
    # In this order: the last two change the generated table and restart the cluster.
    usual = {
        "workers": bench_two_workers,
        "round": bench_round,
        "memory": bench_memory,
        "overhead": bench_overhead,
        "planning": planning.bench_planning,
        "index": indexes.bench_queries,
        "neighbour": neighbour.bench_neighbour,
        "trigram": indexes.bench_trigram,
        "sets": sets.bench_sets,
        "distinct_agents": sets.bench_distinct_agents,
        translated.CASE: translated.bench_translated,
        "split": strings.bench_split,
        "calls": regex_calls.bench_regex_calls,
    }
    on_request = {
        "billion": bench_streamed_billion,
        "large": indexes.bench_large,
        translated.VECTORSCAN_CASE: translated.bench_vectorscan,
        "workloads": workloads.bench_workloads,
        "timescaledb": extensions.bench_timescaledb,
        "citus": extensions.bench_citus,
    }
    last = {"changed": indexes.bench_changed, "restart": indexes.bench_restart}
    names = [case.name for case in TEXT_CASES] + [*usual, *last, "panels", "compression"]
    chosen = sys.argv[1:] or names
    known = [*names, *panels.PARTS, *on_request, panels.LARGE, *billion.PARTS]
    if unknown := set(chosen) - set(known):
        raise SystemExit(f"unknown case {min(unknown)}; try: {' '.join(known)} kernels")

    if cases := [case for case in TEXT_CASES if case.name in chosen]:
        bench_text(tables.generated(ROWS), cases)
        if tables.DATA.exists():
            bench_text(tables.real_logs(ROWS), cases)
        else:
            print("\nSkipped the real logs: there is no ../shared/data.")
    for name, bench in {**usual, **on_request, **last}.items():
        if name in chosen:
            bench()
    panels.bench_panels(chosen)
    if "compression" in chosen:
        compression.bench_compression()
    billion.bench_billion(chosen)
    figures.require_no_failure()


if __name__ == "__main__":
    main()
