"""The panels on a TimescaleDB hypertable and on a Citus table, beside plain partitions.

Each needs its extension installed, and a run of its own.
"""

import contextlib
import os
from collections.abc import Iterator

import panel_tables
import tables
from figures import on_gpustr, on_stock
from panel_tables import COLUMNS, INDEXED, step
from panels import ALL_PANELS
from postgres import quote, run
from report import BEST_ENGINE, ROWS, print_header, print_row

SHARDS = 4


@contextlib.contextmanager
def beside_partitions(extension: str) -> Iterator[None]:
    """Makes the table "daily", and an empty "logs" for the extension to take over."""
    os.environ["PGTZ"] = "UTC"
    run(f"SET client_min_messages = error; CREATE EXTENSION {extension}")
    panel_tables.events()
    with panel_tables.panel_tablespaces(ROWS):
        panel_tables.load_partitions("daily", ROWS)
        panel_tables.index_partitions("daily", with_btree=True)
        run(f"CREATE TABLE logs ({COLUMNS})")
        yield


def fill_and_compare(name: str) -> None:
    with step(f"loading and indexing the {name}"):
        run(
            "INSERT INTO logs SELECT * FROM daily ORDER BY ts; CREATE INDEX ON logs (ts);"
            f"{tables.BUILD_ON_ALL_CORES} CREATE INDEX ON logs USING gpustr ({INDEXED});"
            f"{panel_tables.SMALL_SAMPLE} VACUUM ANALYZE logs"
        )
    print_header(
        f"{ROWS:,} rows, with the index, on the {BEST_ENGINE} engine. Milliseconds.",
        *["Panel", "Daily partitions", name, "Ratio"],
    )
    for panel in ALL_PANELS:
        plain, other = (on_gpustr(panel, table, BEST_ENGINE, True) for table in ("daily", "logs"))
        ratio = (
            f"{other.timing.milliseconds / plain.timing.milliseconds:.2f}"
            if plain.timing and other.timing
            else ""
        )
        print_row(panel.title, plain.cell(), other.cell(), ratio)


def bench_timescaledb() -> None:
    with beside_partitions("timescaledb"):
        run(
            "SELECT create_hypertable('logs', by_range('ts', interval '1 day'),"
            " create_default_indexes => false)"
        )
        fill_and_compare("Hypertable")
        with step("compressing"):
            run(
                "ALTER TABLE logs SET (timescaledb.compress, timescaledb.compress_segmentby = '',"
                " timescaledb.compress_orderby = 'ts DESC');"
                "SELECT compress_chunk(chunk) FROM show_chunks('logs') chunk; VACUUM ANALYZE"
            )
        print_header(
            "Every chunk compressed. Milliseconds, and how many times as fast as without gpustr.",
            *["Panel", "TimescaleDB", "With gpustr"],
        )
        for panel in ALL_PANELS:
            stock = on_stock(panel, "logs", runs=4)
            ours = on_gpustr(panel, "logs", "auto", False, more="RESET enable_indexscan;")
            print_row(panel.title, stock.cell(), ours.beside_slower(stock))


def bench_citus() -> None:
    """The one server holds all the shards, and reaches them through its own socket."""
    socket = quote(os.environ["PGHOST"])
    with beside_partitions("citus"):
        run(
            f"ALTER SYSTEM SET citus.local_hostname = {socket}; SELECT pg_reload_conf();"
            f"SELECT citus_set_coordinator_host({socket}, current_setting('port')::integer);"
            f"SELECT citus_set_node_property({socket}, current_setting('port')::integer,"
            " 'shouldhaveshards', true);"
            f"SELECT create_distributed_table('logs', 'id', shard_count => {SHARDS});"
            f"ALTER ROLE CURRENT_USER SET gpustr.engine = {BEST_ENGINE}"
        )
        fill_and_compare(f"Citus, {SHARDS} shards")
