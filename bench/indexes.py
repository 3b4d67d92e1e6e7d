"""The index's benchmarks, beyond its columns in the main table."""

import statistics
import subprocess
import tempfile

import tables
from cases import KEYWORDS, TEXT_CASES, count_where
from postgres import CORES, measure, run, run_at_once, time_each, transactions_per_second
from report import (
    BEST_ENGINE,
    INDEX_ENGINES,
    ROWS,
    RUNS,
    STOCK,
    STREAMED,
    on_engine,
    on_index,
    print_header,
    print_row,
    require_agreement,
    time_of,
)

MAIN_CASES = [case for case in TEXT_CASES if case.title]
ON_BEST = f"SET gpustr.engine = {BEST_ENGINE};"


def bench_new_patterns(table: str) -> None:
    """The first of each kind builds the collation's tables, and is left out."""
    for kind, form in [
        ("ILIKE", "line ILIKE '%{} _a%'"),
        ("regex", r"line ~ '({}|n\w+e) [[:alpha:]]+ [a-e]{{3}}'"),
    ]:
        queries = [count_where(form.format(word)).replace("{table}", table) for word in KEYWORDS]
        times = [timing.milliseconds for timing in time_each(queries, ON_BEST)[1:]]
        print_row(f"a new {kind} pattern each time", f"{statistics.median(times):.1f} ms")


def bench_scattered_rows(table: str) -> None:
    condition = "line LIKE '%TIMEOUT%'"
    query = f"SELECT * FROM {table} WHERE {condition}"
    run(f"CREATE INDEX matches ON {table} (id) WHERE {condition}")
    btree = measure(
        query, f"{STOCK} SET enable_indexscan = off; SET enable_seqscan = off;", 3 * RUNS
    )
    run("DROP INDEX matches")
    ours = on_index(query, BEST_ENGINE)
    require_agreement("scattered rows", btree, ours)
    print_row(
        f"SELECT * of {len(ours.answer):,} scattered rows",
        f"{time_of(ours)} ms; {time_of(btree)} ms through a btree bitmap",
    )


def bench_clients(table: str) -> None:
    for case in MAIN_CASES[0], MAIN_CASES[2]:
        with tempfile.NamedTemporaryFile("w") as script:
            print(case.on(table), file=script, flush=True)
            one, many = (
                transactions_per_second(
                    [f"--client={n}", f"--jobs={n}", "--time=2", f"--file={script.name}"],
                    f"-c gpustr.engine={BEST_ENGINE}",
                )
                for n in (1, 16)
            )
        print_row(f"{case.name}, queries a second", f"{one:,.0f} for 1 client; {many:,.0f} for 16")


def bench_queries() -> None:
    table = tables.generated(ROWS)
    print_header(f"The index on the generated table, {BEST_ENGINE} engine.", "Case", "Result")
    bench_new_patterns(table)
    bench_scattered_rows(table)
    bench_clients(table)


def bench_changed() -> None:
    table = tables.generated(ROWS)
    run(f"UPDATE {table} SET line = line || '!' WHERE id % 100 = 0")
    print_header(
        "One row in a hundred updated, evenly spread, and not vacuumed. Milliseconds.",
        *["Case", "With the index", "Streamed"],
    )
    for case in MAIN_CASES:
        timings = [on_engine(case.on(table), "auto", settings) for settings in ("", STREAMED)]
        require_agreement(case.name, *timings)
        print_row(case.name, *map(time_of, timings))


def bench_restart() -> None:
    query = MAIN_CASES[0].on(tables.generated(ROWS))
    before = measure(query, "", 1)
    subprocess.run(["bash", "-c", "control_cluster -t 600 restart"], check=True)
    first = measure(query, "", 1)
    require_agreement("restart", before, first)
    print(f"\nThe first query after a restart takes {time_of(first)} ms.")


def bench_large() -> None:
    source = tables.generated(ROWS)
    run(f"CREATE UNLOGGED TABLE large (LIKE {source}) WITH (parallel_workers = {CORES - 1})")
    run_at_once([f"INSERT INTO large TABLE {source}"] * 10)
    run("VACUUM (ANALYZE) large")
    tables.with_index("large")
    print_header(
        f"The generated table ten times over, {BEST_ENGINE} engine. Milliseconds.",
        *["Case", f"{ROWS:,} rows", f"{10 * ROWS:,} rows"],
    )
    for case in MAIN_CASES:
        small, large = (on_index(case.on(table), BEST_ENGINE) for table in (source, "large"))
        counts = [sum(int(row.split("|")[-1]) for row in one.answer) for one in (small, large)]
        if 10 * counts[0] != counts[1]:
            raise SystemExit(f"the answers differ for {case.name}")
        print_row(case.name, time_of(small), time_of(large))
    run("DROP TABLE large")


def bench_trigram() -> None:
    """On logged tables, since the WAL is much of what an index costs."""
    methods = {
        "gpustr": "gpustr (line)",
        "pg_trgm": "gin (line gin_trgm_ops)",
        "btree": "btree (line)",
    }
    rows = ROWS // 10
    source = f"SELECT * FROM {tables.generated(ROWS)} WHERE id <= {rows} ORDER BY id"
    run(f"CREATE EXTENSION pg_trgm; CREATE TABLE sample AS {source}")
    run("VACUUM ANALYZE sample")
    text = int(run("SELECT sum(octet_length(line)) FROM sample"))
    print_header(
        f"Keeping an index on {rows:,} rows.",
        *["Index", "Build, ms", "Size, times the text", f"Inserting {rows // 10:,} rows, ms"],
    )
    for name, method in methods.items():
        run(f"CREATE TABLE {name}_copy AS TABLE sample; CREATE TABLE {name}_new (LIKE sample)")
        run(f"VACUUM ANALYZE {name}_copy; CREATE INDEX ON {name}_new USING {method}")
        build = measure(f"CREATE INDEX {name}_index ON {name}_copy USING {method}", "", 1)
        size = int(run(f"SELECT pg_relation_size('{name}_index')"))
        insert = f"INSERT INTO {name}_new TABLE sample LIMIT {rows // 10}"
        inserting = measure(insert, "", 1 if name == "pg_trgm" else 9)
        print_row(name, time_of(build), f"{size / text:.2f}", time_of(inserting))

    rare = run("SELECT substring(line, 'request=[0-9a-f]+') FROM sample WHERE id = 77")
    print_header(
        "Counting on those rows. Milliseconds.",
        *["Condition", "pg_trgm", *(f"gpustr, {engine}" for engine in INDEX_ENGINES)],
    )
    for condition in [
        f"line LIKE '%{rare}%'",
        "line LIKE '%timeout%'",
        "line LIKE '%zq%'",
        "line NOT LIKE '%INFO%'",
        "line ~ '(timeout|refused|denied) [a-z]+ [a-e]{3}'",
    ]:
        query = count_where(condition)
        timings = [measure(query.replace("{table}", "pg_trgm_copy"), STOCK, 3)]
        timings += [on_index(query.replace("{table}", "gpustr_copy"), e) for e in INDEX_ENGINES]
        require_agreement(condition, *timings)
        print_row("`" + condition.replace("|", "\\|") + "`", *map(time_of, timings))
