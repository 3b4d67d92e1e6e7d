"""What compression saves, and what it costs: an index's size, and queries on real lines."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import line_queries
import line_tables
import panel_tables
import tables
from figures import SLOW_RUNS, Result, on_duckdb, on_gpustr, on_stock, result
from line_queries import COMMON, MANY, RARE
from panel_queries import Panel
from panel_tables import Build, step
from postgres import CORES, run
from report import (
    BEST_ENGINE,
    HAS_GPU,
    INDEX_ENGINES,
    ROWS,
    STOCK,
    WITH_DUCKDB,
    WITH_STOCK,
    print_header,
    print_row,
)

# A trigram index on all the rows would take many minutes to build.
SAMPLE_ROWS = ROWS // 25
BYTES_A_ROW = 260
TABLES = "lines, messages, random_text, sample_lines, sample_trigrams"
COUNTS = [*COMMON, *RARE, *MANY, line_queries.request_id(ROWS // 3)]


def load_small_tables() -> None:
    digests = " || ".join(f"sha512(int4send({sign}n))" for sign in "+-")
    sources = {
        "messages": "SELECT message AS line FROM events ORDER BY n",
        "random_text": f"SELECT encode({digests}, 'base64') AS line"
        f" FROM generate_series(1, {SAMPLE_ROWS}) n",
        "sample_lines": f"SELECT line(n) FROM generate_series(0, {SAMPLE_ROWS - 1}) n",
        "sample_trigrams": f"SELECT line(n) FROM generate_series(0, {SAMPLE_ROWS - 1}) n",
    }
    with step("loading the small tables"), ThreadPoolExecutor() as pool:
        create = "CREATE UNLOGGED TABLE {} TABLESPACE heaps AS {}"
        list(pool.map(run, [create.format(*source) for source in sources.items()]))


def index_trigrams() -> None:
    with step("the trigram index"):
        run(
            "SET client_min_messages = warning; CREATE EXTENSION IF NOT EXISTS pg_trgm;"
            "VACUUM ANALYZE sample_trigrams; SET maintenance_work_mem = '1GB';"
            "CREATE INDEX ON sample_trigrams USING gin (line gin_trgm_ops) TABLESPACE indexes"
        )


def create_index(table: str, compression: str) -> Build:
    with step(f"indexing {table}, compression {compression}"):
        return panel_tables.timed_build(
            f"SET client_min_messages = warning; DROP INDEX IF EXISTS {table}_line;"
            f"{tables.BUILD_ON_ALL_CORES} CREATE INDEX {table}_line ON {table} USING gpustr (line)"
            f" WITH (compression = {compression}) TABLESPACE indexes"
        )


def size_cells(table: str, build: Build) -> list[str]:
    """Leaves the index resident."""
    if not build.succeeded:
        return [result(f"indexing {table}", None, ["failed"]).cell(), "", "", ""]

    # Through the index, this sum would load a decoded copy.
    text = int(run(f"{STOCK} SELECT sum(octet_length(line)) FROM {table}"))
    on_disk = int(run(f"SELECT pg_relation_size('{table}_line')"))
    prewarm = f"SELECT gpustr_prewarm('{table}_line')"
    try:
        on_gpu = f"{int(run(prewarm)) / text:.3f}" if HAS_GPU else ""
    except subprocess.CalledProcessError:
        on_gpu = result(f"loading {table}", None, ["failed"]).cell()
    return [f"{text / 1e6:,.0f}", f"{build.seconds:.1f}", f"{on_disk / text:.3f}", on_gpu]


def on_lines(panel: Panel, engine: str, runs: int = 0) -> Result:
    return on_gpustr(panel, "lines", engine, is_indexed=True, runs=runs)


def beside_plain(compressed: Result, plain: Result) -> str:
    if not compressed.timing or not plain.timing:
        return compressed.cell()
    return compressed.cell(f"{compressed.timing.milliseconds / plain.timing.milliseconds:.2f}×")


def bench_sizes_and_gpu() -> None:
    """The planner would choose between two indexes, so the lines have one at a time."""
    runs = dict.fromkeys(COUNTS, 0) | dict.fromkeys(
        [line_queries.any_keyword(), line_queries.first_regex()], SLOW_RUNS
    )
    plain_cells = size_cells("lines", create_index("lines", "off"))
    with step("queries on plain text"):
        plain = {panel: on_lines(panel, BEST_ENGINE, runs[panel]) for panel in runs}
    small = ["messages", "random_text", "sample_lines"]
    with ThreadPoolExecutor() as pool:
        builds = list(pool.map(create_index, small, ["on"] * len(small)))
    cells = size_cells("lines", create_index("lines", "on"))

    print_header(
        "The index's size, times the text.", "Text", "MB", "Build, s", "On disk", "On the GPU"
    )
    print_row("The real messages, once", *size_cells(small[0], builds[0]))
    print_row("Random text", *size_cells(small[1], builds[1]))
    print_row(f"{ROWS:,} real lines with ids", *cells)
    print_row("The same, compression off", *plain_cells)

    print_header(
        f"Those lines, {BEST_ENGINE} engine. Milliseconds, and times plain text's.",
        *["Query", "Compression off", "Compression on"],
    )
    for panel, slower in plain.items():
        compressed = on_lines(panel, BEST_ENGINE, runs[panel])
        print_row(panel.title, slower.cell(), beside_plain(compressed, slower))


def bench_cpu(duckdb: Any) -> None:
    print_header(
        f"The CPU engine with the index, {CORES} processes. Milliseconds, and how many times as"
        " fast as DuckDB.",
        *["Query", "DuckDB", "Index, cpu"],
    )
    for panel in COUNTS:
        duck = on_duckdb(duckdb, panel)
        print_row(panel.title, duck.cell(), on_lines(panel, "cpu").beside_slower(duck))


def bench_request_id() -> None:
    panel = line_queries.request_id(SAMPLE_ROWS // 3)
    print_header(
        "One request id. Milliseconds.",
        *["Rows", "pg_trgm", *(f"Index, {engine}" for engine in INDEX_ENGINES)],
    )
    print_row(
        f"{SAMPLE_ROWS:,}",
        on_stock(panel, "sample_trigrams", SAMPLE_ROWS, runs=10).cell(),
        *(on_gpustr(panel, "sample_lines", e, True, SAMPLE_ROWS, 10).cell() for e in INDEX_ENGINES),
    )


def bench_compression() -> None:
    if not line_tables.has_logs("compression"):
        return
    size = ROWS * BYTES_A_ROW
    with step("compression"), panel_tables.tablespaces(size, size, TABLES):
        line_tables.create_functions()
        with ThreadPoolExecutor() as pool:
            loading = pool.submit(line_tables.load_duckdb) if WITH_DUCKDB else None
            loading_small = pool.submit(load_small_tables)
            line_tables.load_lines()
            loading_small.result()

            # No older transaction is left to keep VACUUM from marking pages all-visible. The
            # trigrams keep one core busy, and so must be done before the CPU engine is timed.
            indexing = pool.submit(index_trigrams) if WITH_STOCK else None
            with step("vacuuming"):
                run("VACUUM ANALYZE lines, messages, random_text, sample_lines")
            duckdb = loading.result() if loading else None
            bench_sizes_and_gpu()
            if indexing:
                indexing.result()
        with step("the CPU engine"):
            bench_cpu(duckdb)
            bench_request_id()
