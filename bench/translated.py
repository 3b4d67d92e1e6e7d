"""Joins of real log lines to three real rule lists, translated from RE2's and PCRE's dialects.

Compiling a list takes seconds, so each has one session for all its queries. Whatever would take
minutes on all the lines runs on a sample, and its time is scaled up.
"""

import contextlib
import importlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import line_tables
import panel_tables
import tables
from figures import Result, result
from panel_tables import step
from postgres import CORES, Session, Timing, quote, run
from report import (
    BEST_ENGINE,
    HAS_GPU,
    ROWS,
    STOCK,
    STREAMED,
    TIME_LIMIT,
    WITH_DUCKDB,
    WITH_STOCK,
    print_header,
    print_row,
)
from sets import lines_of, run_vectorscan

LISTS = ["re2_gitleaks", "pcre_crs", "pcre_grok"]
CASE, VECTORSCAN_CASE = "translated", "translated_vectorscan"

# One line in so many. They are primes, so that a sample takes other events from each repetition.
SAMPLES = {"few_lines": 1999, "some_lines": 101}

STATEMENT_SECONDS = TIME_LIMIT / 5
QUICK_MILLISECONDS = 500  # a run that is quicker than this is repeated
BYTES_A_ROW = 250
REJECTED_SHARE_MAX = 0.01
SPEEDUP_MIN = 20


@dataclass(frozen=True)
class RuleList:
    name: str
    session: Session
    deadline: float

    def seconds_left(self) -> float:
        return min(self.deadline - time.monotonic(), STATEMENT_SECONDS)

    def timeout(self) -> str:
        return f"SET statement_timeout = {max(1, int(1000 * self.seconds_left()))};"

    def join(self, table: str, engine: str, is_indexed: bool) -> Result:
        """One run, which must use that engine, and the index or not."""
        label = f"{self.name}, on {table}, {'index' if is_indexed else 'streamed'}, {engine}"
        query = f"SELECT r.id, count(*) FROM {table} JOIN {self.name} r ON line ~ regex GROUP BY 1"
        settings = f"RESET ALL; SET gpustr.engine = {engine}; {'' if is_indexed else STREAMED}"
        if table != "lines":
            settings += "SET gpustr.force = on;"
        plan = self.session.time(f"EXPLAIN {query}", settings)
        run("SELECT gpustr_stats_reset()")
        timing = self.session.time(query, self.timeout())
        if not plan or not timing:
            return result(label, None, ["failed" if self.seconds_left() > 0 else "no time left"])
        ran = f"SELECT rows > 0 AND failures = 0 FROM gpustr_stats WHERE engine = '{engine}'"
        checks = {
            "no GpuStrJoin": "GpuStrJoin" in str(plan.answer),
            "other scan": ("GpuStrIndexScan" in str(plan.answer)) == is_indexed,
            f"{engine} unused": run(ran) == "t",
        }
        return result(label, timing, [problem for problem, holds in checks.items() if not holds])

    def warm_join(self, table: str, engine: str, is_indexed: bool) -> Result:
        """The best of three runs if they are quick, or else a single one."""
        runs = [self.join(table, engine, is_indexed)]
        while (
            len(runs) < 3 and not runs[-1].problems and milliseconds(runs[-1]) < QUICK_MILLISECONDS
        ):
            runs.append(self.join(table, engine, is_indexed))
        return runs[-1] if runs[-1].problems else min(runs, key=milliseconds)


def milliseconds(figure: Result) -> float:
    return figure.timing.milliseconds if figure.timing else 0


