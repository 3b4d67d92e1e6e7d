"""Whole dashboard panels, on an index of several columns and streamed.

Setting up takes much of the time, so a figure that fails is marked in its table, and the run goes
on and fails at its end.
"""

import importlib.util
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import panel_tables
import tables
from panel_queries import PANELS, ROUNDING, Panel
from panel_tables import COLUMNS, INDEXED, Build, step
from postgres import Timing, run, time_each, transactions_per_second
from report import (
    BEST_ENGINE,
    INDEX_ENGINES,
    ROWS,
    STOCK,
    STREAMED,
    WITH_STOCK,
    print_header,
    print_row,
    time_of,
)

# "panels" stands for all of PARTS. The live case changes the table that the others read.
PARTS = [f"panels_{part}" for part in ("each", "daily", "clients", "build", "inserts", "live")]
LARGE = "panels_large"

ALL_PANELS = [*PANELS, ROUNDING]
CLIENTS = 16
SLOW_RUNS, QUICK_RUNS = 3, 11
TIMEOUT = "SET statement_timeout = '1min';"

failures: list[str] = []
first_answers: dict[tuple[Panel, int], tuple[str, ...]] = {}


@dataclass(frozen=True)
class Result:
    timing: Timing | None
    problems: tuple[str, ...] = ()

    def cell(self, note: str = "") -> str:
        words = [time_of(self.timing), note and f"({note})", *(f"**{p}**" for p in self.problems)]
        return " ".join(filter(None, words))

    def beside_count(self) -> str:
        if not self.timing or not self.timing.baseline:
            return self.cell()
        return self.cell(f"{self.timing.milliseconds / self.timing.baseline:.2f}×")

    def beside_slower(self, other: "Result") -> str:
        if not self.timing or not other.timing:
            return self.cell()
        return self.cell(f"{other.timing.milliseconds / self.timing.milliseconds:.1f}×")


def same_cell(one: str, other: str) -> bool:
    """Sums of floats differ in their last digits, and only PostgreSQL's times show a zone."""
    if one.removesuffix("+00") == other.removesuffix("+00"):
        return True
    try:
        return "." in one + other and math.isclose(float(one), float(other), rel_tol=1e-10)
    except ValueError:
        return False


