"""Queries on real lines with unique ids. "{table}" has the columns "line" and "ts"."""

import tables
from cases import TEXT_CASES, count_by, count_where
from line_tables import id_of
from panel_queries import Panel
from sets import all_of


def query(title: str, sql: str, duckdb: str | None = None) -> Panel:
    return Panel(title, sql, None, node="", duckdb=duckdb)


def counting(condition: str) -> Panel:
    return query("`" + condition.replace("|", "\\|") + "`", count_where(condition))


def from_cases(*names: str) -> list[Panel]:
    cases = [case for case in TEXT_CASES if case.name in names]
    return [query(case.title or case.name, case.stock, case.duckdb) for case in cases]


def request_id(row: int) -> Panel:
    return query("One request id", count_where(f"line LIKE '%{id_of(row)}%'"))


def first_regex() -> Panel:
    tables.load_rules("regex_uap_browser")
    sql = count_by(f"gpu_regex_first(line, {all_of('regex_uap_browser')})")
    return query("First of 433 regexes", sql, duckdb="")


def any_keyword() -> Panel:
    tables.load_rules("keywords_crawler")
    sql = count_where(f"gpu_contains_any(line, {all_of('keywords_crawler')})")
    return query("Any of 1,462 keywords", sql, duckdb="")


# Their literals are all over the logs, so no summary of n-grams can rule out a block.
COMMON = [
    counting("line LIKE '%request%'"),
    counting("line ILIKE '%Closing%'"),
    counting("line ~ '(closing|login|duration:) [a-z0-9]+'"),
]
RARE = from_cases("like", "ilike", "regex")
MANY = from_cases("any", "case")
BY_HOUR = Panel(
    "Matches by hour",
    "SELECT date_trunc('hour', ts), count(*) FROM {table} WHERE line ILIKE '%error%' GROUP BY 1",
    None,
)
