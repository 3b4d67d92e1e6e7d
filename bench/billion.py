"""A billion rows on one card. The table has only integers, and the indexes are on expressions."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator

import gpu_memory
import line_queries
import line_tables
import panel_tables
import tables
from figures import Result, check_plan, first_answers, on_gpustr, on_stock, result
from line_queries import BY_HOUR, COMMON, MANY
from panel_queries import Panel
from panel_tables import step
from postgres import CORES, run, run_at_once
from report import BEST_ENGINE, HAS_GPU, print_header, print_row

PARTS = ["billion_ids", "billion_lines"]
ROWS = int(os.environ.get("BILLION") or 10**9)
HEAP_BYTES_A_ROW, INDEX_BYTES_A_ROW = 37, 50
SHARE_OF_CARD = 0.9
RUNS = 6

# The first partition is a sample that stock PostgreSQL can read, and the others share the rest.
SAMPLE_ROWS = min(100_000, ROWS // 20)
BOUNDS = [(0, SAMPLE_ROWS), *panel_tables.ranges(SAMPLE_ROWS, ROWS, max(CORES, 16))]
PARTITIONS = [f"integers_{number}" for number in range(len(BOUNDS))]
INDEXES = [f"{partition}_text" for partition in PARTITIONS]

FORCE = "SET gpustr.force = on;"
IDS = line_queries.query(
    "`id::text LIKE '%1_0%'`", "SELECT count(*) FROM {table} WHERE id::text LIKE '%1_0%'"
)


def load_integers() -> None:
    """COPY FREEZE leaves every page all-visible, with no VACUUM."""
    partitions = list(zip(PARTITIONS, BOUNDS, strict=True))
    with step(f"loading {ROWS:,} integers"):
        run(
            "CREATE TABLE integers (id integer) PARTITION BY RANGE (id);"
            + "".join(
                f"CREATE UNLOGGED TABLE {name} PARTITION OF integers"
                f" FOR VALUES FROM ({low}) TO ({high}) {panel_tables.storage()};"
                for name, (low, high) in partitions
            )
        )
        run_at_once(
            [
                f"BEGIN; TRUNCATE {name};"
                f"COPY {name} FROM PROGRAM 'seq {low} {high - 1}' (FREEZE); COMMIT"
                for name, (low, high) in partitions
            ]
        )


def size_of_indexes() -> int:
    return int(run("SELECT " + " + ".join(f"pg_relation_size('{index}')" for index in INDEXES)))


def load_card() -> None:
    with step("loading the card"):
        alone = "SET max_parallel_workers_per_gather = 0;"
        run_at_once([f"{alone} SELECT gpustr_prewarm('{index}')" for index in INDEXES])
    print(f"{gpu_memory.residency(INDEXES)}.", flush=True)


def index_partitions(columns: str) -> None:
    small_sample = "SET default_statistics_target = 10;"
    started = time.monotonic()
    run_at_once(
        [
            f"{tables.BUILD_ON_ONE_CORE} CREATE INDEX {index} ON {partition} USING gpustr"
            f" ({columns}) {tables.INDEX_OPTIONS} TABLESPACE indexes"
            for index, partition in zip(INDEXES, PARTITIONS, strict=True)
        ]
    )
    seconds = time.monotonic() - started
    size = size_of_indexes()
    print(f"\nThe index on {columns}: {size / 1e9:.2f} GB, built in {seconds:.0f} s.", flush=True)
    with step("analyzing"):
        run(f"{small_sample} ANALYZE integers")
    if HAS_GPU:
        load_card()


@contextlib.contextmanager
def own_indexes(part: str) -> Iterator[None]:
    """Memory has room for one part's indexes at a time. If a part fails, the next is still run."""
    with step(part):
        try:
            yield
        except subprocess.CalledProcessError:
            print(f"\n{part}: {result(part, None, ['failed']).cell()}", flush=True)
        run(f"SET client_min_messages = warning; DROP INDEX IF EXISTS {', '.join(INDEXES)}")


def as_lines(table: str) -> str:
    ts = line_tables.time_expression(ROWS)
    return f"(SELECT id, line(id) AS line, {ts} AS ts FROM {table}) lines"


