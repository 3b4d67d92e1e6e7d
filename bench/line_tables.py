"""Real lines with unique ids, which the functions of lines.c make from integers."""

import functools
import os
from typing import Any

import panel_tables
import tables
from panel_tables import FIRST_DAY, step
from postgres import quote, run
from report import ROWS

# As in lines.c.
ID_LABEL, ID_MULTIPLIER = " id=", 2654435761


def id_of(row: int) -> str:
    return f"{ID_LABEL}{row * ID_MULTIPLIER % 2**32:08x}".strip()


def has_logs(case: str) -> bool:
    if not (found := (tables.DATA / "logs").exists()):
        print(f"\nSkipped {case}: there is no {tables.DATA / 'logs'}.")
    return found


@functools.cache
def create_functions() -> None:
    """The events repeat only after 74 MB, so no segment holds one twice."""
    panel_tables.events()
    library = quote(os.path.join(os.environ["scratch"], "lines.so"))  # noqa: SIM112
    traits = "LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE"
    run(
        f"CREATE FUNCTION line(integer) RETURNS text {traits} COST 50 AS {library}, 'bench_line';"
        "CREATE FUNCTION line_time(integer, timestamptz, bigint) RETURNS timestamptz"
        f" {traits} AS {library}, 'bench_line_time'"
    )


def time_expression(rows: int) -> str:
    return f"line_time(id, '{FIRST_DAY} UTC', {panel_tables.microseconds_apart(rows)})"


def load_lines() -> None:
    create_functions()
    with step("loading the lines"):
        run(f"CREATE UNLOGGED TABLE lines (id integer, line text) {panel_tables.storage()}")
        panel_tables.insert_in_turns(
            0, "INSERT INTO lines SELECT n, line(n) FROM generate_series(low, high - 1) n;"
        )


def load_duckdb() -> Any:
    """Its table is called "logs", as for the panels."""
    with step("loading DuckDB"):
        database = panel_tables.duckdb_with_events()
        database.execute("CREATE TABLE logs (line text)")
        for start in range(0, ROWS, panel_tables.events()):
            database.execute(
                f"INSERT INTO logs SELECT message || '{ID_LABEL}'"
                f" || printf('%08x', ({start} + n) * {ID_MULTIPLIER} % {2**32})"
                f" FROM events WHERE n < {ROWS - start}"
            )
    return database
