"""The stock functions that extract, replace and split, called row by row in one process."""

from postgres import Timing, run, time_each
from report import ROWS, RUNS, STOCK, print_header, print_row, require_agreement, time_of
from tables import DATA, load_data

ALONE = "SET max_parallel_workers_per_gather = 0;"
CALL_ROWS = ROWS // 50
ADDRESS = r"'(\d+\.\d+\.\d+\.\d+)'"

# A title, a call, and how many rows it is made for.
USUAL = [
    ("`substring` of an address", f"substring(line FROM {ADDRESS})", CALL_ROWS),
    (
        "`regexp_match`, three groups",
        r"""regexp_match(line, '"(\w+) (\S+) [^"]*" (\d+)')""",
        CALL_ROWS,
    ),
    ("`regexp_matches` of each number", r"regexp_matches(line, '\d+', 'g')", CALL_ROWS),
    ("`regexp_count` of words", r"regexp_count(line, '[a-z]+')", CALL_ROWS),
    ("`regexp_replace` with `g`", r"regexp_replace(line, '[0-9a-f]{8,}|\d+', 'N', 'g')", CALL_ROWS),
    ("`regexp_replace` with groups", r"regexp_replace(line, '(\w+)/(\d+)', '\2 \1')", CALL_ROWS),
    ("`regexp_split_to_array`", r"regexp_split_to_array(line, '[,;]\s*')", CALL_ROWS),
    ("`split_part`", """split_part(line, '"', 6)""", CALL_ROWS),
]
LEAST_GAIN = [
    ("`substring` of three bytes", "substring(word FROM '[a-c](.)')", CALL_ROWS),
    ("`split_part` of three bytes", "split_part(word, 'a', 1)", CALL_ROWS),
    ("30 regexes in turn", "substring(word FROM '([a-c])|' || id % 30)", CALL_ROWS),
    ("A new regex for each row", "substring(word FROM '([a-c])|' || id)", CALL_ROWS // 10),
    ("A backreference that each row matches", r"substring(line FROM '(.)\1')", CALL_ROWS // 10),
    *(
        (f"An address, in {rows:,} rows", f"substring(line FROM {ADDRESS})", rows)
        for rows in (100, 1000, 10_000)
    ),
]


def in_new_session(query: str, settings: str) -> Timing:
    """The second query of a session, which finds the catalogs loaded and no regex compiled."""
    warm_up = "SELECT count(line) FROM (SELECT line FROM call_lines WHERE id <= 100) few"
    return time_each([warm_up, query], ALONE + settings)[1]


def bench_call(title: str, call: str, rows: int) -> None:
    results = f"(SELECT {call} AS result FROM call_lines WHERE id <= {rows} OFFSET 0) calls"
    check = f"SELECT sum(hashtext(result::text)) FROM {results}"
    require_agreement(title, in_new_session(check, STOCK), in_new_session(check, ""))
    query = f"SELECT count(result) FROM {results}"
    pairs = [(in_new_session(query, STOCK), in_new_session(query, "")) for _ in range(RUNS)]
    stock, ours = (min(side, key=lambda one: one.milliseconds) for side in zip(*pairs, strict=True))
    print_row(
        title, time_of(stock), time_of(ours), f"{stock.milliseconds / ours.milliseconds:.1f}×"
    )


def bench_regex_calls() -> None:
    if not DATA.exists():
        print("\nSkipped the regex calls: there is no ../shared/data.")
        return
    load_data("call_source", "access_log.copy.gz")
    run(
        "CREATE UNLOGGED TABLE call_lines AS SELECT row_number() OVER () AS id, line,"
        " left(md5(line), 3) AS word"
        f" FROM (SELECT line, generate_series(1, 1 + {CALL_ROWS} / count) FROM call_source,"
        f" (SELECT count(*) FROM call_source) size ORDER BY 2, id LIMIT {CALL_ROWS}) copies;"
        "CREATE INDEX ON call_lines (id); VACUUM ANALYZE call_lines"
    )
    print_header(
        f"Calls on {CALL_ROWS:,} lines of an access log, in one new process. Milliseconds, the best"
        f" of {RUNS}.",
        *["Call", "Stock", "gpustr", "As fast"],
    )
    for case in USUAL + LEAST_GAIN:
        bench_call(*case)
    run("DROP TABLE call_source, call_lines")