def on_all(panel: Panel, source: str, engine: str, runs: int, more: str = "") -> Result:
    """A plan without the index would take minutes, so it is forced, and the figure marked."""
    problems = check_plan(panel, source, f"SET gpustr.engine = {engine};", is_indexed=True)
    figure = on_gpustr(panel, source, engine, True, ROWS, runs, more + (FORCE if problems else ""))
    if not problems:
        return figure
    return Result(figure.timing, figure.problems + result(panel.title, None, ["forced"]).problems)


def verdict(checks: list[Result]) -> str:
    problems = sorted({problem for check in checks for problem in check.problems})
    return Result(None, tuple(problems)).cell() or "agrees"


def beside_cpu(panel: Panel, partition: int, with_stock: bool) -> str:
    source, (low, high) = as_lines(PARTITIONS[partition]), BOUNDS[partition]
    checks = [on_stock(panel, source, high - low)] if with_stock else []
    for engine in dict.fromkeys(["cpu", BEST_ENGINE]):
        checks.append(on_gpustr(panel, source, engine, True, high - low, 1, FORCE))
    return verdict(checks)


def bench_too_large(source: str) -> None:
    size = size_of_indexes()
    print_header(
        f"With gpustr.gpu_memory at half of the index's {size / 1e9:.1f} GB. Milliseconds, and how"
        " many times as fast as the CPU engine.",
        *["Query", "cpu, one run", "auto"],
    )
    with gpu_memory.limited_to(size // 2):
        gpu_memory.start_empty()
        load_card()
        for panel in COMMON[0], MANY[-1]:
            cpu = on_all(panel, source, "cpu", 1)
            print_row(panel.title, cpu.cell(), on_all(panel, source, "auto", 2).beside_slower(cpu))
        print(f"\n{gpu_memory.residency(INDEXES)}.", flush=True)


def bench_lines() -> None:
    line_tables.create_functions()
    index_partitions(f"line(id), {line_tables.time_expression(ROWS)}")
    source = as_lines("integers")

    # Its row is in the partition that is checked.
    request = line_queries.request_id(sum(BOUNDS[1]) // 2)
    queries = [*COMMON, *MANY, BY_HOUR, request]
    print_header(f"{ROWS:,} lines. Milliseconds.", "Query", f"Index, {BEST_ENGINE}")
    for panel in queries:
        print_row(panel.title, on_all(panel, source, BEST_ENGINE, RUNS).cell())
    regexes = line_queries.first_regex()
    if HAS_GPU:
        whole = on_all(regexes, source, "gpu", 1, "SET statement_timeout = '10min';")
        print_row(f"{regexes.title}, one run", whole.cell())

    print_header(
        "Their answers, and the CPU engine's milliseconds for one run.",
        *["Query", f"Stock and cpu, on {SAMPLE_ROWS:,} rows", "cpu, on a partition", "cpu, on all"],
    )
    for panel in queries:
        print_row(
            *[panel.title, beside_cpu(panel, 0, True), beside_cpu(panel, 1, False)],
            on_all(panel, source, "cpu", 1).cell() if panel == request else "",
        )
    print_row(regexes.title, f"{beside_cpu(regexes, 0, False)}, without stock", "", "")
    if HAS_GPU:
        bench_too_large(source)


def bench_ids() -> None:
    index_partitions("(id::text)")
    if ROWS == 10**9:
        first_answers[IDS, ROWS] = ("68412970",)
    print_header(f"{ROWS:,} ids. Milliseconds.", "Query", f"Index, {BEST_ENGINE}", "cpu, one run")
    best = on_all(IDS, "integers", BEST_ENGINE, RUNS)
    print_row(IDS.title, best.cell(), on_all(IDS, "integers", "cpu", 1).cell())
    if best.timing:
        print(f"\n{int(best.timing.answer[0]):,} match.", flush=True)


def bench_billion(chosen: list[str]) -> None:
    parts = dict(zip(PARTS, [bench_ids, bench_lines], strict=True))
    parts = {name: bench for name, bench in parts.items() if name in chosen}
    if "billion_lines" in parts and not line_tables.has_logs("billion_lines"):
        del parts["billion_lines"]
    if not parts:
        return
    with contextlib.ExitStack() as stack:
        stack.enter_context(
            panel_tables.tablespaces(ROWS * HEAP_BYTES_A_ROW, ROWS * INDEX_BYTES_A_ROW, "integers")
        )
        if HAS_GPU:
            stack.enter_context(gpu_memory.limited_to(int(gpu_memory.of_card() * SHARE_OF_CARD)))
        load_integers()
        for name, bench in parts.items():
            with own_indexes(name):
                bench()
