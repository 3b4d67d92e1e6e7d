"""Long values: splitting them, and how time grows with their length."""

from postgres import measure, run
from report import (
    ENGINES,
    INDEX_ENGINES,
    RUNS,
    STOCK,
    STREAMED,
    on_engine,
    print_header,
    print_row,
    require_agreement,
    show,
    time_of,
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


def bench_long_rows() -> None:
    for table, size in ("ten", 10_000_000), ("hundred", 100_000_000):
        run(
            f"CREATE UNLOGGED TABLE {table} (s text);"
            f"ALTER TABLE {table} ALTER s SET STORAGE EXTERNAL;"
            f"INSERT INTO {table} VALUES"
            f" (repeat('a request was refused ab}}}} ', {size} / 27) || 'denied7')"
        )
    rules = "ARRAY(SELECT 'refused.{0,200}denied' || n FROM generate_series(0, 40) n)"
    print_header(
        "One row of 10 MB, and one of 100 MB. Milliseconds for each, and their ratio.",
        *["Expression", *INDEX_ENGINES],
    )
    for name, expression in [
        ("contains", "gpu_contains(s, 'timeout')"),
        ("`LIKE '%a%b%z'`", "s LIKE '%a%b%z'"),
        ("regex", "s ~ '(timeout|refused) [a-z]+ [a-e]{3}'"),
        ("41 rules", f"gpu_regex_first(s, {rules})"),
        ("split", "cardinality(gpu_split(s, '}}'))"),
    ]:
        cells = []
        for engine in INDEX_ENGINES:
            short, long = (
                on_engine(
                    f"SELECT {expression} FROM {table}",
                    engine,
                    f"{STREAMED} SET gpustr.force = on;",
                    1 if "rules" in name else 3,
                )
                for table in ("ten", "hundred")
            )
            cells.append(f"{time_of(short)}; {show(long, short)}")
        print_row(name, *cells)
