"""A log dashboard's panels. "{table}" stands for the table's name."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Panel:
    title: str
    sql: str
    matches: str | None  # the condition whose share of the rows is reported
    node: str = "GpuStrGroupScan"  # that its plan must have; if empty, any that reads the index
    duckdb: str | None = None  # where its dialect differs; empty if it cannot run the query

    def on(self, table: str) -> str:
        return self.sql.replace("{table}", table)

    def for_duckdb(self, table: str) -> str:
        """Its "~" must match the whole string, and it has no gpu_round."""
        sql = (self.duckdb or self.sql).replace("{table}", table)
        sql = re.sub(r"(\w+) ~ ('[^']*')", r"regexp_matches(\1, \2)", sql)
        return sql.replace("gpu_round", "round")


def grouped(title: str, select: str, where: str, rest: str = "") -> Panel:
    return Panel(title, f"SELECT {select} FROM {{table}} WHERE {where} {rest}".strip(), where)


def top(title: str, where: str, order: str, rows: int) -> Panel:
    """No two rows have the same time, so an order that includes it has no ties."""
    select = "SELECT id, ts, service, host, status, duration, message FROM {table}"
    return Panel(
        title, f"{select} WHERE {where} ORDER BY {order} LIMIT {rows}", where, "GpuStrTopScan"
    )


KINDS = {
    "crash": "message LIKE '%Traceback%'",
    "timeout": "message ILIKE '%timeout%'",
    "refused": "message LIKE '%refused%'",
    "denied": "message ILIKE '%denied%'",
    "missing": "message LIKE '%not found%'",
    "slow": "message ~ 'duration: [0-9]{3,}'",
    "login": "message LIKE '%login attempt%'",
    "error": "message ILIKE '%error%'",
}
KIND = f"CASE {' '.join(f'WHEN {test} THEN {name!r}' for name, test in KINDS.items())} END"

PANELS = [
    grouped(
        "Matches by hour",
        "date_trunc('hour', ts), count(*)",
        "message ILIKE '%error%'",
        "GROUP BY 1 ORDER BY 1",
    ),
    grouped(
        "Count, in a time range and with a status",
        "count(*)",
        "message LIKE '%closing because%' AND status >= 500"
        " AND ts >= '2026-01-20' AND ts < '2026-01-27'",
    ),
    grouped(
        "Top ten hosts",
        "host, count(*)",
        "message ~ 'timeout|timed out|refused|denied'",
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
    ),
    grouped(
        "Count, mean and maximum by service",
        "service, count(*), avg(duration), max(duration)",
        "message LIKE '%req-%'",
        "GROUP BY 1 ORDER BY 1",
    ),
    grouped("Distinct hosts", "count(DISTINCT host)", "message ILIKE '%login attempt%'"),
    top("Newest 100, few matches", "message ILIKE '%exception%'", "ts DESC", 100),
    top("Slowest 20, many matches", "message ~ 'duration: [0-9.]+ ms'", "duration DESC, ts", 20),
    grouped(
        "Either of two text columns",
        "count(*)",
        "message ILIKE '%timeout%' OR agent ILIKE '%bot%'",
    ),
    Panel(
        "A CASE of patterns, by day",
        f"SELECT date_trunc('day', ts), {KIND}, count(*) FROM {{table}}"
        " GROUP BY 1, 2 ORDER BY 1, 2",
        " OR ".join(KINDS.values()),
    ),
]
ROUNDING = Panel(
    "`sum(gpu_round(duration, 2))`", "SELECT sum(gpu_round(duration, 2)) FROM {table}", None
)