def same_answer(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    cells, others = ("|".join(answer).split("|") for answer in (one, other))
    return len(cells) == len(others) and all(map(same_cell, cells, others))


def check_answers(panel: Panel, rows: int, timings: list[Timing]) -> list[str]:
    """Every answer must be the first one given on as many rows: stock's, unless that is skipped."""
    expected = first_answers.setdefault((panel, rows), timings[0].answer)
    for timing in timings:
        if not same_answer(timing.answer, expected):
            got, wanted = set(timing.answer), set(expected)
            for label, lines in ("got", got - wanted), ("expected", wanted - got):
                print(f"{panel.title}, {label}: {str(sorted(lines))[:400]}", file=sys.stderr)
            return ["differs"]
    return []


def result(label: str, timing: Timing | None, problems: list[str]) -> Result:
    failures.extend(f"{label}: {problem}" for problem in problems)
    return Result(timing, tuple(problems))


def nodes_of(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes_of(child)


def check_plan(panel: Panel, table: str, settings: str, is_indexed: bool) -> list[str]:
    """A streamed panel may run in a batch node, or in plain calls, where those are as quick."""
    if not is_indexed:
        return []
    plan = json.loads(run(f"{settings} EXPLAIN (FORMAT JSON) {panel.on(table)}"))[0]["Plan"]
    ours = [node for node in nodes_of(plan) if "GpuStr" in node.get("Custom Plan Provider", "")]
    if not any("Index Name" in node for node in ours):
        return ["index unused"]
    has_node = any(node["Custom Plan Provider"] == panel.node for node in ours)
    return [] if has_node else [f"no {panel.node}"]


def median_time(timings: list[Timing]) -> float:
    """The first of several runs only warms up."""
    return statistics.median(timing.milliseconds for timing in timings[1:] or timings)


def on_gpustr(
    panel: Panel, table: str, engine: str, is_indexed: bool, rows: int = ROWS, runs: int = 0
) -> Result:
    """A streamed panel takes turns with count(*), as a shared host's speed drifts."""
    label = f"{panel.title}, on {table}, {'index' if is_indexed else 'streamed'}, {engine}"
    settings = f"SET gpustr.engine = {engine}; {TIMEOUT} {'' if is_indexed else STREAMED}"
    runs = runs or 1 + (QUICK_RUNS if is_indexed and engine == "gpu" else SLOW_RUNS)
    turn = [panel.on(table), *([] if is_indexed else [f"SELECT count(*) FROM {table}"])]
    counters = f"SELECT rows, failures FROM gpustr_stats WHERE engine = '{engine}'"
    try:
        problems = check_plan(panel, table, settings, is_indexed)
        before = run(counters).split("|")

        # A plan that is not the one to be measured may be very slow, so it runs once.
        timings = time_each(turn * (1 if problems else runs), settings)
        after = run(counters).split("|")
    except subprocess.CalledProcessError:
        return result(label, None, ["failed"])
    if after[0] == before[0] and not problems and (is_indexed or engine == "gpu"):
        problems.append(f"{engine} unused")
    if after[1] != before[1]:
        problems.append(f"{engine} failed")
    ours = timings[:: len(turn)]
    baseline = None if is_indexed else median_time(timings[1::2])
    timing = Timing(median_time(ours), ours[0].answer, baseline)
    return result(label, timing, problems + check_answers(panel, rows, ours))


def on_stock(panel: Panel) -> Result:
    if not WITH_STOCK:
        return Result(None)
    timings = time_each([panel.on("logs")], STOCK)
    return result(f"{panel.title}, stock", timings[0], check_answers(panel, ROWS, timings))


def as_psql_shows(value: object) -> str:
    if isinstance(value, datetime) and value.microsecond:
        return str(value).rstrip("0")
    return "" if value is None else str(value)


def time_duckdb(database: Any, panel: Panel) -> Timing:
    started = time.perf_counter()
    rows = database.cursor().execute(panel.for_duckdb("logs")).fetchall()
    milliseconds = (time.perf_counter() - started) * 1000
    text = "\n".join("|".join(map(as_psql_shows, row)) for row in rows)
    return Timing(milliseconds, tuple(sorted(f"{text}\n".splitlines())))


def on_duckdb(database: Any, panel: Panel) -> Result:
    """Its best of up to three runs."""
    if database is None:
        return Result(None)
    timings = [time_duckdb(database, panel)]
    timings += [time_duckdb(database, panel) for _ in range(2 * (timings[0].milliseconds < 700))]
    best = min(timings, key=lambda timing: timing.milliseconds)
    return result(f"{panel.title}, DuckDB", best, check_answers(panel, ROWS, timings))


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
        stock, duck = on_stock(panel), on_duckdb(duckdb, panel)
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
        streamed = on_gpustr(panel, "logs", BEST_ENGINE, is_indexed=False, runs=SLOW_RUNS)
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
    has_duckdb = (
        WITH_STOCK
        and bool(parts & {"panels_each", "panels_clients"})
        and importlib.util.find_spec("duckdb") is not None
    )
    with step("all of the setting up"), ThreadPoolExecutor() as pool:
        if has_logs:
            panel_tables.load_logs()
        if "panels_daily" in parts:
            panel_tables.load_partitions("daily", ROWS)

        # One table's VACUUM and index leave most cores free for the rest.
        building = pool.submit(panel_tables.index_logs) if has_logs else None
        loading = pool.submit(panel_tables.load_duckdb) if has_duckdb else None
        if "panels_daily" in parts:
            panel_tables.index_partitions("daily", with_btree=True)
        build = building.result() if building else None
        duckdb = loading.result() if loading else None

    if build and "panels_build" in parts:
        print_build("Building the index, while other tables are set up.", build, ["logs"])
    benches = {
        "panels_each": lambda: bench_each(duckdb),
        "panels_daily": bench_daily,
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
        with panel_tables.tablespaces(2 * ROWS):
            bench_parts(parts)
    if LARGE in chosen:
        with step(LARGE), panel_tables.tablespaces(10 * ROWS):
            bench_large()
    if failures:
        raise SystemExit(
            "\n".join([f"\n{len(failures)} of the panels' figures failed:", *failures])
        )
