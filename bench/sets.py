"""Real rule lists on real user agents, repeated."""

import functools
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass

import tables
from postgres import measure, run
from report import (
    BEST_ENGINE,
    ENGINES,
    INDEX_ENGINES,
    ROWS,
    RUNS,
    STOCK,
    STREAMED,
    TIME_LIMIT,
    WITH_STOCK,
    on_engine,
    on_index,
    print_header,
    print_row,
    require_agreement,
    show,
    time_of,
)


@dataclass(frozen=True)
class SetCase:
    name: str
    rules: str
    condition: str  # on a user agent a and a rule r
    query: str
    from_pairs: str  # the answer, from a table of the pairs that match
    vectorscan: str  # "any", "first" or nothing
    runs: int = 3


def all_of(rules: str) -> str:
    return f"ARRAY(SELECT line FROM {rules} ORDER BY id)"


CASES = [
    SetCase(
        "first of 433 regexes",
        "regex_uap_browser",
        "a.line ~ r.line",
        f"SELECT gpu_regex_first(line, {all_of('regex_uap_browser')}), count(*)"
        " FROM agents GROUP BY 1",
        "SELECT coalesce(rule, 0), count(*) FROM some_agents"
        " LEFT JOIN (SELECT id, min(rule) AS rule FROM pairs GROUP BY id) p USING (id) GROUP BY 1",
        "first",
        runs=1,
    ),
    SetCase(
        "any of 1,462 keywords",
        "keywords_crawler",
        "strpos(a.line, r.line) > 0",
        f"SELECT count(*) FROM agents WHERE gpu_contains_any(line, {all_of('keywords_crawler')})",
        "SELECT count(DISTINCT id) FROM pairs",
        "any",
    ),
    SetCase(
        "join to 1,478 LIKE rules",
        "like_crawler",
        "a.line LIKE r.line",
        "SELECT count(*) FROM agents a JOIN like_crawler r ON a.line LIKE r.line",
        "SELECT count(*) FROM pairs",
        "",
    ),
]


def check_sample(case: SetCase, sample: str = "some_agents") -> None:
    """Stock PostgreSQL takes minutes for even one copy of the agents, so it checks some of them."""
    run(
        f"{STOCK} CREATE TABLE pairs AS SELECT r.id AS rule, unnest(ARRAY("
        f"SELECT id FROM {sample} a WHERE {case.condition})) AS id FROM {case.rules} r"
    )
    ours = case.query.replace("FROM agents", f"FROM {sample}")
    require_agreement(
        case.name,
        measure(case.from_pairs.replace("some_agents", sample), STOCK, 1),
        on_engine(ours, BEST_ENGINE, "SET gpustr.force = on;", 1),
    )
    run("DROP TABLE pairs")


def lines_of(table: str) -> list[str]:
    encoded = run(f"SELECT encode(convert_to(line, 'UTF8'), 'hex') FROM {table} ORDER BY id")
    return [bytes.fromhex(line).decode() for line in encoded.splitlines()]


def run_vectorscan(
    patterns: list[str], lines: list[str], copies: int, mode: str, scale: float = 1
) -> str:
    with tempfile.NamedTemporaryFile("w") as rules, tempfile.NamedTemporaryFile("w") as rows:
        print(*patterns, sep="\0", end="\0", file=rules, flush=True)
        print(*lines, sep="\0", end="\0", file=rows, flush=True)
        program = os.path.join(os.environ["BUILD_DIR"], "vectorscan-bench")
        accepted, milliseconds = subprocess.check_output(
            [program, rules.name, rows.name, str(copies), mode], text=True, timeout=TIME_LIMIT
        ).split()
    return f"{scale * float(milliseconds):,.0f}, with {accepted} patterns" if int(accepted) else ""


def on_vectorscan(case: SetCase, copies: int) -> str:
    if not case.vectorscan or not WITH_STOCK:
        return ""
    patterns = [
        rule.replace(r"\y", r"\b") if case.vectorscan == "first" else re.escape(rule)
        for rule in lines_of(case.rules)
    ]
    return run_vectorscan(patterns, lines_of("user_agents"), copies, case.vectorscan)


@functools.cache
def load_agents() -> int:
    """Returns how many there are."""
    tables.load_data("user_agents", "user_agents.copy.gz")
    return int(run("SELECT count(*) FROM user_agents"))


def bench_sets() -> None:
    if not tables.DATA.exists():
        print("\nSkipped the rule sets: there is no ../shared/data.")
        return
    copies = tables.repeat("agents", "user_agents", ROWS / load_agents())
    run("CREATE TABLE some_agents AS SELECT * FROM user_agents WHERE id <= 400")
    floor = measure("SELECT count(*) FROM agents", STOCK, 2 * RUNS + 1)
    print_header(
        f"agents: {int(floor.answer[0]):,} rows. Milliseconds, and times the"
        f" {floor.milliseconds:.0f} ms of stock count(*).",
        *["Case", "Vectorscan", *ENGINES, *(f"index, {engine}" for engine in INDEX_ENGINES)],
    )
    for case in CASES:
        tables.load_rules(case.rules)
        check_sample(case)
        streamed = [on_engine(case.query, engine, STREAMED, case.runs) for engine in ENGINES]
        resident = [on_index(case.query, engine, case.runs) for engine in INDEX_ENGINES]
        require_agreement(case.name, *streamed, *resident)
        cells = [*(show(timing, floor) for timing in streamed), *map(time_of, resident)]
        print_row(case.name, on_vectorscan(case, copies), *cells)

    compiling = f"SELECT gpu_regex_first('', {all_of(CASES[0].rules)})"
    timing = measure(compiling, "SET gpustr.force = on;", 1)
    print(f"\nA new session compiles the 433 regexes in {time_of(timing)} ms.")


def bench_distinct_agents() -> None:
    """Each row ends in its own number, so no answer can be shared between rows."""
    if not tables.DATA.exists():
        print("\nSkipped the distinct agents: there is no ../shared/data.")
        return
    case = CASES[0]
    tables.create(
        "distinct_agents",
        "id bigint, line text",
        ROWS,
        "SELECT n, line || ' #' || n FROM generate_series({first}, {last}) n"
        f" JOIN user_agents a ON a.id = (n - 1) % {load_agents()} + 1 ORDER BY n",
    )
    tables.with_index("distinct_agents")
    tables.load_rules(case.rules)
    run("CREATE TABLE some_distinct AS SELECT * FROM distinct_agents WHERE id <= 400")
    check_sample(case, "some_distinct")

    query = case.query.replace("FROM agents", "FROM distinct_agents")
    resident = [on_index(query, engine, case.runs) for engine in INDEX_ENGINES]
    require_agreement(case.name, *resident)
    print_header(
        f"{ROWS:,} distinct agents. Milliseconds.",
        *["Case", *(f"index, {engine}" for engine in INDEX_ENGINES)],
    )
    print_row(case.name, *map(time_of, resident))