def scaled(figure: Result, sample: str) -> Result:
    rows = -(-ROWS // SAMPLES[sample])
    timing = figure.timing and Timing(milliseconds(figure) * ROWS / rows, figure.timing.answer)
    return Result(timing, figure.problems)


def checked(label: str, figure: Result, expected: Result) -> Result:
    if figure.timing and expected.timing and figure.timing.answer != expected.timing.answer:
        return Result(figure.timing, figure.problems + result(label, None, ["differs"]).problems)
    return figure


def translate(name: str) -> None:
    tables.load_data(f"{name}_given", f"{name}.copy")
    run(
        f"CREATE TABLE {name} AS SELECT id, regex FROM {name}_given,"
        f" gpustr_try_translate(line, '{name.split('_')[0]}') WHERE regex IS NOT NULL;"
        f"ANALYZE {name}"
    )


def load_samples() -> None:
    line_tables.create_functions()
    for table, stride in SAMPLES.items():
        run(
            f"CREATE UNLOGGED TABLE {table} WITH (parallel_workers = {CORES - 1}) AS"
            f" SELECT n AS id, line(n) FROM generate_series(0, {ROWS - 1}, {stride}) n"
        )


def compile_list(rules: RuleList) -> Result:
    query = f"SELECT count(*) FROM (TABLE few_lines LIMIT 1) l JOIN {rules.name} ON line ~ regex"
    settings = f"SET gpustr.force = on; SET gpustr.engine = cpu; {rules.timeout()}"
    timing = rules.session.time(query, settings)
    return result(f"compiling {rules.name}", timing, [] if timing else ["failed"])


def set_up(lists: list[RuleList]) -> list[Result]:
    """Returns the times to compile, which are taken while VACUUM leaves most cores free."""
    with step("setting up"), ThreadPoolExecutor() as pool:
        translating = [pool.submit(translate, name) for name in LISTS]
        line_tables.create_functions()
        loading = pool.submit(load_samples)
        line_tables.load_lines()
        for task in *translating, loading:
            task.result()
        compiling = [pool.submit(compile_list, rules) for rules in lists]
        run("VACUUM ANALYZE lines, few_lines, some_lines")
        for table in "lines", "few_lines":
            run(
                f"{tables.BUILD_ON_ALL_CORES} CREATE INDEX {table}_line ON {table}"
                f" USING gpustr (line) {tables.INDEX_OPTIONS} TABLESPACE indexes"
            )
        if HAS_GPU:
            run("SELECT gpustr_prewarm('lines_line')")
        return [task.result() for task in compiling]


def on_all_cores(label: str, time_share: Callable[[int], Timing | None]) -> Result:
    """Each core takes some of the rules. The time is the mean, as if all had finished together."""
    with ThreadPoolExecutor(CORES) as pool:
        shares = [share for share in pool.map(time_share, range(CORES)) if share]
    if len(shares) < CORES:
        return result(label, None, ["failed"])
    answer = tuple(sorted(row for share in shares for row in share.answer))
    return Result(Timing(sum(share.milliseconds for share in shares) / CORES, answer))


def on_stock(rules: RuleList) -> Result:
    """With the rules outermost, PostgreSQL compiles each only once. That time is taken off."""

    def time_share(core: int) -> Timing | None:
        query = (
            f"SELECT * FROM (SELECT id, (SELECT count(*) FROM {{}} WHERE line ~ regex) FROM"
            f" {rules.name} WHERE id % {CORES} = {core} OFFSET 0) counts WHERE count > 0"
        )
        settings = f"{STOCK} SET max_parallel_workers_per_gather = 0; {rules.timeout()}"
        timings = []
        for table in "(TABLE few_lines LIMIT 1) l", "few_lines":
            with Session() as session:
                timings.append(session.time(query.format(table), settings))
        one, whole = timings
        if not one or not whole:
            return None
        return Timing(max(whole.milliseconds - one.milliseconds, 0), whole.answer)

    if not WITH_STOCK:
        return Result(None)
    return scaled(on_all_cores(f"{rules.name}, stock", time_share), "few_lines")


def bench_rechecks(rules: RuleList, compiling: Result) -> tuple[Result, Result]:
    """Prints a row of the first table, and returns the figures of stock and of the index."""
    stock = on_stock(rules)
    sample = checked(rules.name, rules.join("few_lines", BEST_ENGINE, is_indexed=True), stock)
    index = rules.warm_join("lines", BEST_ENGINE, is_indexed=True)
    rechecked, rejected = map(
        int, run("SELECT pairs, rejected FROM gpustr_recheck_stats").split("|")
    )
    left = int(run("SELECT sum(rechecks) FROM gpustr_stats"))
    index = Result(index.timing, index.problems + sample.problems)
    counts = [""] * 4
    if index.timing:
        passed = rejected + sum(int(row.split("|")[1]) for row in index.timing.answer)
        share = rejected / max(passed, 1)
        missed = result(rules.name, None, ["rejects too many"] * (share >= REJECTED_SHARE_MAX))
        counts = [
            f"{left:,}",
            f"{passed:,}",
            f"{rechecked:,}",
            f"{share:.2%} {missed.cell()}".strip(),
        ]
    if index.timing and stock.timing and milliseconds(stock) < SPEEDUP_MIN * milliseconds(index):
        slow = result(rules.name, None, [f"under {SPEEDUP_MIN}×"] * HAS_GPU)
        index = Result(index.timing, index.problems + slow.problems)
    print_row(
        rules.name,
        run(
            f"SELECT count(regex) || ' of ' || count(*) FROM {rules.name}_given"
            f" LEFT JOIN {rules.name} USING (id)"
        ),
        *[compiling.cell(), stock.cell(), index.beside_slower(stock), *counts],
    )
    return stock, index


def load_duckdb() -> Any:
    """One thread runs each query, since the sample is too small for DuckDB to divide."""
    database = importlib.import_module("duckdb").connect(config={"threads": 1})
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        run(f"\\copy some_lines (line) TO {quote(file.name)} (FORMAT csv, FORCE_QUOTE *)")
        database.execute(
            "CREATE TABLE lines AS FROM read_csv(?, header = false, quote = '\"', escape = '\"',"
            " auto_detect = false, columns = {'line': 'TEXT'})",
            [file.name],
        )
    return database


def on_duckdb(rules: RuleList, database: Any) -> str:
    """It takes the rules as they were given, and skips those that RE2 refuses."""
    patterns = lines_of(f"{rules.name}_given")
    deadline = time.monotonic() + rules.seconds_left()

    def time_share(core: int) -> Timing | None:
        cursor, seconds, accepted = database.cursor(), 0.0, []
        for pattern in patterns[core::CORES]:
            if (started := time.monotonic()) > deadline:
                return None
            with contextlib.suppress(importlib.import_module("duckdb").InvalidInputException):
                query = f"SELECT count(*) FROM lines WHERE regexp_matches(line, {quote(pattern)})"
                cursor.execute(query).fetchall()
                seconds += time.monotonic() - started
                accepted.append(pattern)
        return Timing(1000 * seconds, tuple(accepted))

    figure = scaled(on_all_cores(f"{rules.name}, DuckDB", time_share), "some_lines")
    return figure.cell(f"{len(figure.timing.answer)} rules" if figure.timing else "")


def bench_lists(lists: list[RuleList]) -> None:
    compile_times = set_up(lists)
    print_header(
        f"Matches for each rule in {ROWS:,} real lines. Milliseconds, and how many times as fast as"
        f" stock, which is scaled from one line in {SAMPLES['few_lines']}.",
        *["List", "Rules", "Compiling", "Stock", f"Index, {BEST_ENGINE}"],
        *["Rows left to the CPU", "Pairs that pass", "Rechecked", "Rejected"],
    )
    figures = [bench_rechecks(*pair) for pair in zip(lists, compile_times, strict=True)]

    duckdb = load_duckdb() if WITH_DUCKDB else None
    print_header(
        f"The same. DuckDB and the CPU engine are scaled from one line in {SAMPLES['some_lines']}.",
        *["List", "DuckDB", "Streamed, cpu", *["Streamed, gpu"] * HAS_GPU],
    )
    for rules, (stock, index) in zip(lists, figures, strict=True):
        duck = on_duckdb(rules, duckdb) if duckdb else ""
        streamed = [scaled(rules.join("some_lines", "cpu", is_indexed=False), "some_lines")]
        if HAS_GPU:
            streamed.append(checked(rules.name, rules.warm_join("lines", "gpu", False), index))
        print_row(rules.name, duck, *(figure.beside_slower(stock) for figure in streamed))


def bench_translated() -> None:
    if not line_tables.has_logs(CASE):
        return
    deadline, size = time.monotonic() + TIME_LIMIT, ROWS * BYTES_A_ROW
    tenants = ", ".join(["lines", *SAMPLES, *LISTS, *(f"{name}_given" for name in LISTS)])
    with step(CASE), panel_tables.tablespaces(size, size, tenants), contextlib.ExitStack() as stack:
        bench_lists([RuleList(name, stack.enter_context(Session()), deadline) for name in LISTS])


def bench_vectorscan() -> None:
    """A case of its own, since Vectorscan is slow to compile these rules."""
    if not line_tables.has_logs(VECTORSCAN_CASE):
        return
    load_samples()
    rows = lines_of("some_lines")
    print_header(
        f"Vectorscan, with the rules as they were given. Milliseconds for {ROWS:,} lines, scaled"
        f" from one in {SAMPLES['some_lines']}.",
        *["List", "Vectorscan"],
    )

    def bench_one(name: str) -> None:
        tables.load_data(f"{name}_given", f"{name}.copy")
        try:
            cell = run_vectorscan(lines_of(f"{name}_given"), rows, 1, "each", ROWS / len(rows))
        except subprocess.TimeoutExpired:
            cell = f"not done in {TIME_LIMIT:.0f} s"
        print_row(name, cell or "not installed")
        run(f"DROP TABLE {name}_given")

    # Nearly all of the time goes to compiling, on one core. With few cores, that would slow
    # another list's scan.
    with ThreadPoolExecutor(max(CORES // 4, 1)) as pool:
        list(pool.map(bench_one, LISTS))
    run(f"DROP TABLE {', '.join(SAMPLES)}")
