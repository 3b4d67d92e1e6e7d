"""Splitting long values."""

from postgres import measure, run
from report import (
    ENGINES,
    RUNS,
    STOCK,
    on_engine,
    print_header,
    print_row,
    require_agreement,
    show,
)

RECORD = """'{"id": ' || hashint8(n * 100000::bigint + i) || ', "event": {"host": "web-' || i % 97
            || '", "note": "' || repeat('nothing to report; ', i % 9) || '"}}'"""


def bench_split() -> None:
    run(
        f"CREATE TABLE documents AS SELECT left(string_agg({RECORD}, ', '), 140000) AS s"
        " FROM generate_series(1, 500) n, generate_series(1, 1200) i GROUP BY n"
    )
    run("VACUUM ANALYZE documents")
    floor = measure("SELECT sum(octet_length(s || '')) FROM documents", STOCK, RUNS)
    pieces = "SELECT sum(cardinality({}(s, '}}}}'))) FROM documents".format
    print_header(
        f"Splitting 500 rows of 140 KB. Milliseconds, and times the"
        f" {floor.milliseconds:.0f} ms of detoasting them.",
        *["Function", "Stock", *ENGINES],
    )
    literal = measure(pieces("string_to_array"), STOCK, 3)
    print_row("string_to_array", show(literal, floor), *[""] * len(ENGINES))
    for function in "regexp_split_to_array", "gpu_split":
        timings = [measure(pieces(function), STOCK, 1) if function != "gpu_split" else None]
        timings += [on_engine(pieces(function), engine) for engine in ENGINES]
        require_agreement(function, literal, *timings)
        print_row(function, *(show(timing, floor) for timing in timings))
