"""Queries as real tools send them, with gpustr off and on in turns. None may get slower."""

import os
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

import figures
import tables
from panel_tables import step
from postgres import Timing, quote, run, run_at_once, time_each
from report import HAS_GPU, WITH_STOCK, print_header, print_row, time_of

FOLDER = tables.DATA.parent / "workloads"
HERE = Path(__file__).parent
SCALE = int(os.environ.get("SCALE") or 1)
WANTED = re.compile(os.environ.get("QUERY") or "")
IS_OURS = "relam = (SELECT oid FROM pg_am WHERE amname = 'gpustr')"

SLOWDOWN_MAX, WARM_ALLOWANCE, NEW_ALLOWANCE = 1.2, 2, 5
SLOW_QUERY, SPEEDUP_WANTED = 50, 2

# Quick queries are run more often, as a millisecond of noise matters more to them.
TURNS, QUICK_TURNS = 2, 7

# Stock runs only once where more turns could hardly change the verdict: if it takes LONG_QUERY, or
# takes CLEAR_QUERY and gpustr is CLEAR_SPEEDUP times as fast.
LONG_QUERY, CLEAR_QUERY, CLEAR_SPEEDUP = 1000, 200, 3

# Those single runs, by query. Stock makes no use of the gpustr indexes, so they serve both passes.
single_runs: dict["Query", Timing] = {}


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    preparation: str  # statements that run before it in the same session, and are not timed

    def agrees(self, one: Timing, other: Timing) -> bool:
        """Any rows are right for a LIMIT with no order, so only their number is compared."""
        if " LIMIT " in self.sql and "ORDER BY" not in self.sql:
            return len(one.answer) == len(other.answer)
        return figures.same_answer(one.answer, other.answer)


@dataclass(frozen=True)
class Pair:
    stock: Timing
    ours: Timing

    def speedup(self) -> float:
        return self.stock.milliseconds / self.ours.milliseconds

    def cells(self, query: Query, allowance: float) -> list[str]:
        problems = [] if query.agrees(self.stock, self.ours) else ["differs"]
        if self.ours.milliseconds > SLOWDOWN_MAX * self.stock.milliseconds + allowance:
            problems.append("slower")
        ours = figures.result(query.name, self.ours, problems)
        return [time_of(self.stock), ours.cell(f"{self.speedup():.1f}×")]


def read_queries(file: Path) -> list[Query]:
    """Each follows a line that names it, and is the last line before the next such."""
    parts = re.split(r"^-- name: (\w+)\n", file.read_text(), flags=re.MULTILINE)
    queries = []
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        *preparation, sql = text.strip().splitlines()
        queries.append(Query(name, sql.removesuffix(";"), "\n".join(preparation)))
    return [query for query in queries if WANTED.search(query.name)]


def scaled(schema: str) -> str:
    """Has the three large tables keep their spans of time with SCALE times the rows."""
    for old, new in {
        "generate_series(0, 419999)": f"generate_series(0, {420000 * SCALE - 1})",
        "interval '1.44 s'": f"interval '1.44 s' / {SCALE}",
        "generate_series(1, 300000)": f"generate_series(1, {300000 * SCALE})",
    }.items():
        if old not in schema:
            raise SystemExit(f"the workloads' schema no longer has: {old}")
        schema = schema.replace(old, new)
    return schema


def load_tables() -> None:
    """Each paragraph of the two files needs only the schema's first, so they are run at once."""
    text = scaled((FOLDER / "schema.sql").read_text()) + "\n"
    first, *others = (text + (HERE / "trap_tables.sql").read_text()).split("\n\n")
    start = f"\\cd {quote(str(tables.DATA))}\n\\set scale {SCALE}\n"
    with step("loading the workloads' tables"):
        run(start + first)
        run_at_once([start + paragraph for paragraph in others])
        run("VACUUM ANALYZE")


def load_card() -> None:
    if HAS_GPU:
        run(f"SELECT gpustr_prewarm(oid::regclass) FROM pg_class WHERE relkind = 'i' AND {IS_OURS}")


def median(timings: list[Timing]) -> Timing:
    return Timing(statistics.median(timing.milliseconds for timing in timings), timings[0].answer)


def in_warm_connection(query: Query, turns: int) -> Pair:
    """The first turn warms up. A prepared statement would keep its plan, so that is discarded."""
    turn = [
        statement
        for state in ("off", "on")
        for statement in (f"SET gpustr.enabled = {state}", "DISCARD PLANS", query.sql)
    ]
    timings = time_each(turn * (1 + turns), query.preparation)[len(turn) :]
    return Pair(median(timings[2::6]), median(timings[5::6]))


def in_one_connection(query: Query, state: str, runs: int = 1) -> list[Timing]:
    return time_each([query.sql] * runs, f"SET gpustr.enabled = {state}; {query.preparation}")


def in_new_connections(query: Query, turns: int) -> Pair:
    timings = [in_one_connection(query, state)[0] for state in ("off", "on") * turns]
    return Pair(median(timings[::2]), median(timings[1::2]))


def time_query(query: Query) -> tuple[Pair, Pair]:
    """In a warm connection, and in a new one."""
    stock = single_runs.get(query) or in_one_connection(query, "off")[0]
    warm, new = (Pair(stock, ours) for ours in reversed(in_one_connection(query, "on", 2)))
    if stock.milliseconds > LONG_QUERY or (
        stock.milliseconds > CLEAR_QUERY and warm.speedup() > CLEAR_SPEEDUP
    ):
        single_runs[query] = stock
        return warm, new
    turns = QUICK_TURNS if stock.milliseconds < SLOW_QUERY else TURNS
    return in_warm_connection(query, turns), in_new_connections(query, turns)


def bench_queries(title: str, queries: list[Query]) -> None:
    print_header(
        f"{title}. Milliseconds, and how many times as fast as stock.",
        *["Query", "Stock", "gpustr", "Stock, new connection", "gpustr, new connection"],
    )
    speedups = {}
    for query in queries:
        warm, new = time_query(query)
        print_row(query.name, *warm.cells(query, WARM_ALLOWANCE), *new.cells(query, NEW_ALLOWANCE))
        if warm.stock.milliseconds > SLOW_QUERY:
            speedups[query.name] = warm.speedup()
    lagging = [name for name, speedup in speedups.items() if speedup < SPEEDUP_WANTED]
    print(
        f"\nOf {len(speedups)} that take stock over {SLOW_QUERY} ms, {len(lagging)} are not"
        f" {SPEEDUP_WANTED}× as fast: {', '.join(lagging) or 'none'}.",
        flush=True,
    )


def bench_workloads() -> None:
    if not FOLDER.exists() or not WITH_STOCK:
        print(f"\nSkipped the workloads, which need {FOLDER} and stock PostgreSQL's times.")
        return
    files = [file for file in sorted(FOLDER.glob("*.sql")) if file.name != "schema.sql"]
    queries = [query for file in [*files, HERE / "traps.sql"] for query in read_queries(file)]
    run("CREATE DATABASE workloads")
    previous, os.environ["PGDATABASE"] = os.environ["PGDATABASE"], "workloads"
    run("CREATE EXTENSION gpustr")
    load_tables()
    load_card()
    bench_queries("With the gpustr indexes", queries)
    run(
        "SELECT format('DROP INDEX %s', oid::regclass) FROM pg_class WHERE NOT relispartition"
        f" AND {IS_OURS} \\gexec"
    )
    bench_queries("Without them", queries)
    os.environ["PGDATABASE"] = previous
    run("DROP DATABASE workloads")
